package sim

import (
	"fmt"
	"time"
)

// weather is how hostile the world is. Each run draws its own, since some bugs need
// many faults at once, and others a long time without one.
type weather struct {
	stormy bool
	// buggy is set while the programs that hang or crash late really do so.
	buggy bool
	// These are the chances of each fault of a message, and of a failed write.
	messageFaults, writeFaults float64
	// faultEvery is the mean time between the faults of this file.
	faultEvery   time.Duration
	filerLatency float64
}

// faults are drawn from this list. Each does nothing if there is nothing to strike.
var faults = []func(*world){
	(*world).crashAgent, (*world).crashAgent, (*world).rebootMachine, (*world).cutOffNode, (*world).killProcess,
	(*world).changeLeader, (*world).jumpClock, (*world).toggleFiler, (*world).hangProcess, (*world).cutUpstream, (*world).unplug,
}

const (
	fastFiler = 1
	slowFiler = 500
)

func (w *world) beginStorm() {
	w.weather = weather{
		stormy: true, buggy: true, messageFaults: pick(w, 0.02, 0.1, 0.2), writeFaults: pick(w, 0, 0.02, 0.1),
		faultEvery: pick(w, time.Second, 3*time.Second, 10*time.Second), filerLatency: fastFiler,
	}
	for _, u := range w.users {
		u.keepWorking()
	}
	w.keepStriking()
	if w.chance(0.5) {
		w.scheduleRestore()
	}
}

func (w *world) keepStriking() {
	w.after(w.between(0, 2*w.weather.faultEvery), func() {
		if w.weather.stormy {
			pick(w, faults...)(w)
			w.keepStriking()
		}
	})
}

// endStorm lets no new fault begin. Those under way end within longestOutage.
func (w *world) endStorm() {
	w.log("the faults stop")
	w.weather = weather{filerLatency: fastFiler}
}

func (w *world) struck(fault, victim string) {
	w.Faults[fault]++
	w.log("FAULT %s: %s", fault, victim)
}

const longestOutage = 3 * downAfter

// outage is mostly short, and sometimes long enough for a node to be down.
func (w *world) outage() time.Duration {
	return w.between(0, pick(w, time.Second, time.Second, longestOutage))
}

func (w *world) crashAgent() {
	if m := pick(w, w.machines...); m.agent != nil {
		w.struck("an agent crashes", m.name)
		m.stopAgent()
		w.after(w.outage(), m.startAgent)
	}
}

func (w *world) rebootMachine() {
	m := pick(w, w.machines...)
	if m.agent == nil {
		return
	}
	w.struck("a machine reboots", m.name)
	m.halt()
	w.after(w.outage(), m.startAgent)
}

func (w *world) cutOffNode() {
	if m := pick(w, w.machines...); m.agent != nil && !m.cut {
		w.struck("a node is cut off", m.name)
		m.cut = true
		w.after(time.Second+w.outage(), func() { m.cut = false })
	}
}

func (w *world) killProcess() {
	if owned := w.owned(); owned != nil {
		p := pick(w, owned...)
		w.struck("a process is killed", p.String())
		p.kill()
	}
}

func (w *world) changeLeader() {
	if w.leader != nil {
		w.struck("the leader changes", w.leader.name)
		w.stopLeader()
		w.after(w.between(0, 5*time.Second), w.startLeader)
	}
}

// jumpClock moves the clock of a node or of the domain. A program that runs goes by the
// monotonic clock, so only its successor sees a jump back.
func (w *world) jumpClock() {
	m, jump, back := pick(w, w.machines...), pick(w, 5*time.Second, time.Minute, time.Hour), w.chance(0.5)
	if back {
		jump = -jump
	}
	switch ofDomain := w.chance(0.5); {
	case ofDomain && w.leader != nil:
		w.struck("a clock jumps", fmt.Sprint(w.leader.name, " by ", jump))
		w.skew, w.judge.clockJumped = w.skew+jump, w.now
		if back {
			w.stopLeader()
			w.startLeader()
		}
	case !ofDomain && m.agent != nil:
		w.struck("a clock jumps", fmt.Sprint(m.name, " by ", jump))
		m.skew += jump
		if back {
			m.stopAgent()
			m.startAgent()
		}
	}
}

// toggleFiler is not counted, as the filer may have no jobs.
func (w *world) toggleFiler() {
	w.weather.filerLatency = fastFiler + slowFiler - w.weather.filerLatency
	w.log("the filer's latency is %v ms", w.weather.filerLatency)
}
