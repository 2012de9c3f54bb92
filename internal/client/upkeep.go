package client

import (
	"context"
	"crypto/rand"
	"io"
	"net/http"
	"net/url"
	"strconv"

	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/token"
)

// Forget frees the name of an agent, and locks it out.
func (c *Client) Forget(ctx context.Context, name string, force bool) error {
	_, err := Call[struct{}](ctx, c, http.MethodDelete, "/v1/agents/"+url.PathEscape(name)+"?force="+strconv.FormatBool(force), nil)
	return err
}

// Rotate replaces the token of a role, and returns the new one.
func (c *Client) Rotate(ctx context.Context, role token.Role) (token.Token, error) {
	next := token.Token{Role: role, Authority: c.authority, Secret: rand.Text()}
	_, err := Call[struct{}](ctx, c, http.MethodPut, "/v1/tokens/"+url.PathEscape(string(role)), api.Rotation{Secret: next.Secret})
	// If the answer was lost, the second try came with a token that the first had withdrawn.
	if api.HasCode(err, api.CodeUnauthenticated) && role == token.Operator {
		renewed := *c
		renewed.bearer = next.Text()
		if _, statusErr := renewed.Status(ctx); statusErr == nil {
			err = nil
		}
	}
	return next, err
}

// Backup returns all that the domain holds, secrets included.
func (c *Client) Backup(ctx context.Context) (io.ReadCloser, error) {
	return c.stream(ctx, http.MethodGet, "/v1/backup", nil)
}
