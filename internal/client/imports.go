package client

import (
	"context"
	"net/http"
	"strconv"

	"terraform-provider-rh/internal/api"
)

// Find describes the processes that an import id names.
func (c *Client) Find(ctx context.Context, request api.FindRequest) (api.Found, error) {
	return Call[api.Found](ctx, c, http.MethodPost, "/v1/imports", request)
}

// Discover lists the domain's resources, and with search what could be taken over.
func (c *Client) Discover(ctx context.Context, search bool) (api.Discovery, error) {
	return Call[api.Discovery](ctx, c, http.MethodGet, "/v1/imports?search="+strconv.FormatBool(search), nil)
}
