// Package supervise decides what happens to one instance of a component: when it
// is launched, restarted, suspended and ended.
//
// It is pure. The caller gives a Machine each event and the time, and carries out
// the Output. The node does that with real processes, and tests with simulated ones.
// docs/guides/architecture.md shows the phases and the invariants.
package supervise

import (
	"reflect"
	"time"

	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/internal/api"
)

// writeRetry is how long after a failed write to the store it is tried again.
const writeRetry = 500 * time.Millisecond

// Machine is the state machine of one instance. Only its Record outlasts the agent.
// It is not safe for concurrent use.
type Machine struct {
	record Record

	// env and out belong to the Step that is being taken.
	env Env
	out Output

	// action is the one under way, and cancelled is set once it has been told to give up.
	action    Action
	cancelled bool
	// due is when the present phase next has something to do.
	due time.Time

	write      writeState
	recovery   recoveryState
	run        runState
	control    controlState
	allocation allocationState
	health     healthState
	suspension suspensionState
	ending     endingState

	exitEvents, troubleEvents eventLimit
	// lastExit is when the latest run was over.
	lastExit   time.Time
	takenPorts []int
}

// writeState is how far the store is behind the record.
type writeState struct {
	// dirty is set while the record has changes that no write has yet been tried for.
	dirty bool
	// busy is set from a Save until its Saved, and launch if that write announces a launch.
	busy, launch bool
	// retry is when to try again after a failure. It is zero if the last write succeeded.
	retry time.Time
}

// runState is what is known of the present run, from its launch until nothing of it is left.
type runState struct {
	// site is set while a launch waits to be on record.
	site *Site
	// attached is set while the caller watches a process, or a library in its host.
	attached bool
	// gone is set once the run is known to be over, and exit once it is known how.
	gone bool
	exit *Exit
	// neverStarted is set if an earlier agent recorded the launch, and did not live to make it.
	neverStarted bool
	// signalDue is set from when StopBegan is set until the first signal is ordered.
	signalDue bool
}

// New returns the machine of an instance. The first Step should follow at once.
// bootDelay is the instance's entry in BootDelays.
func New(r Record, bootDelay time.Duration) *Machine {
	return &Machine{record: r, recovery: recoveryState{active: true, bootDelay: bootDelay}}
}

// Record returns the record as it is now, which may be ahead of the store. Its maps,
// slices and pointers are shared, and nobody may change what they refer to.
func (m *Machine) Record() Record { return m.record }

// Step takes one event, and returns what the caller must do.
func (m *Machine) Step(env Env, event Event) Output {
	m.env, m.out = env, Output{}
	switch event := event.(type) {
	case Assigned:
		m.assigned(event.Assignment)
	case Unlisted:
		m.unlisted()
	case Tombstone:
		m.orderEnd()
	case Done:
		m.done(event)
	case Saved:
		m.saved(event.Err)
	case Exit:
		m.run.gone, m.run.exit = true, &event
		m.cancel(Connect)
		m.cancel(Check)
	case PeerReady:
		m.peerReady(event.ID)
	}
	if m.action == None && m.run.site == nil {
		m.advance()
	}
	m.flush()
	out := m.out
	m.out = Output{}
	return out
}

// advance does what the phase calls for. Every Step calls it while no action is under
// way, so it must be safe to repeat.
func (m *Machine) advance() {
	if m.env.ShuttingDown {
		m.shutDown()
		return
	}
	if m.recovery.active {
		m.recover()
	}
	m.noteExit()
	switch phase, goal := m.Phase(), m.record.Goal; {
	case phase == Recovering || phase == Removed:
	case phase == Ending:
		m.end()
	case phase == Stopping:
		m.stop()
	case m.run.gone: // Its Exit is on the way.
	case m.allocationsDue():
		m.reconcileAllocations()
	case phase == Pending:
		m.beginWhenDue(Fetch)
	case phase == Fetched && goal >= model.GoalStage:
		m.beginWhenDue(Stage)
	case phase == Staged && goal == model.GoalRun:
		m.launchFirst()
	case phase == Starting:
		m.begin(SetUp)
	default:
		m.supervise(phase)
	}
}

// supervise looks after an instance that runs, waits for a restart, or has reached its goal.
func (m *Machine) supervise(phase Phase) {
	m.reconcileSuspension()
	m.reconcileControl()
	switch {
	case m.record.Suspended != nil: // It is not checked, and neither settles nor restarts, until it is resumed.
		m.health = healthState{}
	case phase == Settling || phase == Running:
		m.watchRun(phase)
	case phase == Restarting && m.mayLaunch():
		m.beginWhenDue(Prepare)
	}
}

// watchRun looks after an instance that has a process.
func (m *Machine) watchRun(phase Phase) {
	if m.healthy() {
		m.endCrashLoop()
		if phase == Settling {
			m.beginWhenDue(Probe)
		}
	}
	m.checkHealth()
}

// done takes the result of the action that was under way.
func (m *Machine) done(d Done) {
	action, interrupted := m.action, m.cancelled || m.env.ShuttingDown
	m.action, m.cancelled = None, false
	if d.WorkDir != "" && d.WorkDir != m.record.Status.WorkDir {
		m.change().Status.WorkDir = d.WorkDir
	}
	// An action that fails after it was told to give up says nothing about the component.
	// Launch is the exception, since it cannot be interrupted.
	if interrupted && d.Outcome != OK && d.Outcome != Gone && action != Launch {
		d.Outcome = aborted
	}
	switch action {
	case Fetch, Stage:
		m.filesDone(action, d)
	case Prepare:
		m.prepared(d)
	case Launch:
		m.launched(d)
	case Adopt:
		m.adopted(d)
	case Attach:
		m.attached(d)
	case SetUp:
		m.setUpDone(d)
	case Probe:
		m.probed(d)
	case Check:
		m.checked(d)
	case Connect, Configure:
		m.controlled(action, d)
	case Inspect:
		m.inspected(d)
	case Allocate, Deallocate:
		m.called(d)
	case Suspend, Resume, ReleaseLicenses, AcquireLicenses:
		m.suspensionDone(action, d)
	case Stop, ContinueStop:
		m.stopped(d)
	case Release, Disconnect, Tidy, Delete:
		m.endingDone(action, d)
	}
}

// assigned takes the parts of an assignment that may change.
func (m *Machine) assigned(a model.Assignment) {
	// Once is enough: a report from this agent, made while it still recovers, changes what the domain has seen.
	m.recovery.seenFinished = m.recovery.seenFinished || a.Seen == api.StateFinished
	before := m.record.Assignment
	next := before
	next.Goal, next.Recovery, next.Share, next.Application = max(a.Goal, before.Goal), a.Recovery, a.Share, a.Application
	next.Policy, next.Control, next.Slots, next.Suspension = a.Policy, a.Control, a.Slots, a.Suspension
	next.Allocations = a.Allocations
	if m.record.Ending || reflect.DeepEqual(next, before) {
		return
	}
	m.change().Assignment = next
	m.cancel(Check) // New orders do not wait for a check, which is made again after them.
	if !reflect.DeepEqual(next.Policy.Health, before.Policy.Health) {
		m.health = healthState{}
	}
	if !reflect.DeepEqual(next.Allocations, before.Allocations) {
		m.allocation.due, m.allocation.idle = time.Time{}, false
	}
	m.suspension.due = time.Time{}
	m.controlChanged(before.Control)
}

// change returns the record for a change that is to be stored.
func (m *Machine) change() *Record {
	m.write.dirty = true
	return &m.record
}

// begin orders an action, and reports whether it did. It does not while another is
// under way, or until a write of every change has been tried, so that the next agent
// can tell what this one was doing. Either ends with an event, and advance runs again.
func (m *Machine) begin(action Action) bool {
	if m.action != None || m.write.dirty || m.write.busy {
		return false
	}
	m.action, m.out.Start = action, action
	return true
}

func (m *Machine) beginWhenDue(action Action) {
	if m.reached(m.due) {
		m.begin(action)
	}
}

// cancel tells that action to give up, if it is the one under way.
func (m *Machine) cancel(action Action) {
	if action != None && m.action == action {
		m.cancelled, m.out.Cancel = true, true
	}
}

// reached reports whether a time has come. If not, it asks for a Tick at that time.
func (m *Machine) reached(t time.Time) bool {
	if !m.env.Now.Before(t) {
		return true
	}
	if m.out.Wake.IsZero() || t.Before(m.out.Wake) {
		m.out.Wake = t
	}
	return false
}

// flush asks for a write if the store is behind.
func (m *Machine) flush() {
	w := &m.write
	if w.busy || m.ending.deleting {
		return
	}
	retry := !w.retry.IsZero() && !m.env.ShuttingDown && m.reached(w.retry)
	if !w.dirty && !retry && m.run.site == nil {
		return
	}
	r := m.record
	w.dirty, w.busy, w.launch = false, true, m.run.site != nil
	if w.launch {
		r.markLaunched(*m.run.site, m.env.Boot)
	}
	m.out.Save = &r
}

// saved takes the result of a write. What has happened stays in the record whether or
// not it could be stored. Only a launch depends on its write.
func (m *Machine) saved(err error) {
	w := &m.write
	if err != nil && w.retry.IsZero() {
		m.log("cannot record the component's state, and keeps trying", "error", err)
	}
	w.busy, w.retry = false, time.Time{}
	if err != nil {
		w.retry = m.env.Now.Add(writeRetry)
	}
	if w.launch && m.run.site != nil {
		m.launchRecorded(err)
	}
}

func (m *Machine) log(message string, attributes ...any) {
	m.out.Logs = append(m.out.Logs, Log{message, attributes})
}

func (m *Machine) emit(kind api.EventKind, cause string) {
	m.out.Events = append(m.out.Events, m.record.Event(kind, cause))
}
