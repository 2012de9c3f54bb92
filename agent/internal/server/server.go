// Package server is the network face of an agent: the domain's API, or on a
// plain node the relay to it.
package server

import (
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"time"

	"terraform-provider-rh/agent/internal/domain"
	"terraform-provider-rh/agent/internal/line"
)

// maxStreams lets one connection follow the logs of a large waveform. Past it, a client dials once for each further request.
const maxStreams = 4096

// Serve answers calls to the domain until ctx ends.
func Serve(ctx context.Context, listener net.Listener, d *domain.Domain, log *slog.Logger) error {
	h := &handlers{domain: d, log: log}
	var protocols http.Protocols
	protocols.SetHTTP1(true)
	protocols.SetHTTP2(true)
	server := &http.Server{
		Handler: Routes(d, log), TLSConfig: d.ServerTLS(), Protocols: &protocols,
		TLSNextProto: map[string]func(*http.Server, *tls.Conn, http.Handler){
			line.Protocol: func(_ *http.Server, conn *tls.Conn, _ http.Handler) { h.serveLine(ctx, conn) },
		},
		ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 16 << 10,
		// Pings find a caller that has vanished from under a stream.
		HTTP2:    &http.HTTP2Config{SendPingTimeout: 15 * time.Second, MaxConcurrentStreams: maxStreams},
		ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelDebug),
	}
	// Every call is safe to repeat, so none is waited for.
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.ServeTLS(listener, "", ""); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}
