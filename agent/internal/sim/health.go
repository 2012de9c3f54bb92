package sim

import (
	"slices"
	"time"

	"terraform-provider-rh/agent/internal/node/supervise"
	"terraform-provider-rh/internal/api"
)

const (
	// latestCrash is how long a program that crashes late may run, and longWatch is a watch that must catch it.
	latestCrash = 20 * time.Second
	longWatch   = "30s"
	// A service must be back within recoveryTime of the end of an outage, which lasts up to longestUpstreamOutage.
	recoveryTime          = 30 * time.Second
	longestUpstreamOutage = 2 * time.Minute
)

func healthCheck() *api.HealthCheck {
	return &api.HealthCheck{Command: []string{"check"}, Interval: new("5s"), Timeout: new("1s"), Failures: new(int64(2)), StartTimeout: new("5s")}
}

// vitals is how well a process does its work.
type vitals struct {
	// readyAt is when it has started up, and checked is set if it has a health check.
	readyAt time.Duration
	checked bool
	// hung is set if it will never answer again. failedCheck is set once a check has got no answer.
	hung, failedCheck bool
	// launchSkew is that of its machine's clock at the launch.
	launchSkew time.Duration
	// crashedLate is set if its own bug has ended it.
	crashedLate bool
}

// serves reports whether a process would answer a client.
func (p *process) serves() bool { return p.alive() && !p.hung && p.machine.w.now >= p.readyAt }

// startUp gives a process that has been launched the fate of its version.
func (p *process) startUp(r supervise.Record) {
	w := p.machine.w
	p.checked, p.launchSkew = r.Policy.Health.Enabled(), p.machine.skew
	if p.checked && r.Launch == nil {
		p.readyAt = w.now + w.between(0, 200*time.Millisecond)
	}
	switch {
	case w.now < w.upstreamBack[r.Waveform]:
		w.after(w.between(0, time.Second), p.loseUpstream)
	case p.behaviour == hangs:
		p.hung = w.weather.buggy
	case p.behaviour == crashesLate && w.weather.buggy:
		w.after(w.between(3*time.Second, latestCrash), func() {
			p.crashedLate = p.alive()
			p.end(supervise.Exit{Cause: "crashed late"})
		})
	}
}

// check stands in for a health check.
func (p *process) check() supervise.Done {
	switch {
	case !p.alive():
		return supervise.Done{Outcome: supervise.Gone}
	case !p.serves():
		p.failedCheck = true
		return supervise.Done{Outcome: supervise.Error, Cause: "did not answer"}
	}
	return supervise.Done{}
}

// isUnhealthy reports whether its node may end a process without an order. A jump of the clock can use up its start_timeout.
func (p *process) isUnhealthy() bool {
	return p.failedCheck && (p.hung || p.machine.skew > p.launchSkew)
}

// hangProcess strikes a service whose health check is to notice that.
func (w *world) hangProcess() {
	victims := slices.DeleteFunc(w.owned(), func(p *process) bool { return !p.checked || p.hung || p.owner.job })
	if len(victims) > 0 {
		p := pick(w, victims...)
		w.struck("a process hangs", p.String())
		p.hung = true
	}
}

func (p *process) loseUpstream() { p.end(supervise.Exit{Cause: "lost its upstream"}) }

// cutUpstream takes away for a while what all processes of a waveform need, such as a radio or a broker.
func (w *world) cutUpstream() {
	if owned := w.owned(); owned != nil && w.chance(0.2) {
		w.beginOutage(pick(w, owned...).owner.waveform, w.between(time.Second, pick(w, 20*time.Second, longestUpstreamOutage)))
	}
}

func (w *world) beginOutage(waveform string, length time.Duration) {
	if w.now < w.upstreamBack[waveform]+recoveryTime && w.upstreamBack[waveform] > 0 {
		return // The last one has yet to be judged.
	}
	w.struck("an upstream is away", waveform)
	w.upstreamBack[waveform] = w.now + length
	for _, p := range w.owned() {
		if p.owner.waveform != waveform {
			continue
		}
		p.loseUpstream()
		if p.owner.rolledOut && !p.owner.job {
			w.after(length, func() { w.judge.expectBack(p.owner, p.machine) })
		}
	}
}

// expectBack is told of a service whose outage has just ended. Its node must launch it again without an apply,
// unless the node has no agent or the domain has ordered its end.
func (j *judge) expectBack(o *owner, m *machine) {
	w, watching, ended := j.w, m.agent, j.w.now
	w.after(recoveryTime, func() {
		switch {
		case watching == nil || watching.over || j.tombstoned[o.id]:
		case o.launchedAt < ended && m.processOf(o.id) == nil:
			w.fail("%s/%s (%s) is not back %s after its upstream", o.waveform, o.part, o.id, recoveryTime)
		default:
			w.Work["services back after an outage"]++
		}
	})
}

// checkNoBadVersion holds that an apply does not succeed with a new version that hangs, or that has crashed during its watch.
func (j *judge) checkNoBadVersion(a *apply) {
	watched := a.Waveform.Watch() > latestCrash && j.clockJumped < a.began
	for _, o := range api.Sorted(j.owners) {
		if p := o.first; p.written == a.serial && (p.behaviour == hangs && p.hung || p.crashedLate && watched) {
			j.w.fail("%s has succeeded, though %s %s", a.key(), p, p.behaviour)
		}
	}
}
