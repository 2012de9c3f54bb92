package sim

import (
	"maps"
	"slices"

	"terraform-provider-rh/agent/internal/node/supervise"
	"terraform-provider-rh/internal/api"
)

// gpuPaths are the devices of a machine's GPUs, by unit.
var gpuPaths = []string{"/dev/gpu0", "/dev/gpu1"}

// unplugDevice takes a GPU away for a while, which ends the process that uses it.
func (w *world) unplugDevice() {
	m, path := pick(w, w.machines...), pick(w, gpuPaths...)
	if m.unplugged[path] {
		return
	}
	w.struck("a device is unplugged", path+" of "+m.name)
	m.unplugged[path] = true
	for _, p := range slices.Clone(m.processes) {
		if slices.Contains(p.devicePaths, path) {
			p.end(supervise.Exit{Cause: "exited with status 5"})
		}
	}
	w.after(w.outage(), func() { delete(m.unplugged, path) })
}

func (m *machine) absentDevices() []string { return slices.Sorted(maps.Keys(m.unplugged)) }

// absentHardware names a device of an instance that is unplugged, or returns "".
func (m *machine) absentHardware(r supervise.Record) string {
	for _, path := range r.DevicePaths() {
		if m.unplugged[path] {
			return "device " + path
		}
	}
	return ""
}

// checkNothingAbsentIsGiven is told of a change that the domain has accepted. Only a waveform that holds
// a device already may keep it while the domain knows it to be absent.
func (j *judge) checkNothingAbsentIsGiven(a *apply) {
	db := j.w.leader.core.State
	if j.restoredAt > 0 { // What it holds may then be known only from its orphans.
		return
	}
	held := map[[2]string]bool{}
	if w := db.Waveforms.Rows[a.Name]; w != nil && w.Current != nil {
		for part, holding := range w.Current.Holdings {
			for _, path := range api.DevicePathsIn(holding.Variables()) {
				held[[2]string{w.Current.Placement[part], path}] = true
			}
		}
	}
	for part, holding := range api.Sorted(a.Holdings) {
		node := a.Placement[part]
		for _, path := range api.DevicePathsIn(holding.Variables()) {
			if slices.Contains(db.NodeInfo(node).Facts().AbsentDevices, path) && !held[[2]string{node, path}] {
				j.w.fail("%s gives %s the absent device %s of %s", a.key(), part, path, node)
			}
		}
	}
}
