package daemon

import (
	"context"
	"slices"

	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/agent/internal/nodeclient"
	"terraform-provider-rh/agent/internal/pki"
	"terraform-provider-rh/internal/client"
)

// renew replaces the node's key and certificate. If the domain has replaced its CA, the node follows.
func (d *daemon) renew(ctx context.Context, domain *client.Client) error {
	identity, err := pki.NewIdentity()
	if err != nil {
		return err
	}
	csr, err := identity.Request()
	if err != nil {
		return err
	}
	response, err := nodeclient.Renew(ctx, domain, nodeapi.RenewRequest{CSR: csr, FollowsCA: true})
	if err != nil {
		return err
	}
	identity.Certificate = response.Certificate
	// Saved before it is used, since its first use withdraws the old one.
	err = d.changeMembership(func(m *membership) {
		m.Identity = identity
		m.follow(response.Authority)
	})
	if err != nil {
		return err
	}
	d.log.Info("the node's certificate was renewed")
	return d.present(domain)
}

// present has the client use the certificate, and trust the CA, that are saved.
func (d *daemon) present(domain *client.Client) error {
	member := d.membership()
	certificate, err := member.Identity.TLS()
	if err == nil {
		domain.PresentTo(member.Authority, certificate)
	}
	return err
}

// learn remembers where else the domain may be found.
func (d *daemon) learn(holders []string) {
	if len(holders) < 2 || slices.Equal(holders, d.membership().Holders) {
		return
	}
	d.endpoints.Add(holders...)
	if err := d.changeMembership(func(m *membership) { m.Holders = holders }); err != nil {
		d.log.Error("cannot record the domain's addresses", "error", err)
	}
}
