package client

import (
	"cmp"
	"context"
	"crypto/rand"
	"net/http"
	"net/url"
	"time"

	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/token"
)

// Authority returns the domain's CA, over a connection that the token has verified.
func (c *Client) Authority(ctx context.Context) (api.Authority, error) {
	return Call[api.Authority](ctx, c, http.MethodGet, "/v1/ca", nil)
}

// ReplaceAuthority has the domain found a new CA, and returns that with the new operator token.
func (c *Client) ReplaceAuthority(ctx context.Context, grace time.Duration) (api.Authority, token.Token, error) {
	secret := rand.Text()
	authority, err := Call[api.Authority](ctx, c, http.MethodPut, "/v1/ca", api.CARotation{Grace: grace, Secret: secret})
	return authority, token.Token{Role: token.Operator, Authority: authority.Fingerprint, Secret: secret}, err
}

// RetireFormers ends the grace period of every former CA.
func (c *Client) RetireFormers(ctx context.Context) (api.Authority, error) {
	return Call[api.Authority](ctx, c, http.MethodDelete, "/v1/ca/former", nil)
}

// Tokens lists all that the domain has on record.
func (c *Client) Tokens(ctx context.Context) ([]api.Token, error) {
	return Call[[]api.Token](ctx, c, http.MethodGet, "/v1/tokens", nil)
}

// CreateToken makes a named token that lasts for ttl, or with zero for good.
func (c *Client) CreateToken(ctx context.Context, name string, scope api.Scope, ttl time.Duration) (api.Token, token.Token, error) {
	request := api.TokenRequest{Scope: scope, TTL: ttl, Secret: rand.Text()}
	if err := request.Validate(name); err != nil {
		return api.Token{}, token.Token{}, err
	}
	created, err := Call[api.Token](ctx, c, http.MethodPut, "/v1/named-tokens/"+name, request)
	return created, token.Token{Role: scope.Role, Authority: created.Authority, Secret: request.Secret}, err
}

// RevokeToken ends a named token.
func (c *Client) RevokeToken(ctx context.Context, name string) error {
	if name == "" {
		return api.Errorf(api.CodeInvalid, "the name of the token is empty")
	}
	_, err := Call[struct{}](ctx, c, http.MethodDelete, "/v1/named-tokens/"+url.PathEscape(name), nil)
	return err
}

// Rotate replaces the built-in token of a role, and returns the new one.
func (c *Client) Rotate(ctx context.Context, role token.Role) (token.Token, error) {
	secret := rand.Text()
	rotated, err := Call[api.Token](ctx, c, http.MethodPut, "/v1/tokens/"+url.PathEscape(string(role)), api.Rotation{Secret: secret})
	next := token.Token{Role: role, Authority: cmp.Or(rotated.Authority, c.authority), Secret: secret}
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
