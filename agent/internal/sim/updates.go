package sim

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"terraform-provider-rh/agent/internal/domain/core"
	"terraform-provider-rh/agent/internal/domain/schedule"
	"terraform-provider-rh/internal/api"
)

// randomUpdate returns settings for update. A version that crashes late mostly gets a watch that can catch it.
func (w *world) randomUpdate(spec *api.WaveformSpec) *api.Update {
	update := &api.Update{MaxParallel: pick(w, nil, nil, new(int64(2))), StartFirst: new(w.chance(0.2)), Watch: new(pick(w, "0s", "0s", "0s", "3s"))}
	for _, c := range api.Sorted(spec.Components) {
		if commandOf(c)[0] == crashesLate && w.chance(0.8) {
			update.Watch = new(longWatch)
		}
	}
	return update
}

// restart is rh-agent restart, for one component or with "" for all.
func (u *user) restart(a *apply, component string) {
	j := u.w.judge
	a.restart = &api.Restart{Waveform: u.name, Component: component, Timeout: a.Timeout}
	a.suspended = maps.Clone(j.promised[u.name])
	j.changing[u.name] = true
	maps.DeleteFunc(j.promised[u.name], func(part, _ string) bool { return a.restarts(part) })
	u.w.log("%s restarts %q of %s", a.key(), component, u.name)
	ask(u, a, func(c *core.Core, _ *schedule.Attempt) (api.Operation, error) {
		refusal := c.Restart(a.key(), *a.restart)
		operation, _ := c.Operation(a.key())
		if refusal == nil {
			resource, _ := c.Read(u.kind, u.name)
			j.startsFirst[u.name] = resource.Waveform.StartsFirst()
		}
		return operation, refusal
	}, func(operation api.Operation) { u.await(a, operation) })
}

func (a *apply) restarts(part string) bool {
	return a.restart.Component == "" || a.restart.Component == api.ComponentName(part)
}

// restarted is told of a restart that has succeeded. No earlier process of its components may be left.
func (j *judge) restarted(a *apply) {
	j.promised[a.Name], j.changing[a.Name] = a.suspended, false
	for _, p := range j.w.owned() {
		o := p.owner
		if o.waveform == a.Name && a.restarts(o.part) && j.assigned[o.id] < a.began && !j.writtenOff(p) && p.written > j.restoredAt {
			j.w.fail("%s has restarted %s, and %s runs on", a.key(), a.Name, p)
		}
	}
}

// drillReplicas is the size of the service that a drill updates.
const drillReplicas = 8

// drill updates a service while no fault strikes a node, so that the number of replicas that serve is the roll-out's
// doing alone. The leader still changes. It returns with the service destroyed.
func (w *world) drill() {
	u := w.users[0]
	update := &api.Update{MaxParallel: pick(w, nil, nil, new(int64(3))), StartFirst: new(w.chance(0.3)), Watch: new(longWatch)}
	least := drillReplicas - int(api.Value(update.MaxParallel, drillReplicas/4))
	if *update.StartFirst {
		least = drillReplicas
	}
	version := func(behaviour string, update *api.Update) func(*apply) {
		return func(a *apply) {
			c := program{behaviour: behaviour, written: a.serial, memoryMB: 10}.component("", 0)
			c.Replicas, c.Health = new(int64(drillReplicas)), healthCheck()
			a.Waveform, a.Timeout = &api.WaveformSpec{Name: u.name, Components: map[string]api.Component{"x": c}, Update: update}, patience
			u.plan(a)
		}
	}
	unwatched := &api.Update{MaxParallel: update.MaxParallel, StartFirst: update.StartFirst}
	u.mustApply(version(runs, unwatched))
	good := w.owned()[0].written

	w.weather.buggy = true
	w.after(w.between(0, 3*time.Second), w.changeLeader)
	w.judge.leastServing = least
	switch w.random.IntN(5) {
	case 0:
		u.mustApply(version(runs, unwatched))
		good = w.owned()[0].written
	case 1:
		u.mustApply(func(a *apply) { u.restart(a, "x") })
	case 2:
		u.mustFail(version(hangs, unwatched))
	case 3:
		w.judge.leastServing = 0 // All replicas may have been replaced before the first one crashes.
		u.mustFail(version(crashesLate, update))
	case 4:
		w.judge.leastServing = 0
		delete(w.upstreamBack, u.name)
		w.beginOutage(u.name, longestUpstreamOutage)
		w.wait(longestUpstreamOutage + recoveryTime + time.Second)
	}
	w.weather.buggy, w.judge.leastServing = false, 0
	w.expect(func() string {
		if slices.ContainsFunc(w.owned(), func(p *process) bool { return p.written != good }) || w.serving() != drillReplicas {
			return fmt.Sprintf("the drill has left %v, and not %d replicas of the good version", w.owned(), drillReplicas)
		}
		return ""
	})
	w.Work["drills"]++
	u.removeAll()
}

// serving counts the parts that have a process which serves.
func (w *world) serving() int {
	parts := map[string]bool{}
	for _, p := range w.owned() {
		if p.serves() {
			parts[p.owner.part] = true
		}
	}
	return len(parts)
}

// checkServing is called whenever a process has ended.
func (j *judge) checkServing() {
	if j.leastServing > 0 && j.w.serving() < j.leastServing {
		j.w.fail("only %d of %d replicas serve, where %d must", j.w.serving(), drillReplicas, j.leastServing)
	}
}
