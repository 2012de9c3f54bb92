package server

import (
	"crypto/tls"
	"crypto/x509"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/agent/internal/domain"
	"terraform-provider-rh/agent/internal/domain/auth"
	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/agent/internal/nodeclient"
	"terraform-provider-rh/agent/internal/pki"
	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/client"
	"terraform-provider-rh/internal/token"
)

func TestTheKeyOfARetiredCAIsWorthless(t *testing.T) {
	s, ctx := serve(t), t.Context()
	genuine, old := s.join("a"), s.domain.Credentials().Authority
	oldViewer := s.token(token.Viewer)
	withCAFile := func(authority pki.Authority) error {
		ca, err := x509.ParseCertificate(authority.Certificate)
		require.NoError(t, err)
		config := &tls.Config{RootCAs: x509.NewCertPool(), ServerName: client.DomainName}
		config.RootCAs.AddCert(ca)
		conn, err := (&tls.Dialer{Config: config}).DialContext(ctx, "tcp", s.address)
		if err != nil {
			return err
		}
		return conn.Close()
	}
	identity, err := pki.NewIdentity()
	require.NoError(t, err)
	csr, err := identity.Request()
	require.NoError(t, err)
	renew := func(certificate tls.Certificate, followsCA bool) (nodeapi.JoinResponse, error) {
		node := client.ForNode(client.NewEndpoints(s.address), old.Fingerprint())
		node.Present(certificate)
		return nodeclient.Renew(ctx, node, nodeapi.RenewRequest{CSR: csr, FollowsCA: followsCA})
	}

	_, operator, err := s.as(token.Operator).ReplaceAuthority(ctx, time.Hour)
	require.NoError(t, err)
	assert.NoError(t, withCAFile(old))
	_, err = client.WithToken(s.address, operator).RetireFormers(ctx)
	require.NoError(t, err)
	assert.Error(t, withCAFile(old))
	assert.Contains(t, s.domain.Credentials().Revoked, oldViewer.Hash())
	assert.NoError(t, withCAFile(s.domain.Credentials().Authority))

	// What the old key signs from now on counts for nothing, under a known name or a new one.
	var signer auth.Keyring
	require.NoError(t, signer.Set(domain.Credentials{Authority: old}, nil))
	request, err := auth.ParseRequest(csr)
	require.NoError(t, err)
	leaf, err := x509.ParseCertificate(genuine.Certificate[0])
	require.NoError(t, err)
	for _, name := range []string{"a", "b"} {
		signed, err := signer.Certify(pki.NodeCert{Name: name, Lineage: leaf.Subject.SerialNumber, Generation: 1}, request)
		require.NoError(t, err)
		certificate, err := pki.Identity{Key: identity.Key, Certificate: signed.Certificate}.TLS()
		require.NoError(t, err)
		_, err = renew(certificate, true)
		assert.True(t, api.HasCode(err, api.CodeUnauthenticated), err)
	}

	_, err = renew(genuine, false)
	assert.ErrorContains(t, err, "too old to follow")
	renewed, err := renew(genuine, true)
	require.NoError(t, err)
	assert.Equal(t, operator.Authority, renewed.Authority)
}
