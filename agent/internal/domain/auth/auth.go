// Package auth draws the domain's secrets, signs its nodes' certificates, and says what a token may do.
// Checking a token or signing takes no lock of the domain's.
package auth

import (
	"crypto/rand"
	"crypto/x509"

	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/agent/internal/pki"
	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/token"
)

// NewCredentials draws the secrets of a new domain.
func NewCredentials() (state.Credentials, error) {
	authority, err := pki.NewAuthority()
	c := state.Credentials{Authority: authority, Tokens: map[token.Role]string{}, RevisionKey: rand.Text()}
	for _, role := range token.Roles {
		c.Tokens[role] = rand.Text()
	}
	return c, err
}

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
func (k *Keyring) Certify(nodeCert pki.NodeCert, r Request) (nodeapi.JoinResponse, error) {
	authority := k.Credentials().Authority
	certificate, err := authority.IssueNode(nodeCert, r.csr.PublicKey)
	return nodeapi.JoinResponse{Certificate: certificate, Authority: authority.Fingerprint()}, err
}
