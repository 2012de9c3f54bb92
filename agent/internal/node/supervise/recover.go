package supervise

import (
	"cmp"
	"slices"
	"time"

	"terraform-provider-rh/internal/api"
)

// shutdownWindow is how long before its agent a machine's shutdown may end a component.
const shutdownWindow = 10 * time.Second

// recoveryState is for the start and the end of an agent's life.
type recoveryState struct {
	// active is set until it is known what became of the run that the record shows.
	active    bool
	bootDelay time.Duration
	// seenFinished is set if the domain has been told that the instance finished.
	seenFinished bool
	// stopCutShort is set once the agent's shutdown has interrupted a Stop.
	stopCutShort bool
	// lastWriteTried is set once the agent's shutdown has repeated a write that had failed.
	lastWriteTried bool
}

// BootDelays says, by id, how long each instance that ran before a reboot waits, so that
// those of a waveform, and the devices of the node, come back in their start_order.
func BootDelays(records []Record, boot string) map[string]time.Duration {
	rebooted := slices.DeleteFunc(slices.Clone(records), func(r Record) bool { return !r.Launched && !r.EndedWithAgent || r.Boot == boot })
	orders := map[string][]int64{}
	for _, r := range rebooted {
		if i, known := slices.BinarySearch(orders[r.bootGroup()], r.Policy.StartOrder); !known {
			orders[r.bootGroup()] = slices.Insert(orders[r.bootGroup()], i, r.Policy.StartOrder)
		}
	}
	delays := map[string]time.Duration{}
	for _, r := range rebooted {
		// One with a health check has no settle time of its own.
		step := r.Policy.SettleTime
		if r.Policy.Health.ShowsReadiness() {
			step = cmp.Or(step, api.DefaultSettleTime)
		}
		delays[r.ID] = time.Duration(slices.Index(orders[r.bootGroup()], r.Policy.StartOrder)) * step
	}
	return delays
}

// bootGroup is the same for the instances whose start orders are compared after a reboot.
func (r *Record) bootGroup() string {
	if r.IsDevice() {
		return ""
	}
	return r.Waveform
}

// recover takes over what an earlier agent left.
func (m *Machine) recover() {
	r := &m.record
	rebooted := r.Boot != "" && r.Boot != m.env.Boot
	// The wait for the domain comes before the boot delays, or it would undo their order.
	if rebooted && !r.Ending && !m.mayLaunch() {
		return
	}
	if r.EndedWithAgent {
		m.change().EndedWithAgent = false
		if rebooted {
			r.Status.State, r.Status.Restarts = api.StateRestarting, r.Status.Restarts+1
			m.due, m.recovery.bootDelay = m.env.Now.Add(m.recovery.bootDelay), 0
		}
	}
	if r.Launched && !m.run.attached {
		m.beginWhenDue(Attach)
		return
	}
	if m.run.gone && r.Exit == nil && !r.Hosted() {
		switch {
		case !m.env.Asked:
			return
		case m.recovery.seenFinished:
			// The earlier agent could tell the domain but not its own store. Without
			// this the job would count as lost, and run again.
			m.change().Exit = &Exit{Success: true, Cause: "finished under an earlier agent"}
		case r.Process.PID == 0 && !rebooted && r.Policy.Restart != api.RestartNever:
			// The earlier agent ended during the launch, most likely before the fork.
			// That is not a crash. The launch is repeated, unless the instance must run at most once.
			m.run.neverStarted = true
		}
	}
	m.recovery.active = false
}

func (m *Machine) attached(d Done) {
	if d.Outcome != OK && d.Outcome != Gone {
		m.log("cannot look for the component's process", "error", d.Err)
		m.due = m.env.Now.Add(maxBackoff)
		return
	}
	m.beginRun(d.Process, d.Age)
	m.run.gone = d.Outcome == Gone
}

// shutDown is the last that an agent does for an instance, which keeps running.
func (m *Machine) shutDown() {
	r, state := &m.record, &m.recovery
	m.noteExit()
	// A cancelled Stop still sends the first signal, and succeeds if no process is left.
	if !state.stopCutShort && (m.Phase() == Stopping || m.run.signalDue) {
		m.stop()
		return
	}
	if r.Ending {
		return
	}
	// The agent may not come back, so a job that still has its licences is not left suspended.
	switch {
	case r.Suspended == nil || len(r.Suspended.Begun) > 0:
	case m.run.attached == r.Launched:
		m.resume()
	case r.Launched && r.Boot == m.env.Boot: // An earlier agent suspended it, and this one has yet to find it.
		m.beginWhenDue(Attach)
	}
	justFinished := r.Status.State == api.StateFinished && m.env.Now.Sub(m.lastExit) < shutdownWindow
	if justFinished && r.Policy.Restart != api.RestartNever && !r.EndedWithAgent {
		m.change().EndedWithAgent = true
	}
	if !m.write.retry.IsZero() && !state.lastWriteTried {
		m.write.dirty, state.lastWriteTried = true, true
	}
}
