//go:build linux

package testetcd

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"os"
	"path/filepath"
	"time"

	"github.com/stretchr/testify/require"
)

// issueCertificates writes those of an authority, the members and a client, and
// returns the members' flags.
func (c *Cluster) issueCertificates(dir string, hosts []string) []string {
	write := func(name, kind string, der []byte, err error) string {
		require.NoError(c.t, err)
		path := filepath.Join(dir, name)
		require.NoError(c.t, os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}), 0o600))
		return path
	}
	authority := &x509.Certificate{IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign}
	var authorityKey *ecdsa.PrivateKey
	issue := func(name string, template *x509.Certificate) (certFile, keyFile string) {
		key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
		require.NoError(c.t, err)
		if template == authority {
			authorityKey = key
		}
		template.Subject = pkix.Name{CommonName: name}
		template.NotBefore, template.NotAfter = time.Now().AddDate(-1, 0, 0), time.Now().AddDate(1, 0, 0)
		der, err := x509.CreateCertificate(rand.Reader, template, authority, key.Public(), authorityKey)
		certFile = write(name+".crt", "CERTIFICATE", der, err)
		der, err = x509.MarshalECPrivateKey(key)
		return certFile, write(name+".key", "EC PRIVATE KEY", der, err)
	}

	c.CAFile, _ = issue("authority", authority)
	c.CertFile, c.KeyFile = issue("client", &x509.Certificate{})
	server := &x509.Certificate{}
	for _, host := range hosts {
		server.IPAddresses = append(server.IPAddresses, net.ParseIP(host))
	}
	certFile, keyFile := issue("member", server)
	return []string{"--client-cert-auth", "--trusted-ca-file", c.CAFile, "--cert-file", certFile, "--key-file", keyFile}
}
