package state

import (
	"terraform-provider-rh/agent/internal/pki"
	"terraform-provider-rh/internal/token"
)

// Where the store has the Credentials.
const (
	CredentialsTable = "credentials"
	CredentialsKey   = "domain"
)

// SecretsTable is where the store has the rh_secrets.
const SecretsTable = "secrets"

// Credentials are the domain's secrets.
type Credentials struct {
	Authority pki.Authority         `json:"authority"`
	Tokens    map[token.Role]string `json:"tokens"`
	// RevisionKey keys the revision hashes. They appear in plans, and a plain
	// hash would let a reader guess a password in env.
	RevisionKey string `json:"revision_key"`
}

// Token returns the token of a role.
func (c Credentials) Token(role token.Role) token.Token {
	return token.Token{Role: role, Authority: c.Authority.Fingerprint(), Secret: c.Tokens[role]}
}

// RevisionKey returns the key of the revision hashes.
func (db *DB) RevisionKey() string { return db.Credentials.Rows[CredentialsKey].RevisionKey }
