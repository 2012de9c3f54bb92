package server

import (
	"encoding/json"
	"io"
	"net/http"
	"reflect"

	"terraform-provider-rh/agent/internal/dedup"
	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/agent/internal/pki"
)

func (h *handlers) assignmentsEndpoint() endpoint {
	return endpoint{HandlerFunc: h.assignments, out: reflect.TypeFor[nodeapi.Assignments]()}
}

func (h *handlers) assignments(w http.ResponseWriter, r *http.Request) {
	nodeCert := new(callerOf(r).nodeCert)
	work, err := h.domain.Assignments(r.Context(), nodeCert.Name, r.URL.Query().Get("cursor"))
	work.Renew = h.mustRenew(nodeCert)
	h.hangUpIfDeposed()
	if err != nil {
		h.fail(w, r, err)
		return
	}
	if r.URL.Query().Get("shared") == "true" {
		dedup.Pack(&work)
		writeJSON(w, http.StatusOK, work)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	writeInFull(w, work)
}

func (h *handlers) mustRenew(nodeCert *pki.NodeCert) bool {
	return nodeCert.Due() || nodeCert.Authority != h.domain.Credentials().Authority.Fingerprint()
}

// writeInFull answers a node of release 0.1.0, which needs each assignment with
// all its values. It encodes one at a time, so that the domain never holds the
// whole answer. A write fails only if the node has gone.
func writeInFull(w io.Writer, work nodeapi.Assignments) {
	encoder := json.NewEncoder(w)
	_, _ = io.WriteString(w, `{"instances":[`)
	for i, a := range work.Instances {
		if i > 0 {
			_, _ = io.WriteString(w, ",")
		}
		err := encoder.Encode(a.Flattened())
		if err != nil {
			return
		}
	}
	rest, _ := json.Marshal(struct {
		nodeapi.Assignments
		// This hides the field that has been written.
		Instances []model.Assignment `json:"instances,omitempty"`
	}{Assignments: work})
	rest[0] = ',' // in place of its opening brace
	_, _ = io.WriteString(w, "]"+string(rest))
}
