package server

import (
	_ "embed"
	"encoding/pem"
	"io"
	"net/http"

	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/client"
)

// description is written by TestTheDescriptionIsCurrent, when run with -update.
//
//go:embed openapi.json
var description string

func serveDescription(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	_, _ = io.WriteString(w, description)
}

// health gives no reason, since the store's error names paths and addresses.
func (h *handlers) health(w http.ResponseWriter, _ *http.Request) {
	h.hangUpIfDeposed()
	if h.domain.Healthy() {
		writeJSON(w, http.StatusOK, api.Health{Status: "ok"})
	} else {
		writeJSON(w, http.StatusServiceUnavailable, api.Health{Status: "failing"})
	}
}

func (h *handlers) authority(*http.Request) (api.Authority, error) {
	block := &pem.Block{Type: "CERTIFICATE", Bytes: h.domain.Credentials().Authority.Certificate}
	return api.Authority{Certificate: string(pem.EncodeToMemory(block)), ServerName: client.DomainName}, nil
}
