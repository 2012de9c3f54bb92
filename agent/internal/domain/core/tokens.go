package core

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/token"
)

// Tokens lists all that are on record, the built-in ones first.
func (c *Core) Tokens() []api.Token {
	var builtIn, others []api.Token
	for _, role := range token.Roles {
		builtIn = append(builtIn, c.withState(c.Credentials().BuiltIn(role)))
	}
	for _, t := range api.Sorted(c.State.Tokens.Rows) {
		others = append(others, c.withState(*t))
	}
	slices.SortStableFunc(others, func(a, b api.Token) int { return cmp.Or(strings.Compare(a.Name, b.Name), a.Created.Compare(b.Created)) })
	return append(builtIn, others...)
}

func (c *Core) withState(t api.Token) api.Token {
	t.State = t.StateAt(c.State.Now)
	return t
}

// activeTokens returns, in order, the hashes of the stored tokens that are in force and that match.
func (c *Core) activeTokens(match func(*api.Token) bool) (hashes []string) {
	for hash, t := range api.Sorted(c.State.Tokens.Rows) {
		if t.StateAt(c.State.Now) == api.TokenActive && match(t) {
			hashes = append(hashes, hash)
		}
	}
	return hashes
}

func anyToken(*api.Token) bool { return true }

// CreateToken makes a token of a valid request. A second request with the same name and secret does nothing.
// A token of a former CA does not hold its name, so that its successor can have the same one.
func (c *Core) CreateToken(name string, request api.TokenRequest) (api.Token, error) {
	made := token.Token{Role: request.Role, Authority: c.Credentials().Authority.Fingerprint(), Secret: request.Secret}
	earlier := c.State.Tokens.Rows[made.Hash()]
	switch {
	case earlier != nil && earlier.Name == name && earlier.Scope == request.Scope && earlier.Revoked.IsZero():
		return c.withState(*earlier), nil
	case c.hasBeenUsed(made):
		return api.Token{}, errSecretUsed()
	case len(c.activeTokens(func(t *api.Token) bool { return t.Name == name && !t.FormerCA })) > 0:
		return api.Token{}, api.Errorf(api.CodeExists, "a token named %[1]s exists already. Choose another name, or first run: rh-agent token revoke %[1]s", name)
	case len(c.activeTokens(func(t *api.Token) bool { return !t.FormerCA })) >= api.MaxTokens:
		return api.Token{}, api.Errorf(api.CodeTooLarge, "the domain has %d named tokens, which is the limit; revoke some first", api.MaxTokens)
	}
	if err := c.refuseUnderAlarm(); err != nil {
		return api.Token{}, err
	}
	t := &api.Token{Name: name, Scope: request.Scope, Authority: made.Authority, Created: c.State.Now.UTC(), CreatedBy: c.State.Actor}
	if request.TTL > 0 {
		t.Expires = t.Created.Add(request.TTL)
	}
	c.dropOldestEndedTokens()
	c.State.Tokens.Put(made.Hash(), t)
	c.emitTrust("the token %s was created, with %s", name, describeScope(*t))
	return c.withState(*t), nil
}

func (c *Core) hasBeenUsed(t token.Token) bool {
	return c.State.Tokens.Rows[t.Hash()] != nil || t == c.Credentials().Token(t.Role) || slices.Contains(c.Credentials().Revoked, t.Hash())
}

func errSecretUsed() error {
	return api.Errorf(api.CodeInvalid, "that secret has been used before; draw a new one")
}

func describeScope(t api.Token) string {
	text := "the role " + string(t.Role)
	if t.Prefix != "" {
		text += fmt.Sprintf(" and the prefix %q", t.Prefix)
	}
	if t.Node != "" {
		text += " for the node " + t.Node
	}
	if !t.Expires.IsZero() {
		text += ", until " + t.Expires.Format(time.RFC3339)
	}
	return text
}

// dropOldestEndedTokens bounds the record of the tokens that have expired or been revoked.
func (c *Core) dropOldestEndedTokens() {
	rows := c.State.Tokens.Rows
	ended := slices.DeleteFunc(slices.Sorted(maps.Keys(rows)), func(hash string) bool { return rows[hash].StateAt(c.State.Now) == api.TokenActive })
	slices.SortStableFunc(ended, func(a, b string) int { return rows[a].Created.Compare(rows[b].Created) })
	for _, hash := range ended[:max(0, len(ended)-api.MaxTokens)] {
		c.State.Tokens.Delete(hash)
	}
}

// RevokeToken ends the named token. To do so again, or after its expiry, does nothing.
func (c *Core) RevokeToken(name string) error {
	switch {
	case slices.Contains(token.Roles, token.Role(name)):
		return api.Errorf(api.CodeInvalid, "%[1]s is a built-in token, which can only be replaced. Run: rh-agent rotate %[1]s", name)
	case !slices.ContainsFunc(c.Tokens(), func(t api.Token) bool { return t.Name == name }):
		return api.Errorf(api.CodeInvalid, "the domain has no token named %.80q; rh-agent token list shows those that it has", name)
	}
	hashes := c.activeTokens(func(t *api.Token) bool { return t.Name == name })
	if len(hashes) == 0 {
		return nil
	}
	if err := c.refuseUnderAlarm(); err != nil {
		return err
	}
	c.revoke(hashes...)
	c.emitTrust("the token %s was revoked", name)
	return nil
}

func (c *Core) revoke(hashes ...string) {
	for _, hash := range hashes {
		if c.State.Tokens.Rows[hash] != nil {
			c.State.Tokens.Change(hash, func(t *api.Token) { t.Revoked, t.RevokedBy = c.State.Now.UTC(), c.State.Actor })
		}
	}
	c.noteRevoked(hashes)
}

// maxRevoked has room for all the tokens that can end with a CA, and keeps the credentials small
// enough for a holder to read them from etcd in one piece.
const maxRevoked = api.MaxTokens + 500

// noteRevoked has the holders remember tokens that no restore may bring back.
func (c *Core) noteRevoked(hashes []string) {
	c.State.Credentials.Change(state.CredentialsKey, func(next *state.Credentials) {
		all := slices.Concat(next.Revoked, hashes)
		next.Revoked = all[max(0, len(all)-maxRevoked):]
	})
}

// Rotate gives the built-in token of a role a new secret. That of a former CA ends with it.
func (c *Core) Rotate(role token.Role, secret string) (api.Token, error) {
	next := c.Credentials().Token(role)
	repeated := next.Secret == secret
	next.Secret = secret
	if !repeated {
		if c.hasBeenUsed(next) {
			return api.Token{}, errSecretUsed()
		}
		if err := c.refuseUnderAlarm(); err != nil {
			return api.Token{}, err
		}
		c.replaceSecret(role, secret)
		c.emitTrust("the %s token was rotated", role)
	}
	return c.withState(c.Credentials().BuiltIn(role)), nil
}

func (c *Core) replaceSecret(role token.Role, secret string) {
	c.revoke(append(c.activeTokens(func(t *api.Token) bool { return t.Name == string(role) }), c.Credentials().Token(role).Hash())...)
	c.State.Credentials.Change(state.CredentialsKey, func(next *state.Credentials) {
		next.Tokens = maps.Clone(next.Tokens)
		next.Tokens[role] = secret
	})
}

// RevokeAgain ends the tokens that are known to have been revoked, and that older records have brought
// back. A built-in one gets the secret that spare has for its role.
func (c *Core) RevokeAgain(revoked []string, spare map[token.Role]string) {
	const why = "as the records had been put back to before"
	for _, hash := range c.activeTokens(anyToken) {
		if slices.Contains(revoked, hash) {
			c.revoke(hash)
			c.emitTrust("the token %s was revoked again, %s its revocation", c.State.Tokens.Rows[hash].Name, why)
		}
	}
	for _, role := range token.Roles {
		if slices.Contains(revoked, c.Credentials().Token(role).Hash()) {
			c.replaceSecret(role, spare[role])
			c.emitTrust("the %s token was rotated again, %s its rotation", role, why)
		}
	}
}

func (c *Core) emitTrust(format string, args ...any) {
	c.State.EmitChange(api.Event{Kind: api.EventTrust, Message: fmt.Sprintf(format, args...)})
}
