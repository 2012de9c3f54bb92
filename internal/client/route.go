package client

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"

	"golang.org/x/net/http/httpproxy"
	"golang.org/x/net/proxy"
)

// maxProxyAnswerBytes bounds a proxy's answer to CONNECT.
const maxProxyAnswerBytes = 64 << 10

// route is one way to the agent at a HOST:PORT: directly, or through a proxy.
type route struct {
	address string
	proxy   *url.URL
}

// routesTo returns the direct route, and then the one that HTTPS_PROXY and NO_PROXY give, if any.
// A site's proxy is often meant for the internet alone, so the direct route is always kept.
func routesTo(address string) []route {
	routes := []route{{address: address}}
	// An error is possible only for the scheme http.
	through, _ := httpproxy.FromEnvironment().ProxyFunc()(&url.URL{Scheme: "https", Host: address})
	if through != nil {
		routes = append(routes, route{address, through})
	}
	return routes
}

// dialTLS reaches the domain. A proxy only passes the bytes on, so the certificate is checked as ever.
func (r route) dialTLS(ctx context.Context, config *tls.Config) (net.Conn, error) {
	conn, err := r.dial(ctx)
	if err != nil {
		return nil, err
	}
	secured := tls.Client(conn, config)
	err = secured.HandshakeContext(ctx)
	if err != nil {
		_ = conn.Close()
		return nil, err
	}
	return secured, nil
}

func (r route) dial(ctx context.Context) (net.Conn, error) {
	if r.proxy == nil {
		return new(net.Dialer).DialContext(ctx, "tcp", r.address)
	}
	var dialer proxy.ContextDialer
	var usualPort string
	switch r.proxy.Scheme {
	case "http":
		dialer, usualPort = new(net.Dialer), "80"
	case "https":
		dialer, usualPort = new(tls.Dialer), "443"
	default:
		return r.dialSOCKS(ctx)
	}
	conn, err := dialer.DialContext(ctx, "tcp", net.JoinHostPort(r.proxy.Hostname(), cmp.Or(r.proxy.Port(), usualPort)))
	if err != nil {
		return nil, err
	}
	keepOpen := context.AfterFunc(ctx, func() { _ = conn.Close() })
	err = r.askForTunnel(conn)
	if !keepOpen() {
		return nil, ctx.Err()
	}
	if err != nil {
		_ = conn.Close()
		return nil, err
	}
	return conn, nil
}

func (r route) dialSOCKS(ctx context.Context) (net.Conn, error) {
	dialer, err := proxy.FromURL(r.proxy, proxy.Direct)
	if err != nil {
		return nil, err
	}
	return dialer.(proxy.ContextDialer).DialContext(ctx, "tcp", r.address)
}

// askForTunnel sends CONNECT. In TLS the client speaks first, so nothing of the tunnel is read with the answer.
func (r route) askForTunnel(conn net.Conn) error {
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: r.address}, Host: r.address, Header: http.Header{}}
	if account := r.proxy.User; account != nil {
		password, _ := account.Password()
		request.Header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(account.Username()+":"+password)))
	}
	err := request.Write(conn)
	if err != nil {
		return err
	}
	//nolint:bodyclose // The body is the tunnel, or is closed with conn.
	response, err := http.ReadResponse(bufio.NewReader(io.LimitReader(conn, maxProxyAnswerBytes)), request)
	if err != nil {
		return err
	}
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("it answered CONNECT with %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	}
	return nil
}
