package server

import (
	"context"
	"io"
	"net"
	"sync"
	"time"
)

const maxRelayed = 4096

// Gate takes an agent's connections, and hands each to the domain: in this process, or at
// another address. TLS runs through a relay end to end, so a node sees nobody's token.
type Gate struct {
	listener net.Listener

	mu sync.Mutex
	// pass is nil while the domain is nowhere to be had.
	pass func(net.Conn)
}

// NewGate takes over the listener.
func NewGate(listener net.Listener) *Gate { return &Gate{listener: listener} }

// Run accepts until ctx ends.
func (g *Gate) Run(ctx context.Context) {
	defer context.AfterFunc(ctx, func() { _ = g.listener.Close() })()
	for ctx.Err() == nil {
		caller, err := g.listener.Accept()
		if err != nil {
			time.Sleep(10 * time.Millisecond) // out of descriptors, or closing
			continue
		}
		g.mu.Lock()
		pass := g.pass
		g.mu.Unlock()
		if pass == nil {
			_ = caller.Close()
		} else {
			pass(caller)
		}
	}
}

func (g *Gate) direct(pass func(net.Conn)) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.pass = pass
}

// Relay passes connections on to what dial reaches, and cuts them when ctx ends.
func (g *Gate) Relay(ctx context.Context, dial func(context.Context) (net.Conn, error)) {
	slots := make(chan struct{}, maxRelayed)
	g.direct(func(caller net.Conn) {
		select {
		case slots <- struct{}{}:
			go func() {
				defer func() { <-slots }()
				forward(ctx, caller, dial)
			}()
		default:
			_ = caller.Close()
		}
	})
}

func forward(ctx context.Context, caller net.Conn, dial func(context.Context) (net.Conn, error)) {
	defer caller.Close()
	callee, err := dial(ctx)
	if err != nil {
		return
	}
	defer callee.Close()
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	pump := func(to, from net.Conn) {
		_, _ = io.Copy(to, from)
		hangUp()
	}
	go pump(callee, caller)
	go pump(caller, callee)
	<-ctx.Done()
}

// Inside returns a listener that gets the connections from now on, until it is closed.
func (g *Gate) Inside() net.Listener {
	in := &inside{Listener: g.listener, callers: make(chan net.Conn), closed: make(chan struct{})}
	in.close = sync.OnceFunc(func() { close(in.closed) })
	g.direct(func(caller net.Conn) {
		select {
		case in.callers <- caller:
		case <-in.closed:
			_ = caller.Close()
		}
	})
	return in
}

type inside struct {
	net.Listener
	callers chan net.Conn
	closed  chan struct{}
	close   func()
}

func (in *inside) Accept() (net.Conn, error) {
	select {
	case caller := <-in.callers:
		return caller, nil
	case <-in.closed:
		return nil, net.ErrClosed
	}
}

func (in *inside) Close() error {
	in.close()
	return nil
}
