package model

import (
	"slices"

	"terraform-provider-rh/internal/api"
)

// Protocol is what this release's agents report in their Facts. Those of release 0.1.0 report none, which reads as 0.
// Raise it in the first release whose nodes act on a new attribute.
const Protocol = 1

// nodeAttributes are those that a node has to act on, each with the first Protocol that does.
// An older agent would take the assignment and ignore them.
var nodeAttributes = []struct {
	name  string
	since int
	isSet func(api.Component) bool
}{
	{"health", 1, func(c api.Component) bool { return c.Health != nil && CheckOf(c).Enabled() }},
	{"max_restarts", 1, func(c api.Component) bool { return c.MaxRestarts != nil }},
	{"stop_signal", 1, func(c api.Component) bool { return api.Value(c.StopSignal, api.StopSignals[0]) != api.StopSignals[0] }},
	{"register_timeout", 1, func(c api.Component) bool { return c.RegisterTimeout != nil }},
	{"cpu_limit", 1, func(c api.Component) bool { return c.CPULimit != nil }},
	{"memory_limit_mb", 1, func(c api.Component) bool { return c.MemoryLimitMB != nil }},
	{"secrets", 1, func(c api.Component) bool { return len(c.Secrets) > 0 }},
	{"tuners", 1, func(c api.Component) bool { return c.AsksForRadios() }},
	{"secret_files", 1, func(c api.Component) bool { return len(c.SecretFiles) > 0 }},
}

// startFirstSince is the first Protocol whose nodes let two copies share a working directory and a log.
const startFirstSince = 1

// devicesSince is the first Protocol whose nodes run REDHAWK devices and services, and allocate on devices.
const devicesSince = 1

// channelsSince is the first Protocol whose nodes serve event channels.
const channelsSince = 1

// seatsSince is the first Protocol whose nodes run a licence pool's free_command.
const seatsSince = 1

// startOrderSince is the first Protocol whose nodes heed StartsInTurn.
const startOrderSince = 1

// KeepsStartOrder reports whether the agent can start REDHAWK components in turn by itself.
func (f Facts) KeepsStartOrder() bool { return f.Protocol >= startOrderSince }

// CountsSeats reports whether the agent can run a licence pool's free_command.
func (f Facts) CountsSeats() bool { return f.Protocol >= seatsSince }

// Unsupported returns the path of an attribute that a component needs and the agent is too old for, or nil.
func (f Facts) Unsupported(spec api.WaveformSpec, component string) api.Path {
	if f.Protocol < devicesSince && spec.Kind() == api.KindDevice {
		return api.Path{"nodes", "rh_device"}
	}
	for _, attribute := range nodeAttributes {
		if f.Protocol < attribute.since && attribute.isSet(spec.Components[component]) {
			return api.Path{"components", component, attribute.name}
		}
	}
	allocates := func(use api.BoundUse) bool { return use.Component == component }
	if f.Protocol < devicesSince && slices.ContainsFunc(api.Value(spec.Assembly, api.Assembly{}).BoundUses, allocates) {
		return api.Path{"uses_devices"}
	}
	usesDomain := func(l api.Link) bool { return l.Uses.Component == component && l.Provides.IsServed() }
	if f.Protocol < channelsSince && slices.ContainsFunc(spec.Links(), usesDomain) {
		return api.Path{"connections"}
	}
	if f.Protocol < startFirstSince && spec.StartsFirst() {
		return api.Path{"update", "start_first"}
	}
	return nil
}
