package server

import (
	"context"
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
	work, err := h.awaitAssignments(r.Context(), new(callerOf(r).nodeCert), r.URL.Query().Get("cursor"))
	h.hangUpIfDeposed()
	if err != nil {
		h.fail(w, r, err)
		return
	}
	if r.URL.Query().Get("shared") == "true" {
		dedup.Pack(work)
		writeJSON(w, http.StatusOK, work)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	writeInFull(w, *work)
}

// awaitAssignments also tells a node when its certificate is to be renewed.
func (h *handlers) awaitAssignments(ctx context.Context, nodeCert *pki.NodeCert, cursor string) (*nodeapi.Assignments, error) {
	work, err := h.domain.Assignments(ctx, nodeCert.Name, cursor)
	work.Renew = nodeCert.Due() || nodeCert.Authority != h.domain.Credentials().Authority.Fingerprint()
	return &work, err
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
