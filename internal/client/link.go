package client

import (
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"sync/atomic"
	"time"
)

// link carries requests to whichever endpoint answers, whatever host they name.
type link struct {
	transport atomic.Pointer[http.Transport]
}

func (l *link) RoundTrip(request *http.Request) (*http.Response, error) {
	return l.transport.Load().RoundTrip(request)
}

// use makes new connections for later requests. Those under way finish on the old ones.
func (l *link) use(endpoints *Endpoints, config *tls.Config) {
	old := l.transport.Swap(&http.Transport{
		DialTLSContext:    func(ctx context.Context, _, _ string) (net.Conn, error) { return endpoints.dialTLS(ctx, config) },
		ForceAttemptHTTP2: true,
		// Pings find a dead link under a request that is meant to wait.
		HTTP2:                 &http.HTTP2Config{SendPingTimeout: 3500 * time.Millisecond, PingTimeout: 3 * time.Second},
		ResponseHeaderTimeout: 2 * time.Minute,
		IdleConnTimeout:       time.Minute,
	})
	if old != nil {
		old.CloseIdleConnections()
	}
}
