package client

import (
	"context"
	"net/http"

	"terraform-provider-rh/internal/api"
)

// Channels lists the domain's event channels.
func (c *Client) Channels(ctx context.Context) ([]api.Channel, error) {
	return Call[[]api.Channel](ctx, c, http.MethodGet, "/v1/channels", nil)
}

// SendEvents publishes a batch of events, and sets the subscriptions of its session.
func (c *Client) SendEvents(ctx context.Context, batch api.ChannelBatch) (api.ChannelReceipt, error) {
	return Call[api.ChannelReceipt](ctx, c, http.MethodPost, "/v1/channels/send", batch)
}

// ReceiveEvents waits some time for the events to which a session subscribes.
func (c *Client) ReceiveEvents(ctx context.Context, poll api.ChannelPoll) (api.ChannelDelivery, error) {
	return Call[api.ChannelDelivery](ctx, c, http.MethodPost, "/v1/channels/receive", poll)
}
