package server

import (
	"net/http"

	"terraform-provider-rh/internal/api"
)

// health gives no reason, since the store's error names paths and addresses.
func (h *handlers) health(w http.ResponseWriter, _ *http.Request) {
	h.hangUpIfDeposed()
	if h.domain.Healthy() {
		writeJSON(w, http.StatusOK, api.Health{Status: "ok"})
	} else {
		writeJSON(w, http.StatusServiceUnavailable, api.Health{Status: "failing"})
	}
}
