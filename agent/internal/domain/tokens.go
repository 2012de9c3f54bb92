package domain

import (
	"context"
	"crypto/tls"
	"encoding/pem"
	"slices"
	"time"

	"terraform-provider-rh/agent/internal/domain/auth"
	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/client"
	"terraform-provider-rh/internal/token"
)

// Credentials returns those that have been stored. It takes no lock.
func (d *Domain) Credentials() Credentials { return d.keyring.Credentials() }

// ServerTLS returns the domain's side of TLS.
func (d *Domain) ServerTLS() *tls.Config { return d.keyring.ServerTLS() }

// Admit checks a token, and returns the context for its request; see auth.Keyring.Admit. It takes no lock.
func (d *Domain) Admit(ctx context.Context, text string) (context.Context, error) {
	return d.keyring.Admit(ctx, text)
}

// act makes a change in the name of the request's caller, unless its token has ended while it waited.
func (d *Domain) act(ctx context.Context, change func() error) error {
	caller := auth.CallerOf(ctx)
	if err := caller.Ended(); err != nil {
		return err
	}
	return d.core.As(caller.Name, change)
}

// changeCredentials makes a change to the credentials or the tokens, and puts it in force once it is stored.
func (d *Domain) changeCredentials(ctx context.Context, change func() error) error {
	d.changingCredentials.Lock()
	defer d.changingCredentials.Unlock()
	d.lock()
	defer d.unlock()
	if err := d.act(ctx, change); err != nil {
		return err
	}
	return d.publishCredentials()
}

func (d *Domain) publishCredentials() error {
	if err := d.commit(); err != nil {
		return err
	}
	if err := d.keyring.Set(*d.core.Credentials(), d.core.State.Tokens.Rows); err != nil {
		return err
	}
	d.config.Publish(d.Credentials())
	return nil
}

// Tokens lists all that are on record.
func (d *Domain) Tokens() ([]api.Token, error) {
	d.lock()
	defer d.unlock()
	return committed(d, d.core.Tokens(), nil)
}

// CreateToken makes a named token, of which the domain keeps only a hash.
func (d *Domain) CreateToken(ctx context.Context, name string, request api.TokenRequest) (created api.Token, err error) {
	if err := request.Validate(name); err != nil {
		return created, err
	}
	err = d.changeCredentials(ctx, func() (err error) {
		created, err = d.core.CreateToken(name, request)
		return err
	})
	return created, err
}

// RevokeToken ends a named token, and the requests that wait with it.
func (d *Domain) RevokeToken(ctx context.Context, name string) error {
	return d.changeCredentials(ctx, func() error { return d.core.RevokeToken(name) })
}

// Rotate gives a built-in token a new secret, and the old one stops working. The caller draws
// it, so that it is not lost with a lost answer.
func (d *Domain) Rotate(ctx context.Context, role token.Role, secret string) (rotated api.Token, err error) {
	if !slices.Contains(token.Roles, role) {
		return rotated, api.Errorf(api.CodeInvalid, "%.80q is not one of the built-in tokens %q", role, token.Roles)
	}
	if err := api.CheckSecret(secret); err != nil {
		return rotated, err
	}
	err = d.changeCredentials(ctx, func() (err error) {
		rotated, err = d.core.Rotate(role, secret)
		return err
	})
	return rotated, err
}

// Authority describes the domain's CA, and how far a replacement of it has come.
func (d *Domain) Authority() api.Authority {
	credentials := d.Credentials()
	described := api.Authority{
		Certificate: asPEM(credentials.Authority.Certificate), ServerName: client.DomainName, Fingerprint: credentials.Authority.Fingerprint(),
	}
	for _, former := range credentials.Formers {
		if former.InGrace(time.Now()) {
			described.Certificate, described.FormerUntil = described.Certificate+asPEM(former.CA), former.Until
		}
	}
	d.lock()
	defer d.unlock()
	described.NodesOnFormerCA = d.core.NodesOnFormerCA()
	return described
}

func asPEM(certificate []byte) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}))
}

// ReplaceAuthority founds a new CA, and has the nodes fetch certificates from it.
func (d *Domain) ReplaceAuthority(ctx context.Context, rotation api.CARotation) error {
	if rotation.Grace < 0 || rotation.Grace > api.MaxTokenLife {
		return api.Errorf(api.CodeInvalid, "the grace period cannot be %s: use from zero to ten years", rotation.Grace)
	}
	if err := api.CheckSecret(rotation.Secret); err != nil {
		return err
	}
	fresh, err := auth.NewCredentials()
	if err != nil {
		return err
	}
	fresh.Tokens[token.Operator] = rotation.Secret
	err = d.changeCredentials(ctx, func() error {
		former, err := d.core.Credentials().Authority.NewPresence()
		if err != nil {
			return err
		}
		return d.core.ReplaceAuthority(fresh, former, rotation.Grace)
	})
	if err != nil {
		return err
	}
	d.lock()
	defer d.unlock()
	for _, p := range d.polls {
		p.wake() // The answer asks the node to renew its certificate.
	}
	return nil
}

// RetireFormers ends the grace period of every former CA.
func (d *Domain) RetireFormers(ctx context.Context) error {
	return d.changeCredentials(ctx, d.core.RetireFormers)
}

// recordEndOfGrace tells of the end of a grace period, and makes it final.
func (d *Domain) recordEndOfGrace(ctx context.Context) error {
	d.lock()
	due := d.core.GraceHasPassed() && d.core.Healthy()
	d.unlock()
	if !due {
		return nil
	}
	return d.changeCredentials(ctx, func() error {
		if !d.core.GraceHasPassed() { // The CA has been replaced again meanwhile.
			return nil
		}
		return d.core.RetireFormers()
	})
}
