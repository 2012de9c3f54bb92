package pki

import (
	"crypto/x509"
	"strconv"
	"time"

	"terraform-provider-rh/internal/token"
)

// A node's certificate lasts nodeLife, and is renewed with a new key after renewAfter.
const (
	nodeLife   = 90 * 24 * time.Hour
	renewAfter = 30 * 24 * time.Hour
)

// NodeCert is what a node's certificate says.
type NodeCert struct {
	Name string
	// Lineage stays the same through renewals, which Generation counts. By these a domain
	// that was restored from a backup knows a certificate that is newer than its records.
	Lineage    string
	Generation int
	// Key is the fingerprint of its key, and Authority that of the CA which signed it.
	Key, Authority string
	Expires        time.Time
}

// NodeCertOf reads a chain that has been verified.
func NodeCertOf(chain []*x509.Certificate) NodeCert {
	certificate, ca := chain[0], chain[len(chain)-1]
	b := NodeCert{
		Name: certificate.Subject.CommonName, Lineage: certificate.Subject.SerialNumber,
		Key: token.Fingerprint(certificate.RawSubjectPublicKeyInfo), Authority: token.Fingerprint(ca.Raw), Expires: certificate.NotAfter,
	}
	for _, unit := range certificate.Subject.OrganizationalUnit {
		b.Generation, _ = strconv.Atoi(unit)
	}
	return b
}

// Expired and Due go by the domain's clock alone, as field machines boot with a wrong one.
func (b NodeCert) Expired() bool { return time.Now().After(b.Expires) }

// Due is also true of one that was issued while the clock was far ahead.
func (b NodeCert) Due() bool {
	left := time.Until(b.Expires)
	return left < nodeLife-renewAfter || left > nodeLife+renewAfter
}
