package client

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/url"
	"os"
	"strings"

	"terraform-provider-rh/internal/token"
)

// Where the local agent is, unless it was told otherwise.
const (
	DefaultPort      = "7421"
	DefaultAddress   = "127.0.0.1:" + DefaultPort
	DefaultTokenFile = "/var/lib/rh-agent/operator.token"
)

// Settings say which agent to call and as whom. What is empty comes from
// RH_ENDPOINT, RH_TOKEN and RH_TOKEN_FILE, and then from the defaults.
type Settings struct {
	Endpoint  string
	Token     string
	TokenFile string
}

// FromSettings returns a client that authenticates with a token. It tries HTTPS_PROXY first, as users expect.
func FromSettings(s Settings) (*Client, error) {
	address, err := ParseEndpoints(cmp.Or(s.Endpoint, os.Getenv("RH_ENDPOINT"), DefaultAddress))
	if err != nil {
		return nil, err
	}
	t, err := s.token()
	if err != nil {
		return nil, err
	}
	c := WithToken(address, t)
	c.endpoints.prefer(func(r route) bool { return r.proxy != nil })
	return c, nil
}

func (s Settings) token() (token.Token, error) {
	if s.Token == "" && s.TokenFile == "" {
		s.Token, s.TokenFile = os.Getenv("RH_TOKEN"), os.Getenv("RH_TOKEN_FILE")
	}
	if s.Token != "" {
		return token.Parse(s.Token)
	}
	t, err := token.ReadFile(cmp.Or(s.TokenFile, DefaultTokenFile))
	if s.TokenFile == "" && errors.Is(err, fs.ErrNotExist) {
		return t, fmt.Errorf("no token was given, and %s does not exist: set RH_TOKEN_FILE to a .token file "+
			"from the founding agent's data directory, or RH_TOKEN to its content", DefaultTokenFile)
	}
	return t, err
}

// ParseEndpoints reads one endpoint or several with commas, and returns them so.
func ParseEndpoints(list string) (string, error) {
	addresses := strings.Split(list, ",")
	for i, endpoint := range addresses {
		var err error
		if addresses[i], err = ParseEndpoint(endpoint); err != nil {
			return "", err
		}
	}
	return strings.Join(addresses, ","), nil
}

// ParseEndpoint returns the HOST:PORT of "https://HOST:PORT", in which the
// scheme and the port may be left out.
func ParseEndpoint(endpoint string) (string, error) {
	full := strings.TrimSpace(endpoint)
	if !strings.Contains(full, "://") {
		full = "https://" + full
	}
	u, err := url.Parse(full)
	if err != nil || u.Scheme != "https" || u.Hostname() == "" || u.User != nil || strings.Trim(u.Path, "/") != "" {
		return "", fmt.Errorf("the endpoint %q is not of the form https://HOST:PORT; agents speak only TLS", endpoint)
	}
	return net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), DefaultPort)), nil
}
