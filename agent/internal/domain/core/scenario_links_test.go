package core_test

import (
	"strings"

	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/internal/api"
)

// asREDHAWK turns each component of a waveform into one of a SAD, whose entry point is its command.
func asREDHAWK(p api.Proposal) api.Proposal {
	const build = "cpp"
	p.Waveform.SourceHashes = map[string]string{}
	for name, c := range p.Waveform.Components {
		c.Program = &api.Program{ID: name, Registers: true, Resource: true, Builds: map[string]api.Build{build: {Code: api.Code{EntryPoint: c.Command[0]}}}}
		c.Command, c.Implementations = nil, []api.Implementation{{ID: build, Key: build}}
		p.Waveform.Components[name], p.Waveform.SourceHashes[api.SourceKey(name, build)] = c, strings.Repeat("0", 64)
	}
	return p
}

// linkedStatus is that of a REDHAWK component which has been told to run, and does as its Control says.
func linkedStatus(a model.Assignment) api.InstanceStatus {
	if a.Launch.Code.EntryPoint == "crash" {
		return api.InstanceStatus{State: api.StateFailed, Cause: "crashed"}
	}
	control := api.Value(a.Control, model.Control{})
	status := api.InstanceStatus{State: api.StateRunning, IOR: "IOR:" + a.ID, Applied: control.Version, Started: control.Started}
	for _, wire := range control.Wires {
		if wire.Uses.Gone {
			status.State, status.Cause = api.StateUnconnected, "cannot reach "+wire.Uses.Label
		}
	}
	return status
}
