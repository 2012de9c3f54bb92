// Package server is the network face of an agent: the domain's API, or on a
// plain node the relay to it.
package server

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"time"

	"terraform-provider-rh/agent/internal/domain"
)

// Serve answers calls to the domain until ctx ends.
func Serve(ctx context.Context, listener net.Listener, d *domain.Domain, log *slog.Logger) error {
	server := &http.Server{
		Handler: Routes(d, log), TLSConfig: d.ServerTLS(),
		ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 16 << 10,
		// Pings find a caller that has vanished from under a stream.
		HTTP2:    &http.HTTP2Config{SendPingTimeout: 15 * time.Second},
		ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelDebug),
	}
	// Every call is safe to repeat, so none is waited for.
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.ServeTLS(listener, "", ""); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}
