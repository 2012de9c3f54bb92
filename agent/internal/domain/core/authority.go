package core

import (
	"slices"
	"time"

	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/agent/internal/pki"
	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/token"
)

// maxFormers is how many replacements of the CA a node may miss, and still find its own way back.
const maxFormers = 16

// ReplaceAuthority switches to the CA and the built-in tokens in fresh. Of the present CA only former is kept, which has
// no key. Existing tokens and certificates work for at most grace. A second request with the same operator secret does
// nothing.
func (c *Core) ReplaceAuthority(fresh state.Credentials, former pki.Presence, grace time.Duration) error {
	old := *c.Credentials()
	if old.Tokens[token.Operator] == fresh.Tokens[token.Operator] {
		return nil
	}
	if err := c.refuseUnderAlarm(); err != nil {
		return err
	}
	until := c.State.Now.UTC().Add(grace)
	for _, role := range token.Roles {
		c.State.Tokens.Put(old.Token(role).Hash(), new(old.BuiltIn(role)))
	}
	for hash := range c.State.Tokens.Rows {
		c.State.Tokens.Change(hash, func(t *api.Token) { t.FormerCA = true })
	}
	c.State.Credentials.Change(state.CredentialsKey, func(next *state.Credentials) {
		formers := slices.Concat(old.Formers, []state.FormerAuthority{{Presence: former, Until: until}})
		next.Authority, next.Tokens, next.Formers = fresh.Authority, fresh.Tokens, formers[max(0, len(formers)-maxFormers):]
	})
	c.limitGrace(until)
	for name := range api.Sorted(c.State.Agents.Rows) {
		c.State.Agents.Change(name, func(a *state.Agent) { a.OnFormerCA = true })
	}
	c.emitTrust("the CA was replaced, and the tokens of the one before work until %s", until.Format(time.RFC3339))
	return nil
}

// RetireFormers ends the grace period of every former CA.
func (c *Core) RetireFormers() error {
	if !slices.ContainsFunc(c.Credentials().Formers, func(f state.FormerAuthority) bool { return !f.Ended }) {
		return nil
	}
	if err := c.refuseUnderAlarm(); err != nil {
		return err
	}
	c.limitGrace(c.State.Now.UTC())
	c.emitTrust("the former CA was retired, and its tokens no longer work")
	return nil
}

// GraceHasPassed reports whether RetireFormers would only record what the clock says already.
func (c *Core) GraceHasPassed() bool {
	formers := c.Credentials().Formers
	return len(formers) > 0 && !formers[len(formers)-1].Ended && !formers[len(formers)-1].InGrace(c.State.Now)
}

// limitGrace has all former CAs and their tokens end at until, or sooner.
func (c *Core) limitGrace(until time.Time) {
	c.State.Credentials.Change(state.CredentialsKey, func(next *state.Credentials) {
		next.Formers = slices.Clone(next.Formers)
		for i := range next.Formers {
			f := &next.Formers[i]
			if f.Until.After(until) {
				f.Until = until
			}
			f.Ended = !f.InGrace(c.State.Now)
		}
	})
	for _, hash := range c.activeTokens(func(t *api.Token) bool { return t.FormerCA && (t.Expires.IsZero() || t.Expires.After(until)) }) {
		c.State.Tokens.Change(hash, func(t *api.Token) { t.Expires = until })
	}
	// The tokens that end with their CA count as revoked, in case a backup brings that CA back.
	formers := c.Credentials().Formers
	last := formers[len(formers)-1]
	var ended []string
	for hash, t := range api.Sorted(c.State.Tokens.Rows) {
		if last.Ended && t.FormerCA && t.Expires.Equal(last.Until) {
			ended = append(ended, hash)
		}
	}
	c.noteRevoked(ended)
}

// NodesOnFormerCA lists the agents that have yet to use a certificate of the present CA.
func (c *Core) NodesOnFormerCA() (names []string) {
	for name, a := range api.Sorted(c.State.Agents.Rows) {
		if a.OnFormerCA {
			names = append(names, name)
		}
	}
	return names
}
