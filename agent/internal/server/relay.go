package server

import (
	"context"
	"io"
	"net"
	"time"

	"golang.org/x/sync/errgroup"
)

const maxRelayed = 256

// Relay passes each connection on to the domain at HOST:PORT, until ctx ends.
// TLS runs through it end to end, so a node sees nobody's token.
func Relay(ctx context.Context, listener net.Listener, domain string) {
	defer context.AfterFunc(ctx, func() { _ = listener.Close() })()
	var connections errgroup.Group
	connections.SetLimit(maxRelayed)
	for ctx.Err() == nil {
		caller, err := listener.Accept()
		if err != nil {
			time.Sleep(10 * time.Millisecond) // out of descriptors, or closing
			continue
		}
		connections.Go(func() error {
			relay(ctx, caller, domain)
			return nil
		})
	}
	_ = connections.Wait()
}

func relay(ctx context.Context, caller net.Conn, domain string) {
	defer caller.Close()
	callee, err := (&net.Dialer{Timeout: 3 * time.Second}).DialContext(ctx, "tcp", domain)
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
