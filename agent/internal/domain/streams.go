package domain

import (
	"context"

	"terraform-provider-rh/agent/internal/domain/relay"
	"terraform-provider-rh/agent/internal/nodeapi"
)

// Stream joins a user to a node until either has gone. It fails only if the stream could not be opened.
func (d *Domain) Stream(ctx context.Context, node string, request nodeapi.Stream, user relay.End) error {
	return d.relay.Stream(ctx, node, request, user)
}

// JoinStream takes a node's end of the stream that the query with that id asked for.
func (d *Domain) JoinStream(ctx context.Context, node, id string, end relay.End) error {
	return d.relay.JoinStream(ctx, node, id, end)
}
