package supervise_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"terraform-provider-rh/agent/internal/model"
	. "terraform-provider-rh/agent/internal/node/supervise" //nolint:revive,staticcheck // the tests are about nothing else
	"terraform-provider-rh/internal/api"
)

// The world checks the invariants at every step. Here it meets random orders, exits,
// failures and crashes, in any order that the interface allows.
func TestInvariantsHoldUnderRandomFaults(t *testing.T) {
	launches, phases := 0, map[Phase]bool{}
	for seed := range uint64(1200) {
		w := playRandomly(t, seed, func(w *world) { phases[w.machine.Phase()] = true })
		launches += w.launches
	}
	assert.Greater(t, launches, 1000, "The runs get as far as restarts.")
	assert.Len(t, phases, 13, "Every phase is reached.")
}

func TestASeedGivesTheSameTranscript(t *testing.T) {
	for seed := range uint64(20) {
		assert.Equal(t, playRandomly(t, seed, func(*world) {}).transcript, playRandomly(t, seed, func(*world) {}).transcript)
	}
}

func playRandomly(t *testing.T, seed uint64, observe func(*world)) *world {
	random, w := rand.New(rand.NewPCG(seed, 0)), newWorld(t)
	w.note("seed %d", seed)
	w.assignment.Policy.Restart = pick(random, api.RestartNever, api.RestartOnFailure, api.RestartAlways)
	w.assignment.Policy.Replaceable = random.IntN(2) == 0
	w.assignment.Goal = pick(random, model.GoalFetch, model.GoalStage, model.GoalRun, model.GoalRun)
	if random.IntN(3) == 0 {
		w.assignment.Launch = &model.Launch{Program: api.Program{Registers: true}}
	}
	if random.IntN(2) == 0 {
		w.assignment.Policy.Health = model.Check{Port: 80, Interval: time.Second, Failures: 1 + random.IntN(2), StartTimeout: 10 * time.Second}
	}
	if random.IntN(3) == 0 {
		w.assignment.Policy.MaxRestarts = new(int64(2))
	}
	w.deliver()
	for range 500 {
		if random.IntN(5) == 0 {
			w.disturb(random)
		} else {
			w.progress(random)
		}
		if w.machine != nil {
			observe(w)
		}
	}
	w.requireConvergence()
	return w
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// progress finishes one of the things that are under way, which now and then fails.
func (w *world) progress(random *rand.Rand) {
	fails := random.IntN(8) == 0
	switch choice := random.IntN(4); {
	case choice == 0 && w.save != nil && fails:
		if random.IntN(2) == 0 {
			w.write() // A write that reports a failure may still have reached the disk.
		}
		w.note("(a write fails)")
		w.finishSave(errDisk)
	case choice == 0 && w.save != nil:
		w.finishSave(nil)
	case choice == 1 && w.action != None && fails:
		w.note("(%s does not succeed)", w.action)
		w.finishAction(w.failure(random))
	case choice == 1 && w.action != None:
		w.finishAction(OK)
	case choice == 2 && w.exitIsDue():
		w.sendExit()
	case choice == 3 && w.wake.After(w.env.Now):
		w.env.Now = w.wake
		w.step(Tick{})
	}
}

// failure picks one of the ways in which the action under way can go wrong.
func (w *world) failure(random *rand.Rand) Outcome {
	switch w.action {
	case Fetch, Stage, Prepare:
		return pick(random, Later, Later, Later, Error)
	case Launch, Attach, Check, SetUp, Connect, Configure, ReleaseLicenses, AcquireLicenses, Delete:
		return Error
	}
	return OK
}

func (w *world) disturb(random *rand.Rand) {
	a := &w.assignment
	switch n := random.IntN(100); {
	case n < 10 && w.alive():
		w.note("(the process exits)")
		w.kill(Exit{Success: n < 3, Cause: fmt.Sprint("exited with status ", max(0, n-2))})
	case n < 10:
	case n < 18:
		w.crashMidway(random)
		w.startAgent()
	case n < 20:
		w.crashMidway(random)
		w.reboot()
	case n < 23:
		w.note("(the agent shuts down)")
		w.shutDown(faults{diskFull: n == 20})
		w.startAgent()
	case n < 24:
		w.tombstone = w.tombstone || random.IntN(2) == 0
	case n < 34:
		a.Goal = model.GoalRun
	case n < 44 && a.Launch != nil:
		w.control(func(c *model.Control) { c.Started = n < 41 })
	case n < 44:
		a.Suspension = pick(random, nil, nil, suspension(), suspension("a", "b"))
	case n < 50:
		w.env.Asked = true
		w.step(Tick{})
	case n < 55:
		w.env.Now = w.env.Now.Add(time.Duration(random.IntN(90)) * time.Second)
		w.step(Tick{})
	default:
		w.deliver()
	}
}

// crashMidway lets what was under way take effect or not, and tells the machine of neither.
func (w *world) crashMidway(random *rand.Rand) {
	w.note("(the agent crashes)")
	if w.save != nil && random.IntN(2) == 0 {
		w.write()
	}
	if w.action != None && random.IntN(2) == 0 {
		w.perform(OK)
	}
}

// requireConvergence ends the faults, and checks that the instance then gets to where it should.
func (w *world) requireConvergence() {
	w.note("(the faults end)")
	w.assignment.Goal, w.assignment.Suspension = model.GoalRun, nil
	w.deliver()
	w.run(2*time.Minute, faults{})
	if !w.tombstone {
		r := w.machine.Record()
		w.require(w.alive() == (w.machine.Phase() == Running) && w.alive() != r.Status.State.Over(), "It neither runs nor is over.")
		w.require(!w.env.Paused, "It is left suspended.")
		w.require(!w.alive() || r.Control == nil || r.Status.Applied == r.Control.Version && r.Session.Fault == "", "Its Control is not applied.")
		w.require(w.stored().Status == r.Status && w.stored().Process == w.process, "The store stays behind.")
		w.tombstone = true
		w.deliver()
		w.run(time.Second, faults{})
	}
	w.require(w.ended && !w.alive() && w.disk == nil, "Its tombstone is not carried out.")
}
