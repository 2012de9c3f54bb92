package api

import (
	"slices"
	"strconv"
)

// The names that the one component of an rh_device with spd_file has.
const (
	LoneDevice  = "device"
	LoneService = "service"
)

// waveformAttributes are those of an rh_device that mean the same in a waveform. Those that are not
// here or in fileAttributes are settings of each component.
var waveformAttributes = []string{"name", "started", "settle_time", "connections", "bindings", "skip", "allow_env_loss", "properties", "operator_properties", "timeouts"}

// fileAttributes are those without which the files of an rh_device cannot be worked into a spec.
var fileAttributes = []string{"spd_file", "dcd_file", "label", "identifier", "parent"}

// FileAttribute names the attribute that leads to its files.
func (s DeviceSpec) FileAttribute() string {
	if s.DCDFile != nil {
		return "dcd_file"
	}
	return "spd_file"
}

// Waveform returns as much of its workload as does not depend on its files, with the given components.
func (s DeviceSpec) Waveform(components ...string) WaveformSpec {
	w := WaveformSpec{
		Name: s.Name, Nodes: []string{s.Node}, Started: s.Started, SettleTime: s.SettleTime, AllowEnvLoss: s.AllowEnvLoss,
		Components: map[string]Component{},
	}
	for _, name := range components {
		w.Components[name] = s.Component
	}
	return w
}

// WaveformPaths returns where values of the rh_device are in its workload, which has the given components.
func (s DeviceSpec) WaveformPaths(paths Paths, components ...string) (moved Paths) {
	for _, p := range paths {
		switch {
		case p[0] == "node":
			moved = append(moved, Path{"nodes", "0"})
		case slices.Contains(fileAttributes, p[0]) || p[0] == "skip" && s.SPDFile == nil:
			moved = append(moved, Path{"sad_file"}, p)
		case p[0] == "properties" && s.SPDFile != nil && len(components) == 1:
			moved = append(moved, Path{"properties", components[0]}.To(p[1:]...))
		case slices.Contains(waveformAttributes, p[0]):
			moved = append(moved, p)
		default:
			for _, name := range components {
				moved = append(moved, Path{"components", name}.To(p...))
			}
		}
	}
	return moved
}

// DevicePath undoes WaveformPaths. It returns nil for a value that no one attribute of the rh_device gives.
func DevicePath(p Path) Path {
	switch {
	case len(p) == 0 || p[0] == "sad_file" || p[0] == "components" && len(p) < 3:
		return nil
	case p[0] == "nodes":
		return Path{"node"}
	case p[0] == "components":
		return p[2:]
	case p[0] == "operator_properties":
		return p[:1]
	case p[0] == "properties" && len(p) > 1 && (p[1] == LoneDevice || p[1] == LoneService):
		return Path{"properties"}.To(p[2:]...)
	}
	return p
}

// validate lists what is wrong with s, as far as that can be told without its files.
func (s DeviceSpec) validate(unknown Paths) []Problem {
	c := newChecker(unknown)
	given := func(attribute string, value *string) bool { return value != nil || unknown.Touch(Path{attribute}) }
	if s.SPDFile != nil && s.DCDFile != nil || !given("spd_file", s.SPDFile) && !given("dcd_file", s.DCDFile) {
		c.fail(nil, "set either spd_file, for one device or service, or dcd_file, for all those of a node")
	}
	for attribute, value := range Sorted(map[string]*string{"label": s.Label, "identifier": s.Identifier, "parent": s.Parent}) {
		switch {
		case value == nil:
		case s.DCDFile != nil:
			c.fail(Path{attribute}, "this goes with spd_file; a DCD gives each of its devices its own")
		default:
			c.word(Path{attribute}, *value)
		}
	}
	if s.Tuners != nil && len(s.Tuners) == 0 {
		c.fail(Path{"tuners"}, "the list is empty; leave the attribute out to go by what the device reports")
	}
	for i, t := range s.Tuners {
		t.check(c, Path{"tuners", strconv.Itoa(i)})
	}
	// The settings are checked as those of a component with a command are, and again once the files are read.
	s.Command = []string{LoneDevice}
	s.Health = nil
	standIn := Spec{Waveform: new(s.Waveform(LoneDevice))}
	for _, problem := range standIn.Validate(slices.DeleteFunc(s.WaveformPaths(unknown, LoneDevice), func(p Path) bool { return p[0] == "sad_file" })) {
		c.refuse(DevicePath(problem.Path), "%s", problem.Message)
	}
	return c.problems
}
