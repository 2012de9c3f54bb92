// Package testproxy is an HTTP proxy for tests, which makes tunnels with CONNECT.
package testproxy

import (
	"encoding/base64"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

// Password is that of the proxy's one user.
const Password = "sesame"

// Start returns the URL, with user and password, of a proxy on loopback that runs until the test ends.
// For each HOST:PORT that it allows, targets has the address that it dials.
func Start(t *testing.T, targets map[string]string) string {
	const account = "user:" + Password
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Header.Get("Proxy-Authorization") != "Basic "+base64.StdEncoding.EncodeToString([]byte(account)):
			w.WriteHeader(http.StatusProxyAuthRequired)
		case r.Method != http.MethodConnect || targets[r.Host] == "":
			w.WriteHeader(http.StatusForbidden)
		default:
			tunnel(w, targets[r.Host])
		}
	}))
	t.Cleanup(server.Close)
	return strings.Replace(server.URL, "://", "://"+account+"@", 1)
}

func tunnel(w http.ResponseWriter, address string) {
	target, err := net.Dial("tcp", address)
	if err != nil {
		w.WriteHeader(http.StatusBadGateway)
		return
	}
	defer target.Close()
	caller, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer caller.Close()
	_, _ = io.WriteString(caller, "HTTP/1.1 200 OK\r\n\r\n")
	go func() {
		_, _ = io.Copy(target, caller)
		_ = target.Close()
	}()
	_, _ = io.Copy(caller, target)
}
