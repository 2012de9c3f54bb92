package domain

import (
	"crypto/rand"
	"maps"
	"slices"

	"terraform-provider-rh/agent/internal/pki"
	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/token"
)

// Where the store has the Credentials.
const (
	CredentialsTable = "credentials"
	CredentialsKey   = "domain"
)

// Credentials are the domain's secrets.
type Credentials struct {
	Authority pki.Authority         `json:"authority"`
	Tokens    map[token.Role]string `json:"tokens"`
	// RevisionKey keys the revision hashes. They appear in plans, and a plain
	// hash would let a reader guess a password in env.
	RevisionKey string `json:"revision_key"`
}

// Credentials returns those that have been stored. It takes no lock.
func (d *Domain) Credentials() Credentials { return *d.published.Load() }

// Token returns the token of a role.
func (c Credentials) Token(role token.Role) token.Token {
	return token.Token{Role: role, Authority: c.Authority.Fingerprint(), Secret: c.Tokens[role]}
}

// found draws the secrets, unless the store has them.
func (d *Domain) found() (err error) {
	if d.credentials.rows[CredentialsKey] == nil {
		c := &Credentials{Tokens: map[token.Role]string{}, RevisionKey: rand.Text()}
		if c.Authority, err = pki.NewAuthority(); err != nil {
			return err
		}
		for _, role := range token.Roles {
			c.Tokens[role] = rand.Text()
		}
		d.credentials.put(CredentialsKey, c)
	}
	return d.publishCredentials()
}

func (d *Domain) publishCredentials() error {
	if err := d.commit(); err != nil {
		return err
	}
	d.published.Store(d.credentials.rows[CredentialsKey])
	d.config.Publish(d.Credentials())
	return nil
}

// Rotate gives a role a new secret, and the old one stops working. The caller draws
// it, so that it is not lost with a lost answer.
func (d *Domain) Rotate(role token.Role, secret string) error {
	if !slices.Contains(token.Roles, role) || !token.ValidSecret(secret) {
		return api.Errorf(api.CodeInvalid, "a rotation needs one of the roles %q, and a secret of at least 26 letters and digits", token.Roles)
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if err := d.refuseUnderAlarm(); err != nil {
		return err
	}
	c := d.Credentials()
	if stored := d.credentials.rows[CredentialsKey]; stored != nil {
		c = *stored
	}
	c.Tokens = maps.Clone(c.Tokens)
	c.Tokens[role] = secret
	d.credentials.put(CredentialsKey, &c)
	d.emit(api.Event{Kind: api.EventTrust, Message: "the " + string(role) + " token was rotated"})
	return d.publishCredentials()
}
