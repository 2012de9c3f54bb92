package health

import (
	"context"
	"errors"
	"time"

	"terraform-provider-rh/agent/internal/node/supervise"
	"terraform-provider-rh/agent/internal/process"
	"terraform-provider-rh/internal/api"
)

// killWait is how long a command is given to end after SIGKILL. One that waits for a dead
// disk cannot end at all, and must hold up neither the verdict nor a stop.
const killWait = 100 * time.Millisecond

func (c *Checker) runCommand(ctx context.Context, r supervise.Record) (string, error) {
	ctx, cancel := withTimeout(ctx, r)
	defer cancel()
	if c.commandEnded != nil {
		select {
		case <-c.commandEnded:
		case <-ctx.Done():
			return "", errors.New("the command of an earlier check cannot be killed")
		}
	}
	spec := c.driver.Environment(r)
	spec.Command = api.ExpandCommand(r.Policy.Health.Command, spec.Env)
	var output string
	var err error
	ended := make(chan struct{})
	c.commandEnded = ended
	go func() {
		defer close(ended)
		output, err = process.RunCheck(ctx, spec)
	}()
	select {
	case <-ended:
	case <-ctx.Done():
	}
	select {
	case <-ended:
		return output, err
	case <-time.After(killWait):
		return "", context.Cause(ctx)
	}
}
