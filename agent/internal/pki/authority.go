// Package pki is the domain's certificate authority and the keys of its nodes.
package pki

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"strconv"
	"time"

	"terraform-provider-rh/internal/token"
)

// Authority is a CA in the form in which it is stored: both parts in DER.
type Authority struct {
	Certificate []byte `json:"certificate"`
	Key         []byte `json:"key"`
}

// NewAuthority founds a CA.
func NewAuthority() (Authority, error) {
	key, err := NewKey()
	if err != nil {
		return Authority{}, err
	}
	ca := template("rh domain CA")
	ca.IsCA, ca.BasicConstraintsValid, ca.MaxPathLenZero, ca.KeyUsage = true, true, true, x509.KeyUsageCertSign
	var a Authority
	if a.Certificate, err = x509.CreateCertificate(rand.Reader, ca, ca, key.Public(), key); err != nil {
		return Authority{}, err
	}
	a.Key, err = x509.MarshalECPrivateKey(key)
	return a, err
}

// NewKey draws a key of the kind that every certificate has.
func NewKey() (*ecdsa.PrivateKey, error) { return ecdsa.GenerateKey(elliptic.P256(), rand.Reader) }

// Fingerprint is what tokens know the CA by.
func (a Authority) Fingerprint() string { return token.Fingerprint(a.Certificate) }

// IssueNode certifies a node's key. The certificate serves only a client, so no
// node can pass for the domain.
func (a Authority) IssueNode(nodeCert NodeCert, publicKey any) ([]byte, error) {
	node := template(nodeCert.Name)
	node.Subject.SerialNumber, node.Subject.OrganizationalUnit, node.NotAfter = nodeCert.Lineage, []string{strconv.Itoa(nodeCert.Generation)}, time.Now().Add(nodeLife)
	node.ExtKeyUsage = []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth}
	return a.issue(node, publicKey)
}

func (a Authority) issue(certificate *x509.Certificate, publicKey any) ([]byte, error) {
	ca, err := x509.ParseCertificate(a.Certificate)
	if err != nil {
		return nil, err
	}
	key, err := x509.ParseECPrivateKey(a.Key)
	if err != nil {
		return nil, err
	}
	return x509.CreateCertificate(rand.Reader, certificate, ca, publicKey, key)
}

// template is valid at any date: field machines boot with a wrong clock.
func template(name string) *x509.Certificate {
	return &x509.Certificate{
		Subject:   pkix.Name{CommonName: name},
		NotBefore: time.Unix(0, 0),
		NotAfter:  time.Date(9999, 12, 31, 23, 59, 59, 0, time.UTC),
		KeyUsage:  x509.KeyUsageDigitalSignature,
	}
}
