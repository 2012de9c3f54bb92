package server

import (
	"net/http"
	"time"

	"terraform-provider-rh/agent/internal/domain/relay"
	"terraform-provider-rh/internal/api"
)

// lastWriteWait is how long a write that is under way may still take when its stream has ended.
const lastWriteWait = time.Second

// stream makes a handler for a request whose body and answer are the two directions of a stream.
// handle returns when the stream has ended, and fails only if it has not accepted the stream.
func (h *handlers) stream(handle func(*http.Request, relay.End) error) endpoint {
	return endpoint{HandlerFunc: func(w http.ResponseWriter, r *http.Request) {
		if r.ProtoMajor < 2 {
			h.fail(w, r, api.Errorf(api.CodeInvalid, "a stream needs HTTP/2"))
			return
		}
		if err := handle(r, streamEnd{w, r}); err != nil {
			h.fail(w, r, err)
		}
	}}
}

func (h *handlers) joinStream(r *http.Request, end relay.End) error {
	return h.domain.JoinStream(r.Context(), callerOf(r).node, r.PathValue("id"), end)
}

// streamEnd is a request as one side of a stream.
type streamEnd struct {
	w http.ResponseWriter
	r *http.Request
}

func (e streamEnd) Accept() {
	e.w.Header().Set("Content-Type", "application/octet-stream")
	_ = http.NewResponseController(e.w).Flush() // If the caller has gone, Read fails too.
}

func (e streamEnd) Read(p []byte) (int, error) { return e.r.Body.Read(p) }

func (e streamEnd) Write(p []byte) (int, error) {
	n, err := e.w.Write(p)
	if err != nil {
		return n, err
	}
	return n, http.NewResponseController(e.w).Flush()
}

func (e streamEnd) Interrupt() {
	_ = e.r.Body.Close()
	_ = http.NewResponseController(e.w).SetWriteDeadline(time.Now().Add(lastWriteWait))
}
