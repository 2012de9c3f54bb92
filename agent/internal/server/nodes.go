package server

import (
	"net/http"

	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/agent/internal/pki"
)

func (h *handlers) join(r *http.Request, request nodeapi.JoinRequest) (nodeapi.JoinResponse, error) {
	if err := userOf(r).CheckJoin(request.Name); err != nil {
		return nodeapi.JoinResponse{}, err
	}
	return h.domain.Join(r.Context(), request)
}

func (h *handlers) domainKey(r *http.Request) (nodeapi.DomainKey, error) {
	return h.domain.Key(r.PathValue("id"))
}

func (h *handlers) renew(r *http.Request, request nodeapi.RenewRequest) (nodeapi.JoinResponse, error) {
	return h.domain.Renew(callerOf(r).nodeCert, request)
}

func (h *handlers) report(r *http.Request, report nodeapi.Report) (nodeapi.Receipt, error) {
	return h.domain.Report(callerOf(r).node, report)
}

func (h *handlers) queries(r *http.Request) ([]nodeapi.Query, error) {
	ready := make(chan struct{})
	h.domain.AfterQuery(callerOf(r).node, func() { close(ready) })
	select {
	case <-ready:
		return h.takeQueries(callerOf(r).nodeCert)
	case <-r.Context().Done():
		return nil, r.Context().Err()
	}
}

// takeQueries ends a wait for queries. It checks the certificate again, since the node
// may have been forgotten meanwhile, and the queries be for another that has its name now.
func (h *handlers) takeQueries(nodeCert pki.NodeCert) ([]nodeapi.Query, error) {
	err := h.checkNodeCert(nodeCert, false)
	if err != nil {
		return nil, err
	}
	return h.domain.TakeQueries(nodeCert.Name), nil
}

func (h *handlers) answerQuery(r *http.Request, answer nodeapi.Answer) (nothing, error) {
	h.domain.Answer(callerOf(r).node, r.PathValue("id"), answer)
	return nothing{}, nil
}

func (h *handlers) secrets(r *http.Request) (nodeapi.Secrets, error) {
	return h.domain.Secrets(callerOf(r).node, r.PathValue("waveform"), r.PathValue("instance"))
}

func (h *handlers) members(r *http.Request, request nodeapi.MembersRequest) ([]model.Member, error) {
	return h.domain.Members(callerOf(r).node, request)
}

func (h *handlers) allocate(r *http.Request, request nodeapi.AllocationRequest) (nodeapi.AllocationAnswer, error) {
	return h.domain.Allocate(callerOf(r).node, request)
}

func (h *handlers) allocations(r *http.Request) (map[string]nodeapi.AllocationAnswer, error) {
	return h.domain.Allocations(callerOf(r).node, r.PathValue("waveform"), r.PathValue("instance"))
}

func (h *handlers) deallocate(r *http.Request, ref nodeapi.AllocationRef) (nothing, error) {
	return nothing{}, h.domain.Deallocate(callerOf(r).node, ref)
}
