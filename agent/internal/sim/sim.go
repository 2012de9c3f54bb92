// Package sim runs the real core and the real supervisors in a simulated world, with
// random users and random faults. A run takes one goroutine, and its seed decides all of it.
//
//	clock.go, network.go, disk.go      what the agents run on
//	machine.go                         the kernel of a node, and its processes
//	leader.go                          stands in for package domain, around a core.Core
//	agent.go, instance.go              stand in for package node, around each supervise.Machine
//	user.go, configs.go, imports.go    what users do
//	faults.go, fence.go, restore.go    what goes wrong
//	judge.go, capacity.go, finale.go   what must hold
//
// allocations.go, connections.go, devices.go, files.go, health.go, redhawk.go, secrets.go and updates.go each have all
// sides of one feature: its configuration, what a node does for it, and its checks.
//
// A run is judged by its processes and by what its users were told, and never by the
// core's own accounting.
package sim

import (
	"fmt"
	"io"
	"math/rand/v2"
	"runtime/debug"
	"time"

	"terraform-provider-rh/agent/internal/nodeapi"
)

// stormTime is how long users and faults are at work in one run.
const stormTime = 3 * time.Minute

// Counts says how often each thing happened, by its description.
type Counts map[string]int

// Result is the outcome of a run.
type Result struct {
	// Faults counts only those that struck something. Work counts what was done meanwhile.
	Faults, Work Counts
	// Violation is nil if every invariant held.
	Violation error
}

// world is all that exists in one run.
type world struct {
	clock
	Result
	seed       uint64
	random     *rand.Rand
	transcript io.Writer
	weather    weather
	// upstreamBack is, by waveform, when its latest outage ends.
	upstreamBack map[string]time.Duration

	machines []*machine
	users    []*user
	judge    *judge

	// leader is nil while nobody holds the domain. The rest is its machine's.
	leader *leader
	store  disk
	files  map[string]bool
	skew   time.Duration
	// serial is the last number that was given to a process, a leader or an apply.
	serial int
}

// violation is the panic that ends a run.
type violation struct{ error }

// Run simulates the world of one seed. If transcript is not nil, it is told all that happens.
func Run(seed uint64, transcript io.Writer) Result { return newWorld(seed, transcript).run() }

func newWorld(seed uint64, transcript io.Writer) *world {
	w := &world{seed: seed, Result: Result{Faults: Counts{}, Work: Counts{}}, random: rand.New(rand.NewPCG(seed, 0)), transcript: transcript, store: disk{}, files: map[string]bool{}}
	w.upstreamBack = map[string]time.Duration{}
	w.judge = newJudge(w)
	return w
}

func (w *world) run() (result Result) {
	defer func() {
		result = w.Result
		switch cause := recover().(type) {
		case nil:
		case violation:
			result.Violation = fmt.Errorf("seed %d, at %s: %w", w.seed, w.now, cause.error)
		default:
			result.Violation = fmt.Errorf("seed %d, at %s: panic: %v\n%s", w.seed, w.now, cause, debug.Stack())
		}
	}()
	w.found()
	w.beginStorm()
	w.wait(stormTime)
	w.endStorm()
	w.finale()
	return w.Result
}

// found starts a domain, and has the machines join it.
func (w *world) found() {
	w.startLeader()
	for _, name := range nodeNames {
		m := newMachine(w, name)
		w.machines = append(w.machines, m)
		_, err := w.leader.core.Join(nodeapi.JoinRequest{Name: name, Facts: m.facts()}, "key of "+name, false)
		w.must(err)
		m.startAgent()
	}
	w.users = newUsers(w)
	w.wait(time.Second)
}

// runUntil takes steps until done holds, for at most patience, and judges the world after each.
func (w *world) runUntil(patience time.Duration, done func() bool) bool {
	for deadline := w.now + patience; w.now < deadline; {
		if done() {
			return true
		}
		w.step()
		w.judge.afterStep()
	}
	return false
}

func (w *world) wait(duration time.Duration) { w.runUntil(duration, func() bool { return false }) }

func (w *world) log(format string, args ...any) {
	if w.transcript != nil {
		fmt.Fprintf(w.transcript, "%8.3f %s\n", w.now.Seconds(), fmt.Sprintf(format, args...))
	}
}

// fail ends the run with a violation.
func (w *world) fail(format string, args ...any) { panic(violation{fmt.Errorf(format, args...)}) }

// must is for errors that no simulated fault can cause.
func (w *world) must(err error) {
	if err != nil {
		w.fail("unexpected error: %w", err)
	}
}

func (w *world) nextSerial() int {
	w.serial++
	return w.serial
}

func (w *world) chance(probability float64) bool { return w.random.Float64() < probability }

func (w *world) between(least, most time.Duration) time.Duration {
	return least + time.Duration(w.random.Int64N(int64(most-least)))
}

// moment is how long a message, a write or a system call takes.
func (w *world) moment() time.Duration { return w.between(time.Millisecond, 40*time.Millisecond) }

func pick[T any](w *world, choices ...T) T { return choices[w.random.IntN(len(choices))] }
