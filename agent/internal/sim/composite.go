package sim

import (
	"fmt"
	"strings"
	"time"

	"terraform-provider-rh/agent/internal/node/supervise"
	"terraform-provider-rh/internal/api"
)

// parentPoll is how often the driver looks whether a part's parent is still there.
const parentPoll = 100 * time.Millisecond

// compositeSpec is an rh_device whose y is a part of its x. Each is as the apply with the given serial number wrote it.
func compositeSpec(w *world, name string, parent, part int) api.Spec {
	spec := &api.WaveformSpec{Name: name, Nodes: nodeNames[1:2], Components: map[string]api.Component{}}
	for component, written := range map[string]int{"x": parent, "y": part} {
		c := asREDHAWK(program{behaviour: runs, written: written, memoryMB: 10}.component("", 0))
		c.StartOrder = new(int64(1))
		spec.Components[component] = c
	}
	complete(w, spec)
	spec.Assembly.Devices = map[string]api.Device{"x": {}, "y": {Parent: api.End{Component: "x"}}}
	spec.Assembly.Ports = map[string]api.End{externalPort: {Component: "x", Port: "in"}}
	return api.Spec{Waveform: spec}
}

// parentOf stands in for the driver's search for the composite device that r is a part of. It returns nil unless that is up.
func (in *instance) parentOf(r supervise.Record) *process {
	return in.machine.find(func(p *process) bool {
		if p.owner == nil || p.owner.waveform != r.Waveform || p.owner.part != r.Parent().Component || in.instances[p.owner.id] == nil {
			return false
		}
		parent := in.instances[p.owner.id].supervisor.Record()
		return !parent.Ending && parent.Status.IOR == p.reference()
	})
}

// findParent is Prepare for a part.
func (in *instance) findParent(r supervise.Record) supervise.Done {
	parent := in.parentOf(r)
	if parent == nil {
		return supervise.Done{Outcome: supervise.Later, Cause: "is waiting for its parent"}
	}
	return supervise.Done{Site: supervise.Site{Host: parent.id()}}
}

// followParent ends the run of a part with its parent's process, as the driver does.
func (in *instance) followParent(p *process) {
	in.after(parentPoll, func() {
		switch {
		case in.process != p || !p.alive():
		case p.hasLostParent():
			p.onExit = nil
			in.send(supervise.Exit{Cause: "was stopped, as its parent device had ended"})
		default:
			in.followParent(p)
		}
	})
}

func (p *process) hasLostParent() bool {
	return p.parentPID != 0 && p.machine.withPID(p.parentPID) == nil
}

// compositeDrill changes and kills a composite device and its part, while a waveform is connected to it. It returns with both destroyed.
func (w *world) compositeDrill() {
	device, user := w.userOf("fixedsad"), w.userOf("rovingsad")
	written := [2]int{w.nextSerial(), w.nextSerial()}
	device.mustConfigure(compositeSpec(w, device.name, written[0], written[1]))
	connected := &api.WaveformSpec{Name: user.name, Components: map[string]api.Component{"y": device.config.Waveform.Components["y"]}}
	complete(w, connected)
	connected.Assembly.Links = []api.Link{{Key: "tap", ID: "tap", Uses: api.End{Component: "y", Port: "out"}, Provides: api.End{Waveform: device.name, Port: externalPort}}}
	user.mustConfigure(api.Spec{Waveform: connected})

	for range 6 {
		victim := pick(w, "x", "y")
		if w.chance(0.4) {
			written[strings.Index("xy", victim)] = w.nextSerial()
			device.mustConfigure(compositeSpec(w, device.name, written[0], written[1]))
		} else {
			p := w.machines[1].find(func(p *process) bool {
				return p.owner != nil && p.owner.waveform == device.name && p.owner.part == victim
			})
			w.struck("a process is killed", p.String())
			p.kill()
			w.after(w.between(0, time.Second), w.crashAgent)
			w.wait(2 * time.Second)
		}
		w.expect(func() string { return w.compositeUnrest(device.name) })
	}

	err := device.runToEnd(device.submit)
	if err == nil || !strings.Contains(err.Error(), "is still used by") {
		w.fail("the destroy of a device in use was not refused: %v", err)
	}
	user.removeAll()
	device.removeAll()
	w.Work["drills of a composite device"]++
}

// compositeUnrest is unrest for a world in which both devices of name must run, and the part with its present parent.
func (w *world) compositeUnrest(name string) string {
	running := 0
	for _, p := range w.owned() {
		if p.hasLostParent() {
			return fmt.Sprintf("%s has outlived its parent", p)
		}
		if p.owner.waveform == name {
			running++
		}
	}
	if running != 2 {
		return fmt.Sprintf("%d processes of %s run", running, name)
	}
	return w.unrest()
}
