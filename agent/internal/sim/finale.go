package sim

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"terraform-provider-rh/internal/api"
)

// patience is how long anything may take once the faults have stopped.
const patience = 5 * time.Minute

// finale checks that all converges once the faults have stopped, and that nothing has leaked.
func (w *world) finale() {
	for _, back := range api.Sorted(w.upstreamBack) {
		w.wait(back - w.now)
	}
	w.expect(w.unrest)
	w.relink()
	for _, u := range w.users {
		if u.name == deviceName {
			w.expect(w.misallocated) // Its users have gone before it.
		}
		u.removeAll()
	}
	w.expect(w.leftovers)
	w.fill()
	switch {
	case w.chance(0.25):
		w.users[0].removeAll()
		w.drill()
	case w.chance(0.2):
		w.users[0].removeAll()
		w.compositeDrill()
	case w.chance(0.3):
		w.users[0].removeAll()
		w.allocationDrill()
	case w.chance(0.4):
		w.users[0].removeAll()
		w.bitstreamDrill()
	}
}

// expect runs the world until obstacle returns "".
func (w *world) expect(obstacle func() string) {
	for deadline := w.now + patience; obstacle() != ""; {
		if w.now > deadline {
			w.fail("the faults have stopped, and still %s", obstacle())
		}
		w.wait(time.Second)
	}
}

// unrest says what keeps the world from being at rest, with the domain showing just what runs.
func (w *world) unrest() string {
	if w.leader == nil || slices.ContainsFunc(w.machines, func(m *machine) bool { return m.agent == nil || m.cut || len(m.unplugged) > 0 || !m.agent.delivered }) {
		return "an agent is out of contact"
	}
	for _, u := range w.users {
		if u.apply != nil {
			operation, _ := w.leader.core.Operation(u.apply.key())
			return u.apply.key() + " of " + u.name + " waits for " + cmp.Or(operation.Waiting, "an answer")
		}
	}
	status := w.leader.core.Status()
	var shown []api.ComponentStatus
	for _, waveform := range status.Waveforms {
		if waveform.Rollout != "" {
			return waveform.Name + " waits for " + waveform.Rollout
		}
		shown = append(shown, waveform.Components...)
	}
	for _, node := range status.Nodes {
		if node.Unmanaged != nil && w.judge.restoredAt == 0 {
			return node.Name + " has unmanaged components, though nothing was restored"
		}
		for _, c := range node.Unmanaged {
			if c.State == api.StateUnconnected { // Nobody tells it of a peer's new reference.
				c.State = api.StateRunning
			}
			shown = append(shown, c)
		}
	}
	unshown := w.owned()
	for _, c := range shown {
		i := slices.IndexFunc(unshown, func(p *process) bool { return p.pid == c.PID && p.machine.name == c.Node })
		switch {
		// It waits for a peer in another waveform.
		case c.State == api.StateUnconnected && c.Name == "y" && i >= 0 && w.sourceFor(c.Waveform, true) == nil:
			unshown = slices.Delete(unshown, i, i+1)
		// A program that always crashes can pass its health check first, and is then restarted for ever.
		case c.State == api.StateCrashLoop && w.judge.alwaysCrashes(c):
			unshown = slices.DeleteFunc(unshown, func(p *process) bool { return p.pid == c.PID })
		// A slow crash loop is shown for longer than the run can wait.
		case (c.State == api.StateRunning || c.State == api.StateCrashLoop) && i >= 0 && !unshown[i].paused && !unshown[i].hung:
			unshown = slices.Delete(unshown, i, i+1)
		case c.State == api.StateSuspended:
			unshown = slices.DeleteFunc(unshown, func(p *process) bool { return p.pid == c.PID })
		case !c.State.Over() && !slices.Contains([]api.State{api.StateQueued, api.StateStaged, api.StateFetched}, c.State):
			return fmt.Sprintf("%s/%s on %s is shown as %s with pid %d", c.Waveform, c.Name, c.Node, c.State, c.PID)
		}
	}
	if len(unshown) > 0 {
		return fmt.Sprintf("the domain does not show %v", unshown)
	}
	return cmp.Or(w.disorder(), w.misallocated())
}

// alwaysCrashes reports whether the program that a part has last launched on its node is one that crashes.
func (j *judge) alwaysCrashes(c api.ComponentStatus) bool {
	var last *owner
	for _, o := range api.Sorted(j.owners) {
		if o.waveform == c.Waveform && o.part == c.Name && o.first.machine.name == c.Node && (last == nil || o.launchedAt > last.launchedAt) {
			last = o
		}
	}
	return last != nil && last.first.behaviour == crashes
}

// disorder describes a process that is not connected or configured as its waveform says, or is empty.
func (w *world) disorder() (found string) {
	for _, name := range waveformNames {
		resource, _ := w.leader.core.Read(api.KindWaveform, name)
		spec := resource.Waveform
		if spec == nil || len(w.leader.core.State.OrphansOf(name)) > 0 {
			continue
		}
		found = cmp.Or(found, w.misdirected(name, func(*process) bool { return true }), w.unconnected(spec), w.unlinked(resource, false))
		for _, p := range w.owned() {
			if p.owner.waveform == name {
				found = cmp.Or(found, p.disobedience(spec))
			}
		}
	}
	return found
}

// runToEnd waits for one run of a user, and returns its outcome.
func (u *user) runToEnd(act func(*apply)) (outcome error) {
	u.run(act, func(err error) { outcome = err })
	if !u.w.runUntil(patience, func() bool { return u.apply == nil }) {
		u.w.fail("the faults have stopped, and an apply of %s does not end", u.name)
	}
	return outcome
}

func (u *user) mustApply(act func(*apply)) {
	err := u.runToEnd(act)
	if err != nil {
		u.w.fail("the faults have stopped, and an apply of %s fails: %w", u.name, err)
	}
}

// mustFail is for an apply that the domain has to accept and then take back.
func (u *user) mustFail(act func(*apply)) {
	err := u.runToEnd(act)
	if err == nil || !strings.Contains(err.Error(), "was taken back to the version before.") {
		u.w.fail("a bad version of %s was not taken back: %v", u.name, err)
	}
}

func (u *user) mustConfigure(spec api.Spec) {
	u.mustApply(func(a *apply) {
		a.Spec = spec
		u.plan(a)
	})
}

// removeAll destroys the user's resource, and ends what a restore has left unmanaged.
func (u *user) removeAll() {
	for gone := false; !gone; {
		u.mustApply(func(a *apply) {
			switch {
			case a.Prior.ID != "":
				u.submit(a)
			case a.Reclaim != "":
				u.endUnmanaged(a)
			default:
				gone = true
				u.finish(nil)
			}
		})
	}
}

func (w *world) leftovers() string {
	for _, m := range w.machines {
		if len(m.records) > 0 {
			return fmt.Sprintf("%s keeps %d records of what was destroyed", m.name, len(m.records))
		}
	}
	if owned := w.owned(); owned != nil {
		return fmt.Sprintf("%v run, though all was destroyed", owned)
	}
	return ""
}

// admitNodes gives the fleet its full size.
func (w *world) admitNodes() {
	for _, u := range w.users {
		switch u.kind {
		case api.KindNode:
			u.mustConfigure(api.Spec{Node: nodeSpec(u.name)})
		case api.KindRadio:
			u.mustConfigure(api.Spec{Radio: radioSpec(u.name)})
		case api.KindLicense:
			u.mustConfigure(api.Spec{License: licenseSpec(licenseTotal)})
		}
	}
}

// fill runs a waveform that needs every core, megabyte, device and licence, and a radio on each node. It fits only if none has leaked.
func (w *world) fill() {
	w.admitNodes()
	u := w.users[0]
	whole := program{behaviour: runs, written: w.nextSerial(), cores: 4, memoryMB: machineMemoryMB, licenses: licenseTotal / int64(len(w.machines))}.component(gpu, unitsOfClass)
	whole.Resources[accelerators[0]] = unitsOfClass
	whole.Tuners = map[string]api.TunerRequest{"main": {}}
	whole.Replicas = new(int64(len(w.machines)))
	u.mustConfigure(api.Spec{Waveform: &api.WaveformSpec{Name: u.name, Components: map[string]api.Component{"whole": whole}}})
	w.expect(func() string {
		if len(w.owned()) < len(w.machines) {
			return "a waveform that needs the whole fleet does not run"
		}
		return ""
	})
}
