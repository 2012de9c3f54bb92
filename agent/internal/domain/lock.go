package domain

import (
	"context"
	"time"
)

// firstReportWait is how long a domain that has just started holds its
// answers back for nodes that have not reported to it.
const firstReportWait = 5 * time.Second

// lock begins a step of the core, and tells it the time and which nodes have been heard.
func (d *Domain) lock() {
	d.mu.Lock()
	d.core.SetTime(time.Now())
	d.passOnHeartbeats()
}

// unlock carries out what the step has asked for.
func (d *Domain) unlock() {
	defer d.mu.Unlock()
	d.dispatch()
}

// lockWhenReady is lock for a request whose answer depends on what the nodes have.
func (d *Domain) lockWhenReady(ctx context.Context) {
	d.lock()
	if patience := time.Until(d.started.Add(firstReportWait)); patience > 0 {
		d.waitFor(ctx, patience, d.core.AllHaveReported)
	}
}

// dispatch carries out the core's effects.
func (d *Domain) dispatch() {
	effects := d.core.TakeEffects()
	for _, wakeup := range effects.Wakeups {
		if wakeup.Urgent {
			d.poll(wakeup.Node).wake()
		} else {
			d.wakeInTurn(wakeup.Node)
		}
	}
	for _, line := range effects.Log {
		d.config.Log.Log(context.Background(), line.Level, line.Message, line.Args...)
	}
	if effects.NodeReturned {
		d.broadcast()
	}
	d.healthy.Store(d.core.Healthy())
}

func (d *Domain) broadcast() {
	close(d.changed)
	d.changed = make(chan struct{})
}

// waitOn gives up the lock until event, and reports whether that came before the deadline.
func (d *Domain) waitOn(ctx context.Context, event <-chan struct{}, deadline time.Time) bool {
	if !time.Now().Before(deadline) {
		return false
	}
	d.unlock()
	defer d.lock()
	select {
	case <-event:
		return true
	case <-time.After(time.Until(deadline)):
	case <-ctx.Done():
	}
	return false
}

// waitFor gives up the lock until condition holds, or for at most patience.
func (d *Domain) waitFor(ctx context.Context, patience time.Duration, condition func() bool) {
	deadline := time.Now().Add(patience)
	for !condition() {
		if !d.waitOn(ctx, d.changed, deadline) {
			return
		}
	}
}

// turn names something that only one request may work on, even while it has given up the lock.
type turn struct{ run, waveform, component string }

// awaitTurn gives up the lock until nobody has the turn.
func (d *Domain) awaitTurn(ctx context.Context, t turn) error {
	for d.turns[t] != nil {
		if !d.waitOn(ctx, d.turns[t], time.Now().Add(longPoll)) && ctx.Err() != nil {
			return ctx.Err()
		}
	}
	return nil
}

// takeTurn must follow awaitTurn in the same step. Call end with the lock held.
func (d *Domain) takeTurn(t turn) (end func()) {
	d.turns[t] = make(chan struct{})
	return func() {
		close(d.turns[t])
		delete(d.turns, t)
	}
}
