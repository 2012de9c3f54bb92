package client

import (
	"context"
	"net/http"
	"net/url"

	"terraform-provider-rh/internal/api"
)

// Join obtains a node certificate.
func (c *Client) Join(ctx context.Context, request api.JoinRequest) (api.JoinResponse, error) {
	return call[api.JoinResponse](ctx, c, http.MethodPost, "/v1/join", request)
}

// Renew obtains a certificate for this node's next key.
func (c *Client) Renew(ctx context.Context, request api.RenewRequest) (api.JoinResponse, error) {
	return call[api.JoinResponse](ctx, c, http.MethodPost, "/v1/node/certificate", request)
}

// Assignments returns this node's work, once it differs from that at cursor or
// some time has passed. Its large values are in its SharedValues.
func (c *Client) Assignments(ctx context.Context, cursor string) (api.Assignments, error) {
	return call[api.Assignments](ctx, c, http.MethodGet, "/v1/node/assignments?shared=true&cursor="+url.QueryEscape(cursor), nil)
}

// Report tells the domain what this node has.
func (c *Client) Report(ctx context.Context, report api.Report) (api.Receipt, error) {
	return call[api.Receipt](ctx, c, http.MethodPost, "/v1/node/report", report)
}

// Queries waits some time for the domain's questions to this node.
func (c *Client) Queries(ctx context.Context) ([]api.Query, error) {
	return call[[]api.Query](ctx, c, http.MethodGet, "/v1/node/queries", nil)
}

// Answer replies to a query.
func (c *Client) Answer(ctx context.Context, id string, answer api.Answer) error {
	_, err := call[struct{}](ctx, c, http.MethodPut, "/v1/node/queries/"+url.PathEscape(id), answer)
	return err
}
