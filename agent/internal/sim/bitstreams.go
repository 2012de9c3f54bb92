package sim

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"terraform-provider-rh/internal/api"
)

// Users change the bitstream of this accelerator, and leave the other as it is.
const (
	changingClass       = "FFT"
	changingAccelerator = slotName + " " + changingClass
)

// bitstreams returns the SourceHashes of a node with one version of that bitstream.
func bitstreams(version int) map[string]string {
	return map[string]string{changingAccelerator: fmt.Sprintf("b%063x", version), slotName + " FIR": fmt.Sprintf("c%063x", 0)}
}

// latestBitstream returns the version that the users of all nodes want, which changes now and then in a storm.
func (w *world) latestBitstream() int { return int(w.now / (20 * time.Second)) }

func (j *judge) noteReprogrammings() {
	for name, w := range j.w.leader.core.State.Waveforms.Rows {
		if w.Rollout != nil && w.Rollout.Reprogramming != "" {
			j.reprogrammed[name] = j.w.now
		}
	}
}

// mayBeReprogrammed reports whether the change of a node may stop p.
func (j *judge) mayBeReprogrammed(p *process) bool {
	may := j.reprogrammed[p.owner.waveform] >= j.assigned[p.owner.id] && p.units[changingClass] != nil && !p.owner.oneShot
	if may && j.w.weather.stormy {
		j.w.Work["holders stopped for a bitstream in a storm"]++
	}
	return may
}

// checkOneBitstream is told of a launch, and checks that no replica of its component runs another bitstream.
func (j *judge) checkOneBitstream(p *process, others []*process) {
	if p.units[changingClass] == nil || j.restoredAt > 0 || j.writtenOff(p) {
		return
	}
	for _, other := range others {
		isReplica := other.owner.waveform == p.owner.waveform && api.ComponentName(other.owner.part) == api.ComponentName(p.owner.part)
		// An update may replace a component by one that is elsewhere.
		if isReplica && other.written == p.written && other.units[changingClass] != nil && other.machine.bitstream != p.machine.bitstream && !j.writtenOff(other) {
			j.w.fail("%s is launched while %s runs another bitstream", p, other)
		}
	}
}

// bitstreamDrill changes a bitstream under two waveforms that share the slots of all nodes, while a slot refuses
// it or agents and the domain crash. It returns with the waveforms destroyed and the first bitstream back.
func (w *world) bitstreamDrill() {
	holders := []*user{w.userOf("fixed"), w.userOf("fixedsad")}
	for i, u := range holders {
		c := program{behaviour: runs, written: w.nextSerial(), memoryMB: 10}.component(changingClass, 1)
		c.StartOrder = new(int64(1))
		spec := &api.WaveformSpec{Name: u.name, Nodes: nodeNames[:1], Components: map[string]api.Component{"x": asREDHAWK(c)}}
		if i == 0 {
			c.PerNode = new(true)
			spec.Nodes, spec.Components["x"] = nil, c
		}
		complete(w, spec)
		u.mustConfigure(api.Spec{Waveform: spec})
	}
	running := 0
	for range 3 {
		version, refuses := w.nextSerial(), w.chance(0.4)
		if refuses {
			pick(w, w.machines...).refusedBitstream = bitstreams(version)[changingAccelerator]
		}
		w.after(w.between(0, 10*time.Second), func() { pick(w, (*world).crashAgent, (*world).changeLeader, (*world).killProcess)(w) })
		err := w.applyBitstream(version)
		switch {
		case err == nil && refuses:
			w.fail("a bitstream was applied although a slot refuses it")
		case err == nil:
			running = version
			w.Work["bitstreams changed"]++
		default:
			w.Work["bitstreams not changed"]++
		}
		w.wait(10 * time.Second)
		w.expect(func() string { return cmp.Or(w.unrest(), w.otherBitstream(running)) })
	}
	for _, u := range holders {
		u.removeAll()
	}
	w.must(w.applyBitstream(0))
}

// applyBitstream applies the nodes one after another, and returns the outcome for the last that it gets to.
func (w *world) applyBitstream(version int) (err error) {
	first := pick(w, 0, 1, 2)
	for _, name := range slices.Concat(nodeNames[first:], nodeNames[:first]) {
		u, spec := w.userOf(name), nodeSpec(name)
		spec.SourceHashes = bitstreams(version)
		err = u.runToEnd(func(a *apply) {
			a.Node = spec
			u.plan(a)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// otherBitstream names a node that the domain shows with another version of the bitstream, or that runs one.
func (w *world) otherBitstream(version int) string {
	want := bitstreams(version)[changingAccelerator]
	for _, m := range w.machines {
		node, _ := w.leader.core.Read(api.KindNode, m.name)
		if node.Node.SourceHashes[changingAccelerator] != want || m.slotUser() != nil && m.bitstream != want {
			return m.name + " has another bitstream"
		}
	}
	return ""
}
