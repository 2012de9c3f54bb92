package auth

import (
	"context"
	"strings"

	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/token"
)

// Caller is the token that a request came with. The zero Caller stands for a request
// without one: that of a node, or of the agent that holds the domain.
type Caller struct {
	Name string
	api.Scope
	recheck func() error
}

type callerKey struct{}

// CallerOf returns the caller that Admit has put into a context.
func CallerOf(ctx context.Context) Caller {
	c, _ := ctx.Value(callerKey{}).(Caller)
	return c
}

// Ended returns the refusal of a token that has been revoked or has expired since its request began.
func (c Caller) Ended() error {
	if c.recheck == nil {
		return nil
	}
	return c.recheck()
}

// Owns reports whether a name is within the caller's prefix. Without a prefix, all are.
func (c Caller) Owns(name string) bool { return strings.HasPrefix(name, c.Prefix) }

// Private maps an id that the caller has chosen, of a run or an operation, to one that only tokens
// with the same prefix reach. An id that is not valid is left for the domain to refuse.
func (c Caller) Private(id string) string {
	if c.Prefix == "" || !api.ValidName(id) {
		return id
	}
	return token.Hash(c.Prefix + "/" + id)[:32]
}
