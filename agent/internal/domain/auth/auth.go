// Package auth draws the domain's secrets and signs its nodes' certificates.
// Checking a token or signing takes no lock of the domain's.
package auth

import (
	"crypto/rand"
	"crypto/x509"
	"sync/atomic"

	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/agent/internal/pki"
	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/token"
)

// Keyring holds the credentials that are in force. It is safe for concurrent use.
type Keyring struct {
	current atomic.Pointer[state.Credentials]
}

// NewCredentials draws the secrets of a new domain.
func NewCredentials() (state.Credentials, error) {
	authority, err := pki.NewAuthority()
	c := state.Credentials{Authority: authority, Tokens: map[token.Role]string{}, RevisionKey: rand.Text()}
	for _, role := range token.Roles {
		c.Tokens[role] = rand.Text()
	}
	return c, err
}

// Set puts credentials in force. They must be stored already, and must not be changed afterwards.
func (k *Keyring) Set(c *state.Credentials) { k.current.Store(c) }

// Credentials returns those that are in force.
func (k *Keyring) Credentials() state.Credentials { return *k.current.Load() }

// Request is a certificate request whose signature has been checked.
type Request struct{ csr *x509.CertificateRequest }

// ParseRequest reads a certificate request in DER.
func ParseRequest(der []byte) (Request, error) {
	csr, err := x509.ParseCertificateRequest(der)
	if err == nil {
		err = csr.CheckSignature()
	}
	if err != nil {
		return Request{}, api.Errorf(api.CodeInvalid, "the certificate request is not valid: %v", err)
	}
	return Request{csr}, nil
}

// Fingerprint returns that of the key which is to be certified.
func (r Request) Fingerprint() string { return token.Fingerprint(r.csr.RawSubjectPublicKeyInfo) }

// Certify signs a node's certificate.
func (k *Keyring) Certify(badge pki.Badge, r Request) (nodeapi.JoinResponse, error) {
	certificate, err := k.Credentials().Authority.IssueNode(badge, r.csr.PublicKey)
	return nodeapi.JoinResponse{Certificate: certificate}, err
}
