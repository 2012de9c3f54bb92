package client

import (
	"context"
	"net/http"

	"terraform-provider-rh/internal/api"
)

// Authority returns the domain's CA, over a connection that the token has verified.
func (c *Client) Authority(ctx context.Context) (api.Authority, error) {
	return Call[api.Authority](ctx, c, http.MethodGet, "/v1/ca", nil)
}
