package sca

import (
	"context"
	"time"

	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/agent/internal/node/supervise"
	"terraform-provider-rh/internal/api"
)

// forwardTimeout is shorter than the domain waits for the answer, so that the user hears why a call failed.
const forwardTimeout = 8 * time.Second

// Forward makes a user's call to a component or to one of its ports.
func (d *Driver) Forward(ctx context.Context, r supervise.Record, call api.Call) (reply api.CallReply, err error) {
	err = within(ctx, forwardTimeout, func(ctx context.Context) error {
		target, err := port(ctx, model.Plug{Reference: r.Status.IOR, Port: call.Port})
		if err == nil {
			reply, err = target.Forward(ctx, call.Operation, call.Arguments)
		}
		return err
	})
	return reply, err
}
