package client

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"net"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	dialTimeout = 4 * time.Second
	// headStart is how long an endpoint has before the next is tried beside it.
	headStart = 300 * time.Millisecond
)

// Endpoints are the agents through which a domain may be reached.
type Endpoints struct {
	mu sync.Mutex
	// addresses has the one that worked last in front.
	addresses []string
}

// NewEndpoints takes HOST:PORT, with commas between several.
func NewEndpoints(addresses string) *Endpoints {
	return &Endpoints{addresses: strings.Split(addresses, ",")}
}

func (e *Endpoints) list() []string {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.Clone(e.addresses)
}

func (e *Endpoints) String() string { return strings.Join(e.list(), ", ") }

// Add appends those that are new.
func (e *Endpoints) Add(addresses ...string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, address := range addresses {
		if !slices.Contains(e.addresses, address) {
			e.addresses = append(e.addresses, address)
		}
	}
}

func (e *Endpoints) prefer(address string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.addresses = slices.Insert(slices.DeleteFunc(e.addresses, func(other string) bool { return other == address }), 0, address)
}

// DialTCP is for a relay, which cannot tell who is behind a connection. It follows the
// client that shares the endpoints, which can.
func (e *Endpoints) DialTCP(ctx context.Context) (net.Conn, error) {
	return (&net.Dialer{Timeout: dialTimeout}).DialContext(ctx, "tcp", e.list()[0])
}

// dialTLS returns the first connection that reaches the domain.
func (e *Endpoints) dialTLS(ctx context.Context, config *tls.Config) (net.Conn, error) {
	type attempt struct {
		address string
		conn    net.Conn
		err     error
	}
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	untried, attempts, open := e.list(), make(chan attempt), 0
	var failure error
	for len(untried) > 0 || open > 0 {
		var next <-chan time.Time
		if len(untried) > 0 {
			go func(address string) {
				conn, err := (&tls.Dialer{Config: config}).DialContext(ctx, "tcp", address)
				attempts <- attempt{address, conn, err}
			}(untried[0])
			untried, open, next = untried[1:], open+1, time.After(headStart)
		}
		select {
		case <-next:
		case a := <-attempts:
			open--
			if a.err == nil {
				e.prefer(a.address)
				go func() {
					for range open {
						if late := <-attempts; late.err == nil {
							_ = late.conn.Close()
						}
					}
				}()
				return a.conn, nil
			}
			failure = cmp.Or(failure, a.err)
			if errors.Is(a.err, ErrWrongAuthority) {
				failure = a.err
			}
		}
	}
	return nil, failure
}

// Answers reports whether the domain with that authority can be reached through the agent at HOST:PORT.
func Answers(ctx context.Context, address, authority string) bool {
	conn, err := NewEndpoints(address).dialTLS(ctx, pinnedTLS(authority))
	if err == nil {
		_ = conn.Close()
	}
	return err == nil
}
