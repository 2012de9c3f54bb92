package state

import (
	"slices"
	"time"

	"terraform-provider-rh/agent/internal/pki"
	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/token"
)

// Where the store has the Credentials, and the other tokens by their hashes.
const (
	CredentialsTable = "credentials"
	CredentialsKey   = "domain"
	TokensTable      = "tokens"
)

// SecretsTable is where the store has the rh_secrets.
const SecretsTable = "secrets"

// Credentials are the domain's secrets.
type Credentials struct {
	Authority pki.Authority `json:"authority"`
	// Tokens has the secrets of the built-in tokens.
	Tokens map[token.Role]string `json:"tokens"`
	// RevisionKey keys the revision hashes. They appear in plans, and a plain
	// hash would let a reader guess a password in env.
	RevisionKey string `json:"revision_key"`
	// Formers are the CAs that have been replaced, the oldest first.
	Formers []FormerAuthority `json:"former_authorities,omitempty"`
	// Revoked has the hashes of the tokens that were last revoked or rotated. Each agent that
	// holds the domain keeps a copy outside the store, where a restore does not undo it.
	Revoked []string `json:"revoked,omitempty"`
}

// FormerAuthority is a CA that has been replaced. Its key is gone.
type FormerAuthority struct {
	pki.Presence
	// Until is the end of its grace period. Ended is set once that has been seen to pass,
	// so that a clock which is set back does not bring it back.
	Until time.Time `json:"until"`
	Ended bool      `json:"ended,omitempty"`
}

// InGrace reports whether the CA's tokens and certificates still work.
func (f FormerAuthority) InGrace(now time.Time) bool { return !f.Ended && now.Before(f.Until) }

// Token returns the built-in token of a role.
func (c Credentials) Token(role token.Role) token.Token {
	return token.Token{Role: role, Authority: c.Authority.Fingerprint(), Secret: c.Tokens[role]}
}

// BuiltIn describes the built-in token of a role.
func (c Credentials) BuiltIn(role token.Role) api.Token {
	return api.Token{Name: string(role), Scope: api.Scope{Role: role}, BuiltIn: true, Authority: c.Authority.Fingerprint()}
}

// Fingerprints lists those of the domain's CA and of all that it had before.
func (c Credentials) Fingerprints() []string {
	fingerprints := []string{c.Authority.Fingerprint()}
	for _, former := range c.Formers {
		fingerprints = append(fingerprints, former.Fingerprint())
	}
	return fingerprints
}

// Trusts reports whether the CA with that fingerprint is the domain's, or is in its grace period.
func (c Credentials) Trusts(fingerprint string, now time.Time) bool {
	return fingerprint == c.Authority.Fingerprint() ||
		slices.ContainsFunc(c.Formers, func(f FormerAuthority) bool { return f.Fingerprint() == fingerprint && f.InGrace(now) })
}

// RevisionKey returns the key of the revision hashes.
func (db *DB) RevisionKey() string { return db.Credentials.Rows[CredentialsKey].RevisionKey }
