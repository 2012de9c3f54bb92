package supervise_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"terraform-provider-rh/agent/internal/model"
	. "terraform-provider-rh/agent/internal/node/supervise" //nolint:revive,staticcheck // the tests are about nothing else
	"terraform-provider-rh/internal/api"
)

var (
	epoch   = time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)
	errDisk = errors.New("the disk is full")
)

// world is a simulated node around one machine: a clock, a disk, at most one process, and
// the domain's orders. It uses only the exported interface, and fails the test as soon as
// the machine breaks an invariant.
type world struct {
	// absent names a device that is unplugged.
	absent string
	t      *testing.T
	env    Env

	assignment model.Assignment
	tombstone  bool
	// cutOff keeps LastContact from following the clock.
	cutOff bool
	disk   []byte

	// process is the one that is alive, or zero. exit is how the last one ended.
	process  ProcessID
	exit     Exit
	launches int
	// launchedAt is when the process began, and stoppedOutside is set once another has called its stop().
	launchedAt     time.Time
	stoppedOutside bool
	// checks and writes count those that were begun.
	checks, writes int
	// setUpFailed and checkFailed allow the agent to end the process without a tombstone.
	setUpFailed, checkFailed bool
	ended                    bool

	agent
	transcript []string
}

// agent is all that a crash loses.
type agent struct {
	machine *Machine
	// save and action are under way. record is what the action works on.
	save      *Record
	action    Action
	record    Record
	pool      string
	cancelled bool
	wake      time.Time
	// watching is set while an Exit is still to be sent.
	watching bool
	shown    string
	// released holds the pools whose licences the job is known to be without.
	released map[string]bool
}

func newWorld(t *testing.T) *world {
	return &world{t: t, agent: agent{released: map[string]bool{}}, env: Env{Now: epoch, Boot: "boot"}, assignment: model.Assignment{
		ID: "id", Waveform: "w", Component: "c", Goal: model.GoalRun,
		Policy: model.Policy{Restart: api.RestartOnFailure, SettleTime: 2 * time.Second, StopTimeout: 10 * time.Second},
	}}
}

func (w *world) note(format string, arguments ...any) {
	w.transcript = append(w.transcript, fmt.Sprintf("  %5.1fs ", w.env.Now.Sub(epoch).Seconds())+fmt.Sprintf(format, arguments...))
}

func (w *world) require(holds bool, invariant string) {
	if !holds {
		w.t.Fatalf("%s\n%s", invariant, strings.Join(w.transcript, "\n"))
	}
}

func (w *world) stored() (r Record) {
	if w.disk != nil {
		require.NoError(w.t, json.Unmarshal(w.disk, &r))
	}
	return r
}

func (w *world) alive() bool { return w.process.PID != 0 }

// startAgent loses the present agent, if any, and starts one that has yet to ask the domain.
func (w *world) startAgent() {
	w.loadAgent()
	w.step(Tick{})
}

// loadAgent is startAgent up to the machine's first step.
func (w *world) loadAgent() {
	w.agent = agent{released: map[string]bool{}}
	w.env.Asked, w.env.Answered, w.env.ShuttingDown, w.env.LastContact = false, false, false, w.env.Now
	if w.disk != nil {
		w.machine = New(w.stored(), 0)
		for _, pool := range api.Value(w.stored().Suspended, Suspended{}).Released {
			w.released[pool] = true
		}
	}
}

func (w *world) reboot() {
	w.env.Boot += "+"
	w.kill(Exit{})
	w.startAgent()
}

func (w *world) kill(exit Exit) { w.process, w.exit, w.env.Paused = ProcessID{}, exit, false }

// deliver gives the agent the domain's orders.
func (w *world) deliver() {
	switch {
	case w.tombstone && w.machine == nil:
		w.require(!w.alive(), "A process runs without a record.")
		w.ended = true
	case w.tombstone:
		w.step(Tombstone{})
	case w.machine == nil:
		w.machine = New(NewRecord(w.assignment), 0)
	default:
		w.step(Assigned{Assignment: w.assignment})
	}
	w.env.Asked, w.env.Answered = true, true
	w.step(Tick{})
}

func (w *world) step(event Event) {
	if w.machine == nil {
		return
	}
	if !w.cutOff {
		w.env.LastContact = w.env.Now
	}
	out := w.machine.Step(w.env, event)
	for _, event := range out.Events {
		w.note("event %s: %s", event.Kind, event.Cause)
	}
	w.show()
	if out.Save != nil {
		w.require(w.save == nil, "Two writes are under way.")
		w.require(w.action != Delete && !w.ended, "A deleted record is written again.")
		w.save = out.Save
		w.writes++
	}
	if out.Cancel {
		w.note("cancel %s", w.action)
		w.cancelled = true
	}
	if out.Start != None {
		if out.Start == Check { // They are too many to list.
			w.checks++
		} else {
			w.note("%s", strings.TrimSpace(string(out.Start)+" "+out.Loan.Pool))
		}
		w.check(out.Start)
		w.action, w.record, w.pool, w.cancelled = out.Start, w.machine.Record(), out.Loan.Pool, false
	}
	if out.Ended != nil {
		w.require(!w.alive() && w.disk == nil, "A tombstone is acknowledged while a process or a record is left.")
		w.ended = true
	}
	w.require(out.Wake.IsZero() || out.Wake.After(w.env.Now), "The machine asks to be woken in the past.")
	w.wake = out.Wake
}

// check holds the invariants on the actions that the machine orders.
func (w *world) check(action Action) {
	w.require(w.action == None, "Two actions are under way.")
	switch action {
	case Launch:
		w.require(!w.alive(), "It is launched while it runs.")
		w.require(w.stored().Launched && w.stored().Boot == w.env.Boot && w.stored().Process.PID == 0, "It is launched before that is on record.")
		w.require(w.launches == 0 || w.assignment.Policy.Restart != api.RestartNever, "A job that must never restart runs again.")
		w.require(!w.machine.Record().Ending, "It is launched after its tombstone.")
	case Stop, ContinueStop:
		w.require(!w.alive() || w.tombstone || w.setUpFailed || w.checkFailed, "It is ended without an order.")
	case Check:
		w.require(w.machine.Record().Suspended == nil, "A suspended job is checked.")
	case Release, Disconnect, Tidy, Delete:
		w.require(w.tombstone, "It is removed without an order.")
	case ReleaseLicenses:
		w.require(w.machine.Record().Suspended != nil, "Licences are released for a job that is not suspended.")
	case Resume:
		w.require(len(w.released) == 0 || w.machine.Record().Status.State.Over(), "It is resumed without its licences.")
	}
}

// show notes the phase and the report, if they have changed.
func (w *world) show() {
	report := w.machine.Report(w.env)
	line := "[" + string(w.machine.Phase()) + "]"
	if string(report.State) != string(w.machine.Phase()) {
		line += " reported as " + string(report.State)
	}
	for _, part := range []struct {
		shown bool
		text  string
	}{
		{report.Applied != "", "applied " + report.Applied}, {report.Started, "started"}, {report.Released, "licences released"},
		{report.Crashes > 0, fmt.Sprint("crashes ", report.Crashes)}, {report.Cause != "", report.Cause},
	} {
		if part.shown {
			line += ", " + part.text
		}
	}
	if line != w.shown {
		w.note("%s", line)
	}
	w.shown = line
}

// write puts the record that is being saved on the disk.
func (w *world) write() {
	var err error
	w.disk, err = json.Marshal(w.save)
	require.NoError(w.t, err)
}

func (w *world) finishSave(err error) {
	if err == nil {
		w.write()
	}
	w.save = nil
	w.step(Saved{Err: err})
}

// perform gives the action under way its effect, unless it is to fail, and returns its result.
func (w *world) perform(outcome Outcome) Done {
	r := w.record
	done := Done{Component: r.ComponentState()}
	// Only a launch that this agent made can register.
	if w.action == SetUp && outcome == OK && w.setUpFailed {
		outcome = Error
	}
	w.checkFailed = w.checkFailed || w.action == Check && (outcome != OK || w.env.Paused)
	if outcome != OK {
		done.Outcome, done.Cause, done.Err = outcome, "the test made "+string(w.action)+" fail", errDisk
		if w.action == Connect {
			done.Cause, done.ConnectCause, done.PeerHung = "", "a peer does not answer", true
		}
		w.setUpFailed = w.setUpFailed || w.action == SetUp
		return done
	}
	switch w.action {
	case Prepare:
		if w.absent != "" {
			return WaitFor(w.absent)
		}
	case Launch:
		w.launches++
		w.launchedAt, w.stoppedOutside, w.checkFailed = w.env.Now, false, false
		w.process, w.setUpFailed, w.watching = ProcessID{PID: 100 + w.launches}, false, true
		done.Process = w.process
	case Adopt:
		w.process, w.watching = r.Adoptee(), true
	case Attach:
		done.Process, w.watching = w.process, true
		w.setUpFailed = w.setUpFailed || r.SpeaksCORBA() && r.Status.IOR == ""
		if !w.alive() && r.Boot == w.env.Boot {
			done.Process = r.Process
		}
		if !w.alive() {
			done.Outcome, w.exit = Gone, Exit{Cause: "was lost"}
		}
	case Probe, SetUp, Check:
		done.StoppedOutside = w.stoppedOutside
		if !w.alive() {
			done.Outcome = Gone
		} else if w.action == SetUp {
			done.Component.Reference = "IOR:"
		}
	case Connect:
		done.Component.Started = r.Status.Started && r.Control.Started
	case Configure:
		done.Component.Started = r.Control.Started
	case Suspend, Resume:
		w.env.Paused = w.action == Suspend && w.alive()
	case ReleaseLicenses:
		w.released[w.pool] = true
	case AcquireLicenses:
		delete(w.released, w.pool)
	case Stop, ContinueStop:
		w.kill(Exit{})
		w.watching, done.Absent = false, w.absent
	case Delete:
		w.disk = nil
	}
	return done
}

func (w *world) finishAction(outcome Outcome) {
	done := w.perform(outcome)
	w.action = None
	w.step(done)
}

func (w *world) exitIsDue() bool { return w.watching && !w.alive() }

func (w *world) sendExit() {
	w.watching = false
	w.step(w.exit)
}

// faults says what goes wrong while the world runs by itself.
type faults struct {
	diskFull bool
	outcomes map[Action]Outcome
	hung     map[Action]bool
	// lifetime, if set, is how long each process lasts before it exits with 1.
	lifetime time.Duration
}

// run lets time pass, and finishes all that does not hang.
func (w *world) run(duration time.Duration, f faults) {
	end := w.env.Now.Add(duration)
	for steps := 0; ; steps++ {
		w.require(steps < 100_000, "The machine does not come to rest.")
		interrupted := w.cancelled || w.env.ShuttingDown
		crash := w.launchedAt.Add(f.lifetime)
		switch {
		case w.save != nil && f.diskFull:
			w.finishSave(errDisk)
		case w.save != nil:
			w.finishSave(nil)
		case w.action == Delete && f.diskFull, f.hung[w.action] && interrupted:
			w.finishAction(Error)
		case w.action != None && !f.hung[w.action]:
			w.finishAction(f.outcomes[w.action])
		case w.exitIsDue():
			w.sendExit()
		case f.lifetime > 0 && w.alive() && !crash.After(end) && (w.wake.IsZero() || crash.Before(w.wake)):
			if crash.After(w.env.Now) {
				w.env.Now = crash
			}
			w.kill(Exit{Cause: "exited with status 1"})
		case !w.wake.IsZero() && !w.wake.After(end):
			if w.wake.After(w.env.Now) {
				w.env.Now = w.wake
			}
			w.step(Tick{})
		default:
			w.env.Now = end
			return
		}
	}
}

func (w *world) shutDown(f faults) {
	w.env.ShuttingDown = true
	w.step(Tick{})
	w.run(0, f)
	w.require(w.action == None && w.save == nil, "The agent cannot shut down.")
	w.agent = agent{}
}

// control changes the component's Control, under a new version.
func (w *world) control(change func(*model.Control)) {
	control := api.Value(w.assignment.Control, model.Control{Version: "v0"})
	change(&control)
	var number int
	_, _ = fmt.Sscanf(control.Version, "v%d", &number)
	control.Version = fmt.Sprint("v", number+1)
	w.assignment.Control = &control
}

func suspension(pools ...string) *model.Suspension {
	order := &model.Suspension{Patience: time.Minute}
	for _, pool := range pools {
		order.Licenses = append(order.Licenses, model.Loan{Pool: pool, Count: 1})
	}
	return order
}
