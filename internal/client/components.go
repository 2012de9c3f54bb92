package client

import (
	"context"
	"net/http"
	"net/url"

	"terraform-provider-rh/internal/api"
)

// CallComponent has a component's node make a CORBA call. It is sent only once, as it may carry samples.
func (c *Client) CallComponent(ctx context.Context, waveform string, call api.Call) (api.CallReply, error) {
	return Call[api.CallReply](ctx, c.withoutRetries(), http.MethodPost, "/v1/calls/"+url.PathEscape(waveform), call)
}

// Tap opens a stream of what a BulkIO output port sends.
func (c *Client) Tap(ctx context.Context, waveform string, tap api.Tap) (*Stream, error) {
	query := url.Values{"component": {tap.Component}, "port": {tap.Port}, "allocation": {tap.Allocation}, "form": {string(tap.Form)}}
	return c.OpenStream(ctx, "/v1/taps/"+url.PathEscape(waveform)+"?"+query.Encode())
}

func (c *Client) withoutRetries() *Client {
	once := *c
	once.http = newSender(c.link)
	return &once
}
