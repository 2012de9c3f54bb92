package client

import (
	"context"
	"io"
	"net/http"
	"net/url"
	"strconv"
)

// Forget frees the name of an agent, and locks it out.
func (c *Client) Forget(ctx context.Context, name string, force bool) error {
	_, err := Call[struct{}](ctx, c, http.MethodDelete, "/v1/agents/"+url.PathEscape(name)+"?force="+strconv.FormatBool(force), nil)
	return err
}

// Backup returns all that the domain holds, secrets included.
func (c *Client) Backup(ctx context.Context) (io.ReadCloser, error) {
	return c.stream(ctx, http.MethodGet, "/v1/backup", nil)
}
