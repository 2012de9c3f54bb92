package domain

import (
	"crypto/rand"
	"encoding/json"

	"terraform-provider-rh/agent/internal/pki"
	"terraform-provider-rh/agent/internal/store"
	"terraform-provider-rh/internal/token"
)

// Credentials are the secrets drawn when the domain was founded.
type Credentials struct {
	Authority pki.Authority         `json:"authority"`
	Tokens    map[token.Role]string `json:"tokens"`
	// RevisionKey keys the revision hashes. They appear in plans, and a plain
	// hash would let a reader guess a password in env.
	RevisionKey string `json:"revision_key"`
}

// Credentials returns the domain's secrets.
func (d *Domain) Credentials() Credentials { return d.credentials }

// Token returns the token of a role.
func (c Credentials) Token(role token.Role) token.Token {
	return token.Token{Role: role, Authority: c.Authority.Fingerprint(), Secret: c.Tokens[role]}
}

func loadCredentials(st *store.Store) (Credentials, error) {
	const tableName = "credentials"
	var c Credentials
	err := st.Each(tableName, func(_ string, value []byte) error { return json.Unmarshal(value, &c) })
	if err != nil || c.Tokens != nil {
		return c, err
	}

	c = Credentials{Tokens: map[token.Role]string{}, RevisionKey: rand.Text()}
	if c.Authority, err = pki.NewAuthority(); err != nil {
		return c, err
	}
	for _, role := range token.Roles {
		c.Tokens[role] = rand.Text()
	}
	value, err := json.Marshal(c)
	if err != nil {
		return c, err
	}
	return c, st.Commit([]store.Write{{Table: tableName, Key: "domain", Value: value}})
}
