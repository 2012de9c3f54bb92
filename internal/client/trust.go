package client

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"

	"terraform-provider-rh/internal/token"
)

// DomainName is the name in the domain's certificate. Only the domain holds one,
// and nodes pass connections on unopened, so a token reaches nobody else
// whichever address was dialled.
const DomainName = "domain.rh.internal"

// ErrWrongAuthority means that the other end is not the token's domain.
var ErrWrongAuthority = errors.New("its certificate is not from the CA that the token names")

// AuthorityHint is offered among the protocols of a TLS handshake, and never chosen. By it a domain
// that has replaced its CA knows from which one the client needs a certificate.
func AuthorityHint(fingerprint string) string { return "rh-ca/" + fingerprint }

func pinnedTLS(authority string) *tls.Config {
	return &tls.Config{
		MinVersion: tls.VersionTLS13,
		ServerName: DomainName,
		NextProtos: []string{"h2", "http/1.1", AuthorityHint(authority)},
		// The CA is known only by its fingerprint until the server presents it,
		// so VerifyConnection does the standard check in place of the built-in one.
		InsecureSkipVerify: true,
		VerifyConnection: func(state tls.ConnectionState) error {
			return verifyDomain(state.PeerCertificates, authority)
		},
	}
}

func verifyDomain(chain []*x509.Certificate, authority string) error {
	root := chain[len(chain)-1]
	if token.Fingerprint(root.Raw) != authority {
		return ErrWrongAuthority
	}
	roots := x509.NewCertPool()
	roots.AddCert(root)
	if _, err := chain[0].Verify(x509.VerifyOptions{Roots: roots, DNSName: DomainName}); err != nil {
		return fmt.Errorf("%w: %w", ErrWrongAuthority, err)
	}
	return nil
}
