package client

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	dialTimeout = 4 * time.Second
	// headStart is how long a route has before the next is tried beside it.
	headStart = 300 * time.Millisecond
)

// Endpoints are the agents through which a domain may be reached.
type Endpoints struct {
	mu sync.Mutex
	// routes are in the order in which they are tried, with the one that worked last in front.
	routes []route
}

// NewEndpoints takes HOST:PORT, with commas between several. A proxy is tried only after the direct
// routes, since an agent may have inherited one that is not meant for it.
func NewEndpoints(addresses string) *Endpoints {
	e := &Endpoints{}
	e.Add(strings.Split(addresses, ",")...)
	e.prefer(func(r route) bool { return r.proxy == nil })
	return e
}

func (e *Endpoints) listRoutes() []route {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.Clone(e.routes)
}

func (e *Endpoints) list() []string {
	var addresses []string
	for _, r := range e.listRoutes() {
		if !slices.Contains(addresses, r.address) {
			addresses = append(addresses, r.address)
		}
	}
	return addresses
}

func (e *Endpoints) String() string { return strings.Join(e.list(), ", ") }

// Add appends those that are new.
func (e *Endpoints) Add(addresses ...string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, address := range addresses {
		if !slices.ContainsFunc(e.routes, func(r route) bool { return r.address == address }) {
			e.routes = append(e.routes, routesTo(address)...)
		}
	}
}

// prefer moves the routes that match to the front, and otherwise keeps their order.
func (e *Endpoints) prefer(matches func(route) bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	var front, back []route
	for _, r := range e.routes {
		if matches(r) {
			front = append(front, r)
		} else {
			back = append(back, r)
		}
	}
	e.routes = slices.Concat(front, back)
}

// DialTCP is for a relay, which cannot tell who is behind a connection. It follows the
// client that shares the endpoints, which can.
func (e *Endpoints) DialTCP(ctx context.Context) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	return e.listRoutes()[0].dial(ctx)
}

// dialTLS returns the first connection that reaches the domain.
func (e *Endpoints) dialTLS(ctx context.Context, config *tls.Config) (net.Conn, error) {
	type attempt struct {
		route route
		conn  net.Conn
		err   error
	}
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	untried, attempts, open := e.listRoutes(), make(chan attempt), 0
	var failure dialFailure
	for len(untried) > 0 || open > 0 {
		var next <-chan time.Time
		if len(untried) > 0 {
			go func(r route) {
				conn, err := r.dialTLS(ctx, config)
				attempts <- attempt{r, conn, err}
			}(untried[0])
			untried, open, next = untried[1:], open+1, time.After(headStart)
		}
		select {
		case <-next:
		case a := <-attempts:
			open--
			if a.err == nil {
				e.prefer(func(r route) bool { return r == a.route })
				go func() {
					for range open {
						if late := <-attempts; late.err == nil {
							_ = late.conn.Close()
						}
					}
				}()
				return a.conn, nil
			}
			failure.note(a.route, a.err)
		}
	}
	return nil, failure.err()
}

// dialFailure keeps the most telling error of the direct routes, and that of the first proxy.
type dialFailure struct {
	direct error
	// proxied is only text. A proxy that inspects TLS shows a certificate of its own, and that
	// must not count as ErrWrongAuthority, after which nobody tries again.
	proxied string
}

func (f *dialFailure) note(r route, err error) {
	switch {
	case r.proxy != nil:
		f.proxied = cmp.Or(f.proxied, fmt.Sprintf("through the proxy %s of HTTPS_PROXY: %v", r.proxy.Host, err))
	case f.direct == nil || errors.Is(err, ErrWrongAuthority):
		f.direct = err
	}
}

func (f *dialFailure) err() error {
	if f.proxied == "" {
		return f.direct
	}
	return fmt.Errorf("%s; and directly: %w", f.proxied, f.direct)
}

// Answers reports whether the domain with that authority can be reached through the agent at HOST:PORT.
func Answers(ctx context.Context, address, authority string) bool {
	conn, err := NewEndpoints(address).dialTLS(ctx, pinnedTLS(authority))
	if err == nil {
		_ = conn.Close()
	}
	return err == nil
}
