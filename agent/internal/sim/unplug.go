package sim

import (
	"slices"
	"strings"

	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/agent/internal/node/supervise"
	"terraform-provider-rh/internal/api"
)

// gpuPaths are the devices of a machine's GPUs, by unit.
var gpuPaths = []string{"/dev/gpu0", "/dev/gpu1"}

// unplug takes a GPU or a radio away for a while, which ends the process that uses it.
func (w *world) unplug() {
	m := pick(w, w.machines...)
	hardware := pick(w, pick(w, gpuPaths...), pick(w, "serial=0", "serial=1"))
	if m.unplugged[hardware] {
		return
	}
	w.struck("a device or a radio is unplugged", hardware+" of "+m.name)
	m.unplugged[hardware] = true
	for _, p := range slices.Clone(m.processes) {
		opens := slices.ContainsFunc(tunerNames, func(name string) bool { return hardwareOf(p.radios[name]) == hardware })
		if opens || slices.Contains(p.devicePaths, hardware) {
			p.end(supervise.Exit{Cause: "exited with status 5"})
		}
	}
	w.after(w.outage(), func() { delete(m.unplugged, hardware) })
}

// hardwareOf returns a device's path as it is, and of a radio's args only the serial, with which they begin.
func hardwareOf(pathOrArgs string) string {
	hardware, _, _ := strings.Cut(pathOrArgs, ",")
	return hardware
}

// radioFacts tells of the rh_radios that the machine was last told of.
func (m *machine) radioFacts() map[string]model.RadioFacts {
	facts := map[string]model.RadioFacts{}
	for _, spec := range m.listedRadios {
		facts[spec.Args] = model.RadioFacts{Absent: m.unplugged[hardwareOf(spec.Args)]}
	}
	return facts
}

func (m *machine) absentDevices() []string {
	return slices.DeleteFunc(slices.Clone(gpuPaths), func(path string) bool { return !m.unplugged[path] })
}

// absentHardware returns a device or a radio of an instance that is unplugged, or "".
func (m *machine) absentHardware(r supervise.Record) string {
	for _, hardware := range append(r.DevicePaths(), r.RadioArgs()...) {
		if m.unplugged[hardwareOf(hardware)] {
			return hardware
		}
	}
	return ""
}

// placedHardware is a device's path or a radio's args, with its node.
type placedHardware struct{ node, name string }

func hardwareIn(at api.Placement, holdings api.Holdings) (all []placedHardware) {
	for part, holding := range api.Sorted(holdings) {
		for _, path := range api.DevicePathsIn(holding.Variables()) {
			all = append(all, placedHardware{at[part], path})
		}
		for _, grant := range holding.Tuners() {
			all = append(all, placedHardware{grant.Node, grant.Args})
		}
	}
	return all
}

// checkNothingAbsentIsGiven is told of a change that the domain has accepted. Only a waveform that holds
// a device or a radio already may keep it while the domain knows it to be absent.
func (j *judge) checkNothingAbsentIsGiven(a *apply) {
	if j.restoredAt > 0 { // What it holds may then be known only from its orphans.
		return
	}
	db := j.w.leader.core.State
	var held []placedHardware
	if w := db.Waveforms.Rows[a.Name]; w != nil && w.Current != nil {
		held = hardwareIn(w.Current.Placement, w.Current.Holdings)
	}
	for _, given := range hardwareIn(a.Placement, a.Holdings) {
		// A radio that is kept may have been given other args.
		kept := slices.ContainsFunc(held, func(h placedHardware) bool {
			return h.node == given.node && hardwareOf(h.name) == hardwareOf(given.name)
		})
		facts := db.NodeInfo(given.node).Facts()
		if (slices.Contains(facts.AbsentDevices, given.name) || facts.Radios[given.name].Absent) && !kept {
			j.w.fail("%s is given %s of %s, which is absent", a.key(), given.name, given.node)
		}
	}
}
