package pki

import (
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
)

// Identity is a key and, once it has been certified, its certificate, in DER.
type Identity struct {
	Key         []byte `json:"key"`
	Certificate []byte `json:"certificate,omitempty"`
}

// NewIdentity draws a key.
func NewIdentity() (Identity, error) {
	key, err := NewKey()
	if err != nil {
		return Identity{}, err
	}
	der, err := x509.MarshalECPrivateKey(key)
	return Identity{Key: der}, err
}

// Request returns a certificate request for the key.
func (i Identity) Request() ([]byte, error) {
	key, err := x509.ParseECPrivateKey(i.Key)
	if err != nil {
		return nil, err
	}
	return x509.CreateCertificateRequest(rand.Reader, &x509.CertificateRequest{}, key)
}

// TLS returns the identity as crypto/tls needs it.
func (i Identity) TLS() (tls.Certificate, error) {
	key, err := x509.ParseECPrivateKey(i.Key)
	return tls.Certificate{Certificate: [][]byte{i.Certificate}, PrivateKey: key}, err
}
