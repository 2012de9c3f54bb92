package node

import (
	"context"
	"errors"

	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/agent/internal/nodeclient"
	"terraform-provider-rh/internal/client"
)

// answerWithStream serves the stream that a query asks for, or tells the user why it cannot.
func (n *Node) answerWithStream(ctx context.Context, q nodeapi.Query) {
	ctx, closeStream := context.WithCancel(ctx)
	defer closeStream()
	err := n.serveStream(ctx, *q.Stream, func() (*client.Stream, error) { return nodeclient.JoinStream(ctx, n.Domain, q.ID) })
	if err != nil {
		// The domain ignores this if the stream had been accepted.
		_ = n.line.Answer(ctx, q.ID, nodeapi.Answer{Failure: err.Error()})
	}
}

// serveStream calls accept once it knows that it can serve the request, and returns when the
// stream has ended. A Read of the stream fails when the user has gone.
func (n *Node) serveStream(ctx context.Context, request nodeapi.Stream, accept func() (*client.Stream, error)) error {
	switch {
	case request.Tap != nil:
		return n.tap(ctx, *request.Tap, accept)
	default:
		return errors.New("the agent on " + n.Name + " is too old for this; upgrade it")
	}
}
