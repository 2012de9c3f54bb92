package health

import (
	"errors"
	"fmt"

	"terraform-provider-rh/agent/internal/logkeeper"
	"terraform-provider-rh/agent/internal/node/supervise"
)

// notifications returns what the run has sent with sd_notify. The first call begins to listen.
func (c *Checker) notifications(r supervise.Record) (logkeeper.Notifications, error) {
	c.notify = &logkeeper.NotifySocket{Address: r.NotifySocket(), UID: c.account.UID}
	heard, err := c.keeper.Notifications(*c.notify)
	if err != nil {
		return heard, fmt.Errorf("the agent cannot listen on its NOTIFY_SOCKET: %w", err)
	}
	return heard, nil
}

func (c *Checker) checkNotify(r supervise.Record) (supervise.Done, error) {
	heard, err := c.notifications(r)
	done := supervise.Done{WatchdogArmed: heard.Pinged || r.Checks.WatchdogArmed}
	// A running process cannot be told that the interval has become shorter.
	period := max(r.Checks.WatchdogPeriod, r.Policy.Health.Interval)
	switch {
	case err != nil && r.Checks.Unready:
	case err != nil:
		err = nil // That is not the component's fault, and must not have it restarted.
	case heard.Triggered:
		err = errors.New("it has sent WATCHDOG=trigger")
	case r.Checks.Unready && !heard.Ready:
		err = errors.New("it has not sent READY=1")
	case !r.Checks.Unready && done.WatchdogArmed && heard.Silence > period:
		err = fmt.Errorf("it has not sent WATCHDOG=1 within %s", period)
	}
	if err != nil {
		done.Output = heard.Status
	}
	return done, err
}
