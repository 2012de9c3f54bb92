package server

import (
	"net/http"

	"terraform-provider-rh/agent/internal/domain/auth"
	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/token"
)

func (h *handlers) flows(r *http.Request) ([]api.Flow, error) {
	flows, err := h.domain.Flows(r.Context(), r.URL.Query().Get("waveform"))
	withholdSRI(flows, userOf(r))
	return flows, err
}

// withholdSRI leaves it only for a user who may read the waveform's properties, as it says what a radio is tuned to.
func withholdSRI(flows []api.Flow, user auth.Caller) {
	for i := range flows {
		flow := &flows[i]
		if user.Role == token.Viewer || !user.Owns(flow.Waveform) {
			flow.Streams = nil
			for j := range flow.Paths {
				flow.Paths[j].Streams = nil
			}
		}
	}
}
