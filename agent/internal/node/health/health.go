// Package health carries out health checks. When they run, and what follows from
// them, is decided by package supervise.
package health

import (
	"context"
	"fmt"

	"terraform-provider-rh/agent/internal/logkeeper"
	"terraform-provider-rh/agent/internal/node/driver"
	"terraform-provider-rh/agent/internal/node/flow"
	"terraform-provider-rh/agent/internal/node/supervise"
	"terraform-provider-rh/agent/internal/process"
)

// Checker checks one instance. Its methods are called one at a time.
type Checker struct {
	driver  driver.Driver
	meter   *flow.Meter
	keeper  *logkeeper.Client
	account process.Account
	// commandEnded is closed once nothing is left of the latest command. It is nil before the first.
	commandEnded chan struct{}

	// These belong to the present run. ownSockets has, by port, the inode that was last found to be the component's.
	ownSockets  map[uint16]uint32
	notify      *logkeeper.NotifySocket
	flowSamples flowSamples
}

// NewChecker returns the checker of an instance, whose processes run as account.
func NewChecker(d driver.Driver, meter *flow.Meter, keeper *logkeeper.Client, account process.Account) *Checker {
	return &Checker{driver: d, meter: meter, keeper: keeper, account: account}
}

// BeginRun comes before a launch, so that no message of the process is missed, and when a process is taken over.
func (c *Checker) BeginRun(r supervise.Record) (err error) {
	if r.Policy.Health.Notify {
		_, err = c.notifications(r)
	}
	return err
}

// EndRun forgets all that is known of the run.
func (c *Checker) EndRun() {
	if c.notify != nil {
		c.keeper.CloseNotify(*c.notify)
	}
	c.notify, c.ownSockets, c.flowSamples = nil, nil, flowSamples{}
}

// Check carries out the action supervise.Check. It returns soon after ctx has ended.
func (c *Checker) Check(ctx context.Context, r supervise.Record, run driver.Run) (done supervise.Done) {
	check := r.Policy.Health
	if check.Call {
		call, cancel := withTimeout(ctx, r)
		defer cancel()
		done = c.driver.Control(call, supervise.Check, r, run)
	}
	var err error
	switch {
	// A REDHAWK component that is stopped does no work, so it need only answer.
	case done.Outcome != supervise.OK || done.StoppedOutside || r.Idle():
	case check.TCP():
		err = c.checkPorts(r, run.Process())
	case check.URL != "":
		err = c.checkURL(ctx, r)
	case check.Command != nil:
		done.Output, err = c.runCommand(ctx, r)
	case check.Flow != nil:
		err = c.checkFlow(ctx, r, run.Process())
	case check.Notify:
		done, err = c.checkNotify(r)
	}
	if err != nil {
		done.Outcome, done.Cause = supervise.Error, err.Error()
	}
	return done
}

func withTimeout(ctx context.Context, r supervise.Record) (context.Context, context.CancelFunc) {
	timeout := r.Policy.Health.Timeout
	return context.WithTimeoutCause(ctx, timeout, fmt.Errorf("the check took more than %s", timeout))
}
