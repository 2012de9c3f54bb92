package daemon

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"terraform-provider-rh/agent/internal/domain"
	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/client"
	"terraform-provider-rh/internal/token"
)

// join obtains a certificate through ask. The key is saved first, so that the
// name is not lost with a lost answer.
func (d *daemon) join(authority string, ask func(api.JoinRequest) (api.JoinResponse, error)) error {
	request, err := d.joinRequest()
	if err != nil {
		return err
	}
	if err := d.member.save(d.DataDir); err != nil {
		return err
	}
	response, err := ask(request)
	if err != nil {
		return fmt.Errorf("cannot join the domain: %w", err)
	}
	d.member.Authority, d.member.Identity.Certificate, d.member.Address = authority, response.Certificate, d.facts.Address
	return d.member.save(d.DataDir)
}

func (d *daemon) joinRequest() (api.JoinRequest, error) {
	csr, err := d.member.Identity.Request()
	return api.JoinRequest{Name: d.member.Name, CSR: csr, Facts: d.facts}, err
}

func (d *daemon) joinOwn(dom *domain.Domain) error {
	return d.join(dom.Credentials().Authority.Fingerprint(), dom.Join)
}

func (d *daemon) joinRemote(ctx context.Context) error {
	joinToken, err := token.ReadFile(d.TokenFile)
	switch {
	// The token is needed once, and may well have been removed since.
	case d.member.joined() && errors.Is(err, fs.ErrNotExist):
		return d.resume()
	case d.TokenFile == "":
		return errors.New("--join needs --token-file, with a copy of join.token from the founding agent's data directory")
	case err != nil:
		return fmt.Errorf("--token-file: %w", err)
	}

	joining := client.WithToken(d.member.Domain, joinToken)
	ask := func(request api.JoinRequest) (api.JoinResponse, error) {
		for {
			response, err := joining.Join(ctx, request)
			if !errors.Is(err, client.ErrUnreachable) {
				return response, err
			}
			d.log.Warn("waiting for the domain", "error", err)
		}
	}
	if !d.member.joined() || d.member.Authority != joinToken.Authority {
		if err := d.join(joinToken.Authority, ask); ctx.Err() == nil {
			return err
		}
		return nil
	}

	// The domain may have forgotten this agent, but its components cannot wait to hear.
	request, err := d.joinRequest()
	if err != nil {
		return err
	}
	d.tasks.Go(func() error {
		if _, err := ask(request); err != nil && ctx.Err() == nil {
			d.log.Error("cannot join the domain again", "error", err)
		}
		return nil
	})
	return d.resume()
}

func (d *daemon) resume() error {
	d.member.Address = d.facts.Address
	return d.member.save(d.DataDir)
}
