package server

import (
	_ "embed"
	"io"
	"net/http"
)

// description is written by TestTheDescriptionIsCurrent, when run with -update.
//
//go:embed openapi.json
var description string

func serveDescription(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	_, _ = io.WriteString(w, description)
}
