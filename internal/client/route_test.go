package client

import (
	"crypto/tls"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/internal/testproxy"
	"terraform-provider-rh/internal/token"
)

func describeRoutes(e *Endpoints) []string {
	var described []string
	for _, r := range e.listRoutes() {
		if r.proxy == nil {
			described = append(described, r.address)
		} else {
			described = append(described, r.address+" through "+r.proxy.Host)
		}
	}
	return described
}

func TestUsersTryTheProxyFirstAndAgentsLast(t *testing.T) {
	t.Setenv("HTTPS_PROXY", "proxy.test:3128")
	t.Setenv("NO_PROXY", ".lab,10.0.0.0/8")
	const addresses = "far.test:1,near.lab:1,10.1.2.3:1,127.0.0.1:1"
	direct, proxied := strings.Split(addresses, ","), []string{"far.test:1 through proxy.test:3128"}

	user, err := FromSettings(Settings{Endpoint: addresses, Token: token.Token{Role: token.Viewer, Authority: token.Fingerprint(nil), Secret: "s"}.Text()})
	require.NoError(t, err)
	assert.Equal(t, slices.Concat(proxied, direct), describeRoutes(user.endpoints))
	assert.Equal(t, direct, user.endpoints.list())
	assert.Equal(t, slices.Concat(direct, proxied), describeRoutes(NewEndpoints(addresses)))
}

// The environment never gives a proxy for loopback, so this test makes its routes itself.
func TestDialingThroughAProxy(t *testing.T) {
	server := httptest.NewTLSServer(http.NotFoundHandler())
	defer server.Close()
	open := server.Listener.Addr().String()
	trusting := server.Client().Transport.(*http.Transport).TLSClientConfig
	trusting.ServerName = "example.com" // The test server's certificate has this name.
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	closed := listener.Addr().String()
	require.NoError(t, listener.Close())
	proxy := testproxy.Start(t, map[string]string{closed: open})

	dial := func(address, proxyURL string, config *tls.Config) (*Endpoints, error) {
		through, err := url.Parse(proxyURL)
		require.NoError(t, err)
		e := &Endpoints{routes: []route{{address, through}, {address: address}}}
		conn, err := e.dialTLS(t.Context(), config)
		if err == nil {
			require.NoError(t, conn.Close())
		}
		return e, err
	}

	_, err = dial(closed, proxy, trusting)
	assert.NoError(t, err, "only the proxy reaches it")

	silent, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer silent.Close()
	for _, useless := range []string{proxy, "http://" + closed, "http://" + silent.Addr().String(), "socks5://" + closed, "ftp://" + closed} {
		e, err := dial(open, useless, trusting)
		require.NoError(t, err, useless)
		assert.Equal(t, open, describeRoutes(e)[0], "the direct route is remembered")
	}

	_, err = dial(closed, proxy, pinnedTLS(token.Fingerprint(nil)))
	assert.ErrorContains(t, err, "of HTTPS_PROXY: "+ErrWrongAuthority.Error())
	assert.NotErrorIs(t, err, ErrWrongAuthority)
	assert.NotContains(t, err.Error(), testproxy.Password)

	_, err = dial(closed, strings.Replace(proxy, testproxy.Password, "wrong", 1), trusting)
	assert.ErrorContains(t, err, "407 Proxy Authentication Required; and directly: dial tcp "+closed)
}
