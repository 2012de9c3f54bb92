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
	tls       atomic.Pointer[tls.Config]
}

func (l *link) RoundTrip(request *http.Request) (*http.Response, error) {
	return l.transport.Load().RoundTrip(request)
}

// use makes new connections for later requests. Those under way finish on the old ones.
func (l *link) use(endpoints *Endpoints, config *tls.Config) {
	l.tls.Store(config)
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

// Conn is a connection to the domain that is not for HTTP.
type Conn struct {
	*tls.Conn
	link   *link
	config *tls.Config
}

// Dial connects as for a request, but offers protocol before HTTP.
func (c *Client) Dial(ctx context.Context, protocol string) (*Conn, error) {
	config := c.link.tls.Load()
	offer := config.Clone()
	offer.DynamicRecordSizingDisabled = true // Small records would only add system calls.
	offer.NextProtos = append([]string{protocol}, config.NextProtos...)
	conn, err := c.endpoints.dialTLS(ctx, offer)
	if err != nil {
		return nil, c.Explain(ctx, err)
	}
	return &Conn{Conn: conn.(*tls.Conn), link: c.link, config: config}, nil
}

// Outdated reports whether the client has been given another certificate since the connection was made.
func (c *Conn) Outdated() bool { return c.link.tls.Load() != c.config }
