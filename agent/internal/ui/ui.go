// Package ui serves a read-only web page about a domain, in plain HTTP on
// loopback. It calls the domain itself, so the token never reaches the browser.
//
// The page is the files under page/ as they are: ES modules, with no build step.
package ui

import (
	"context"
	"crypto/rand"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"time"
)

//go:embed page
var embedded embed.FS

// Server is a page that has its address.
type Server struct {
	listener net.Listener
	secret   string
}

// Listen takes a HOST:PORT on loopback, where port 0 is any that is free.
func Listen(address string) (*Server, error) {
	if host, _, err := net.SplitHostPort(address); err != nil || !isLoopback(host) {
		return nil, fmt.Errorf("%q is not a loopback address with a port, such as 127.0.0.1:7422. The page has no TLS, so to see it "+
			"from another machine, run rh-agent ui there with --endpoint, or forward the port with ssh -L", address)
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w. Choose another port with --listen, or leave that out", err)
	}
	return &Server{listener: listener, secret: rand.Text()}, nil
}

// URL holds the secret without which nothing is served. That is not kept in a
// cookie, which a browser would send to every other port of the machine too.
func (s *Server) URL() string { return fmt.Sprintf("http://%s/%s/", s.listener.Addr(), s.secret) }

// Serve answers until ctx ends.
func (s *Server) Serve(ctx context.Context, domain Domain) error {
	page, err := fs.Sub(embedded, "page")
	if err != nil {
		return err
	}
	routes := reads(domain)
	routeSignals(ctx, routes, domain)
	routes.Handle("GET /", http.FileServerFS(page))
	server := &http.Server{
		Handler:           guard(s.secret, routes),
		ReadHeaderTimeout: 10 * time.Second, IdleTimeout: time.Minute, MaxHeaderBytes: 64 << 10,
	}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(s.listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}
