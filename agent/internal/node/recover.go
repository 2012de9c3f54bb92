package node

import (
	"context"
	"slices"
	"time"

	"terraform-provider-rh/agent/internal/process"
	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/wait"
)

// interruptedSetUp is the end of a component that has no registrar to come back to.
const interruptedSetUp = "was being set up when its agent ended"

// bootDelays says how long each instance that ran before a reboot waits, so that
// those of a waveform come back in their start_order.
func bootDelays(records []record, boot string) map[string]time.Duration {
	rebooted := slices.DeleteFunc(slices.Clone(records), func(r record) bool { return !r.Launched && !r.EndedWithAgent || r.Boot == boot })
	orders := map[string][]int64{}
	for _, r := range rebooted {
		if i, known := slices.BinarySearch(orders[r.Waveform], r.Policy.StartOrder); !known {
			orders[r.Waveform] = slices.Insert(orders[r.Waveform], i, r.Policy.StartOrder)
		}
	}
	delays := map[string]time.Duration{}
	for _, r := range rebooted {
		delays[r.ID] = time.Duration(slices.Index(orders[r.Waveform], r.Policy.StartOrder)) * r.Policy.SettleTime
	}
	return delays
}

// withSurvivor completes the record of an instance that runs although the node's store was lost.
func (n *Node) withSurvivor(r record) record {
	if r.Status.State != api.StateFailed || r.Hosted() {
		return r
	}
	if id, _ := n.tracker.Find(r.ID); id.PID != 0 {
		r.Launched, r.Boot, r.Process, r.Cgroup = true, n.Facts.Machine, id, n.tracker.CgroupFor(r.ID)
		n.workDirs.mu.Lock()
		defer n.workDirs.mu.Unlock()
		r.Status = api.InstanceStatus{State: api.StateRunning, WorkDir: n.workDirs.enter(r.Assignment)}
	}
	return r
}

// recover takes over the process that an earlier agent launched.
func (o *owner) recover(ctx context.Context) {
	r := o.snapshot()
	if r.Boot != "" && r.Boot != o.node.Facts.Machine {
		// Before the delays begin, which keep the start order.
		waiting, done := o.interruptible(ctx)
		o.mayLaunch(waiting)
		done()
	}
	if r.EndedWithAgent {
		o.update(func(r *record) {
			if r.EndedWithAgent = false; r.Boot != o.node.Facts.Machine {
				r.Status.State, o.due, o.bootDelay = api.StateRestarting, time.Now().Add(o.bootDelay), 0
			}
		})
	}
	if !r.Launched || r.Hosted() {
		return
	}
	o.recallFinish(ctx, r)
	if r.foreign() && r.Boot == o.node.Facts.Machine {
		o.watch(o.node.tracker.TakeOver(r.Process, r.ID))
		return
	}
	id := r.Process
	if r.Boot != o.node.Facts.Machine {
		id = process.Identity{}
	} else if id.PID == 0 {
		var err error
		for id, err = o.node.tracker.Find(r.ID); err != nil && ctx.Err() == nil; id, err = o.node.tracker.Find(r.ID) {
			o.log("cannot look for the component's process", "error", err)
			wait.For(ctx, maxBackoff)
		}
	}
	o.watch(o.node.tracker.Adopt(id, r.ID, r.Cgroup))
	if id.PID != 0 && r.SpeaksCORBA() && r.Status.IOR == "" && r.Exit == nil {
		o.abort(interruptedSetUp)
	}

	// The earlier agent ended in the midst of the launch, most likely before the
	// fork. That is no crash, but only what may run twice is launched again.
	if id.PID == 0 && r.Boot == o.node.Facts.Machine && o.snapshot().Exit == nil && r.Policy.Restart != api.RestartNever {
		next := api.StateRestarting
		if r.Status.State == api.StateSettling {
			next = api.StateStaged
		}
		if _, err := o.stop(ctx); err == nil {
			o.update(func(*record) { o.forgetProcess(next) })
			o.due = time.Now()
		}
	}
}

// recallFinish is for a job that finished while the earlier agent could not write that down,
// but could tell the domain. Without the domain's word it would count as lost, and run again.
func (o *owner) recallFinish(ctx context.Context, r record) {
	if r.Exit != nil || r.Boot == o.node.Facts.Machine && r.Process.Alive() {
		return
	}
	select {
	case <-o.node.asked:
	case <-ctx.Done():
	}
	o.update(func(r *record) {
		if o.seenFinished {
			r.Exit = &exit{Success: true, Cause: "finished under an earlier agent"}
		}
	})
}

// shutdownWindow is how long before its agent a shutdown may end a component.
const shutdownWindow = 10 * time.Second

// handOver is the last that an owner does for an instance that outlives the agent.
func (o *owner) handOver() {
	o.thawForShutdown()
	if r := o.snapshot(); !r.Ending && r.Status.State == api.StateFinished && r.Policy.Restart != api.RestartNever && time.Since(o.concluded) < shutdownWindow {
		o.update(func(r *record) { r.EndedWithAgent = true })
	}
	if !o.snapshot().Ending {
		o.save()
	}
}

// mayLaunch holds back an agent that has just started, since what it would launch may
// have moved meanwhile. After a reboot, what the domain replaces by itself most
// likely has, and waits for as long as it takes.
func (o *owner) mayLaunch(ctx context.Context) bool {
	gate := o.node.asked
	if r := o.snapshot(); r.Policy.Replaceable && r.Boot != o.node.Facts.Machine {
		gate = o.node.told
	}
	select {
	case <-gate:
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
