package pki

import (
	"crypto/tls"
	"crypto/x509"
	"slices"
	"time"

	"terraform-provider-rh/agent/internal/line"
	"terraform-provider-rh/internal/client"
	"terraform-provider-rh/internal/token"
)

// Presence is what the domain needs of a CA in order to serve those who trust it: the CA's
// certificate, and a server certificate from it. It can sign no further certificate.
type Presence struct {
	CA     []byte   `json:"ca"`
	Server Identity `json:"server"`
}

// NewPresence issues a server certificate, with a new key.
func (a Authority) NewPresence() (Presence, error) {
	key, err := NewKey()
	if err != nil {
		return Presence{}, err
	}
	server := template(client.DomainName)
	server.DNSNames, server.ExtKeyUsage = []string{client.DomainName}, []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth}
	p := Presence{CA: a.Certificate}
	if p.Server.Certificate, err = a.issue(server, key.Public()); err != nil {
		return Presence{}, err
	}
	p.Server.Key, err = x509.MarshalECPrivateKey(key)
	return p, err
}

// Fingerprint is that of the CA.
func (p Presence) Fingerprint() string { return token.Fingerprint(p.CA) }

// ServerTLS returns the domain's side of TLS. A client gets the certificate from the CA that it
// names. One that names none, such as curl, gets that from the CA whose fingerprint usual returns.
func ServerTLS(presences []Presence, usual func() string) (*tls.Config, error) {
	nodes, certificates := x509.NewCertPool(), map[string]*tls.Certificate{}
	for _, p := range presences {
		ca, err := x509.ParseCertificate(p.CA)
		if err != nil {
			return nil, err
		}
		nodes.AddCert(ca)
		certificate, err := p.Server.TLS()
		if err != nil {
			return nil, err
		}
		certificate.Certificate = append(certificate.Certificate, p.CA)
		certificates[p.Fingerprint()] = &certificate
	}
	return &tls.Config{
		MinVersion: tls.VersionTLS13,
		NextProtos: []string{line.Protocol, "h2", "http/1.1"},
		// Answers are used only once they are whole, so small records would only add system calls.
		DynamicRecordSizingDisabled: true,
		GetCertificate: func(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
			for fingerprint, certificate := range certificates {
				if slices.Contains(hello.SupportedProtos, client.AuthorityHint(fingerprint)) {
					return certificate, nil
				}
			}
			return certificates[usual()], nil
		},
		ClientAuth: tls.VerifyClientCertIfGiven,
		ClientCAs:  nodes,
		// An expired certificate gets as far as its renewal, which NodeCert sees to.
		Time: func() time.Time { return time.Unix(1, 0) }, SessionTicketsDisabled: true,
	}, nil
}
