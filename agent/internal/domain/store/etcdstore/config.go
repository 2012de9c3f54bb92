package etcdstore

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"go.etcd.io/etcd/client/pkg/v3/transport"
)

// DefaultPrefix is where a domain's keys are unless the Config says otherwise.
const DefaultPrefix = "/rh"

// Config says how to reach etcd. Only Endpoints is required.
type Config struct {
	// Endpoints are all http://HOST:PORT or all https://HOST:PORT.
	Endpoints []string
	// Prefix keeps this domain apart from other users of the cluster.
	Prefix string
	// CAFile replaces the system's authorities. CertFile and KeyFile are read again
	// for each connection, so they can be renewed in place.
	CAFile, CertFile, KeyFile string
	Username, Password        string
	// QuotaBytes is etcd's --quota-backend-bytes, for a cluster that tells it neither
	// in its status nor in its metrics. Zero means etcd's default.
	QuotaBytes int64
}

func (c Config) secure() bool { return strings.HasPrefix(c.Endpoints[0], "https://") }

func (c Config) validate() error {
	if len(c.Endpoints) == 0 {
		return errors.New("no etcd endpoint is given")
	}
	for _, endpoint := range c.Endpoints {
		u, err := url.Parse(endpoint)
		if err != nil || u.Port() == "" || (endpoint != "http://"+u.Host && endpoint != "https://"+u.Host) {
			return fmt.Errorf("etcd endpoint %q is not http://HOST:PORT or https://HOST:PORT", endpoint)
		}
		if (u.Scheme == "https") != c.secure() {
			return errors.New("etcd's endpoints must be all http or all https")
		}
	}
	switch {
	case !c.secure() && c.CAFile+c.CertFile+c.KeyFile != "":
		return errors.New("TLS files are given for etcd, but its endpoints are http")
	case (c.CertFile == "") != (c.KeyFile == ""):
		return errors.New("a client certificate for etcd needs both its certificate and its key file")
	case (c.Username == "") != (c.Password == ""):
		return errors.New("a user of etcd needs both a name and a password")
	}
	return nil
}

// tls returns nil for plain endpoints.
func (c Config) tls() (*tls.Config, error) {
	if !c.secure() {
		return nil, nil
	}
	config, err := transport.TLSInfo{TrustedCAFile: c.CAFile, CertFile: c.CertFile, KeyFile: c.KeyFile}.ClientConfig()
	if err != nil {
		return nil, fmt.Errorf("cannot read the TLS files for etcd: %w", err)
	}
	return config, nil
}
