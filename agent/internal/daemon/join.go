package daemon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/agent/internal/nodeclient"
	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/client"
	"terraform-provider-rh/internal/token"
	"terraform-provider-rh/internal/wait"
)

// join obtains a certificate through ask. The key is saved first, so that the
// name is not lost with a lost answer.
func (d *daemon) join(authority string, ask func(nodeapi.JoinRequest) (nodeapi.JoinResponse, error)) error {
	member := d.membership()
	csr, err := member.Identity.Request()
	if err != nil {
		return err
	}
	if err := d.changeMembership(func(*membership) {}); err != nil {
		return err
	}
	response, err := ask(nodeapi.JoinRequest{Name: member.Name, CSR: csr, Facts: d.facts})
	if err != nil {
		return fmt.Errorf("cannot join the domain: %w", err)
	}
	member.Identity.Certificate = response.Certificate
	return d.changeMembership(func(m *membership) {
		m.Authority, m.Identity = authority, member.Identity
		m.follow(response.Authority)
	})
}

// joinWith joins through the API, and waits for the domain to be there.
func (d *daemon) joinWith(ctx context.Context, joinToken token.Token) error {
	joining := client.WithToken(d.firstAddresses(), joinToken)
	return d.join(joinToken.Authority, func(request nodeapi.JoinRequest) (nodeapi.JoinResponse, error) {
		for {
			response, err := nodeclient.Join(ctx, joining, request)
			if !client.WorthRepeating(err) {
				return response, err
			}
			d.log.Warn("waiting for the domain", "error", err)
			wait.For(ctx, time.Second)
		}
	})
}

func (d *daemon) runJoined(ctx context.Context) error {
	joinToken, err := token.ReadFile(d.TokenFile)
	switch member := d.membership(); {
	// The token is needed once, and may well have been removed since.
	case member.joined() && errors.Is(err, fs.ErrNotExist):
	case d.TokenFile == "":
		return errors.New("--join needs --token-file, with a copy of join.token from the founding agent's data directory")
	case err != nil:
		return fmt.Errorf("--token-file: %w", err)
	case member.belongsTo(joinToken.Authority):
		d.rejoin = func() error { return d.joinWith(ctx, joinToken) }
	default:
		if err := d.joinWith(ctx, joinToken); err != nil && ctx.Err() == nil {
			return err
		}
	}
	if !d.membership().joined() { // it was stopped while it waited
		return nil
	}
	d.gate.Relay(ctx, d.endpoints.DialTCP)
	return d.runNode(ctx)
}

// rejoinIfForgotten uses the join token once, at the start. The components do not wait for it.
func (d *daemon) rejoinIfForgotten(ctx context.Context, domain *client.Client) {
	_, err := nodeclient.Assignments(ctx, domain, "")
	for ; errors.Is(err, client.ErrUnreachable); _, err = nodeclient.Assignments(ctx, domain, "") {
		wait.For(ctx, time.Second)
	}
	if !api.HasCode(err, api.CodeUnauthenticated) {
		return
	}
	if err := cmp.Or(d.rejoin(), d.present(domain)); err != nil && ctx.Err() == nil {
		d.log.Error("cannot join the domain again", "error", err)
	}
}
