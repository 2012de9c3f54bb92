package core

import (
	"maps"
	"slices"

	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/internal/api"
)

// hardwareOf returns what a node is to keep looking for.
func (c *Core) hardwareOf(node string) nodeapi.Hardware {
	spec := c.State.NodeInfo(node).Spec()
	hardware := nodeapi.Hardware{DevicePaths: spec.ResourceProviders.DevicePaths(), Radios: c.State.RadiosOn(node)}
	if hardware.Radios != nil {
		hardware.RadioEnv = spec.Env
	}
	return hardware
}

// CheckHardware has nodes look for the devices and radios that a preview depends on, and probe new radios. They
// report what they find in their facts. The result warns of each node that has not answered.
//
// mayApply is set if the caller could apply the plan. Only then does a node use an env that is merely planned,
// since an env can choose the program that it runs.
func (c *Core) CheckHardware(request api.PreviewRequest, mayApply bool) Inquiry[[]api.Warning] {
	queries := map[string]nodeapi.Query{}
	ask := func(node string, hardware nodeapi.Hardware) {
		if c.State.Connected(node) && c.State.NodeInfo(node).Facts().Protocol > 0 {
			queries[node] = nodeapi.Query{Hardware: &hardware}
		}
	}
	// The nodes are asked about all their radios only once in a run, but each preview waits until that has been done.
	asksAll := request.Waveform != nil && request.Waveform.AsksForRadios() && !c.Scheduler.HasCheckedRadios(request.Run)
	switch {
	case request.Node != nil:
		paths := request.Node.ResourceProviders.DevicePaths()
		if paths != nil && !slices.Equal(paths, c.hardwareOf(request.Name).DevicePaths) {
			ask(request.Name, nodeapi.Hardware{DevicePaths: paths})
		}
	case request.Radio != nil && !request.Unknown.Touch(api.Path{"node"}) && !request.Unknown.Touch(api.Path{"args"}):
		spec := *request.Radio
		if request.Unknown.Touch(api.Path{"tuners"}) {
			spec.Tuners = map[string]api.Tuner{} // They will be declared.
		}
		planned := c.Scheduler.ViewOfRun(request.Run).NodeInfo(spec.Node)
		if isUsableEnv(planned, c.State.NodeInfo(spec.Node), mayApply) {
			ask(spec.Node, nodeapi.Hardware{Radios: []api.RadioSpec{spec}, RadioEnv: planned.Spec().Env})
		}
	case asksAll:
		for _, radio := range c.State.Radios.Rows {
			node := radio.Spec.Node
			ask(node, nodeapi.Hardware{Radios: c.State.RadiosOn(node), RadioEnv: c.State.NodeInfo(node).Spec().Env})
		}
	}
	return Inquiry[[]api.Warning]{Queries: queries, Conclude: func(answers map[string]nodeapi.Answer) (warnings []api.Warning, _ error) {
		if asksAll {
			c.Scheduler.NoteCheckedRadios(request.Run)
		}
		for node, answer := range api.Sorted(answers) {
			if answer.Failure != "" {
				warnings = append(warnings, state.Warning("The hardware of "+node+" was not checked", nil,
					"The plan goes by what the node last reported of its devices and radios: %s.", api.Printable(answer.Failure)))
			}
		}
		return warnings, nil
	}}
}

func isUsableEnv(planned, present *state.NodeInfo, mayApply bool) bool {
	return !planned.Unknown.Touch(api.Path{"env"}) && (mayApply || maps.Equal(planned.Spec().Env, present.Spec().Env))
}

// askForRadios adds to the queries of a search that each node list its radios.
func (c *Core) askForRadios(queries map[string]nodeapi.Query) {
	for node, query := range queries {
		query.ListRadios = &nodeapi.Hardware{RadioEnv: c.State.NodeInfo(node).Spec().Env}
		queries[node] = query
	}
}

// radiosIn returns the answers to that by node, for the nodes that have something to tell.
func radiosIn(answers map[string]nodeapi.Answer) map[string]api.NodeRadios {
	radios := map[string]api.NodeRadios{}
	for node, answer := range answers {
		if found := answer.Radios; found.Attached != nil || found.DriversInUse != nil || found.Failure != "" {
			radios[node] = found
		}
	}
	return radios
}

// providersIn returns the resource providers that nodes have found, for those whose rh_node lacks one of them.
func (c *Core) providersIn(answers map[string]nodeapi.Answer) map[string]api.ResourceProviders {
	found := map[string]api.ResourceProviders{}
	for node, answer := range answers {
		for name := range answer.Providers {
			_, declared := c.State.NodeInfo(node).Spec().ResourceProviders[name]
			if !declared {
				found[node] = answer.Providers
			}
		}
	}
	return found
}
