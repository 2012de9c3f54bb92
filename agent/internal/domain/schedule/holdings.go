package schedule

import (
	"maps"
	"slices"

	"terraform-provider-rh/agent/internal/domain/schedule/inventory"
	"terraform-provider-rh/agent/internal/domain/schedule/placement"
	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/internal/api"
)

// holding is what one part holds, with the part's name as in "scan/rx".
type holding struct {
	api.Holding
	name, node string
	// uses are those of its component. An orphan's are not known.
	uses []api.DeviceUse
}

// holdings returns what all but the subjects hold.
func (v *View) holdings(subjects []state.Workload) (all []holding) {
	for key, allocations := range api.Sorted(maps.Collect(v.About(state.TopicResources))) {
		if slices.ContainsFunc(subjects, func(c state.Workload) bool { return c.Key() == key }) {
			continue
		}
		for _, alloc := range allocations {
			for part, held := range api.Sorted(alloc.Holdings) {
				if !alloc.Lost[part] {
					all = append(all, holding{v.followRenames(alloc.Placement[part], held), alloc.Name() + "/" + part, alloc.Placement[part], alloc.Waveform.Component(part).Uses})
				}
			}
		}
	}
	for node := range api.Sorted(v.sch.NodesWithOrphans) {
		for _, o := range v.orphansBeside(v.NodeInfo(node), subjects) {
			if o.Holding != nil {
				all = append(all, holding{Holding: o.Holding, name: o.HolderName(), node: node})
			}
		}
	}
	return all
}

// Held returns, by node, what all but the subjects hold of the providers.
func (v *View) Held(subjects []state.Workload) map[string][]inventory.Held {
	held := map[string][]inventory.Held{}
	for _, h := range v.holdings(subjects) {
		if resources := h.Resources(); resources != nil {
			held[h.node] = append(held[h.node], inventory.Held{Holder: h.name, Holding: resources})
		}
	}
	return held
}

// addInventories gives each node of a problem its free resources, if any unit asks for some.
func (v *View) addInventories(p *placement.Problem, subjects []Subject, workloads []state.Workload) {
	if !p.AsksForResources() {
		return
	}
	held := v.Held(workloads)
	for i, node := range p.Nodes {
		s := v.NodeInfo(node.Name)
		p.Nodes[i].Inventory = s.Inventory(held[node.Name]).Without(v.withheldDevices(s, subjects))
	}
}

// checkProviders refuses a change to a node's providers that would take something from its holder.
func (v *View) checkProviders(spec api.NodeSpec) *api.Error {
	next := v.sch.NewNodeInfo(spec.Name, &state.Node{Spec: spec})
	if orphans := next.Providers().Orphans(); len(orphans) > 0 && next.Agent != nil {
		return &api.Error{Code: api.CodeInvalid, Problem: orphans[0]}
	}
	if was := v.sch.NodeInfo(spec.Name); !state.SameJSON(was.Spec().ResourceProviders, spec.ResourceProviders) {
		renamed := func(h api.Holding) api.Holding {
			return spec.ResourceProviders.FollowRenames(was.Spec().ResourceProviders, h)
		}
		if losses := was.Inventory(v.Held(nil)[spec.Name]).Losses(next.Providers(), renamed); len(losses) > 0 {
			return api.Errorf(api.CodeNoFit, "%s\n\nChange or destroy the holders first, in an apply of their own.", losses[0].Message).At(losses[0].Path...)
		}
	}
	return nil
}

// SlotsFor returns the slots that a part's node must program before each launch.
func SlotsFor(s *state.NodeInfo, holding api.Holding) model.Slots {
	holding = holding.Resources()
	if holding == nil {
		return model.Slots{}
	}
	slots := model.Slots{Covers: s.Providers().Covers(holding), MoreDevices: s.Providers().MoreDevices(holding)}
	for _, grant := range holding {
		slot := s.Spec().ResourceProviders[grant.Slot]
		if grant.Slot != "" && !slices.ContainsFunc(slots.Needs, func(p model.Programming) bool { return p.Slot == grant.Slot }) {
			accelerator, bitstream := slot.Accelerators[grant.Accelerator], s.Bitstream(grant.Slot, grant.Accelerator).ID
			slots.Needs = append(slots.Needs, model.Programming{
				Slot: grant.Slot, Accelerator: grant.Accelerator, Command: accelerator.Command, Timeout: accelerator.ProgramTimeout(),
				Bitstream: bitstream, Bundle: s.Spec().SourceHashes[grant.Provider],
				Env: s.Spec().Env, ThereAtBoot: api.Value(slot.Programmed, "") == grant.Accelerator && bitstream == "",
			})
		}
	}
	return slots
}

// SlotsAtBoot returns the accelerator that each of a node's programmable slots has at boot, or "".
func SlotsAtBoot(s *state.NodeInfo) map[string]string {
	if s.Node == nil {
		return nil
	}
	slots := map[string]string{}
	for name, provider := range s.Node.Spec.ResourceProviders {
		if len(provider.Accelerators) > 0 {
			slots[name] = api.Value(provider.Programmed, "")
		}
	}
	return slots
}

// checkHostedHoldings refuses libraries that one process would have to tell different things.
func checkHostedHoldings(v *state.Version) error {
	for _, h := range api.Sorted(v.Hosts) {
		askedBy := map[string]string{}
		for _, guest := range h.Guests {
			for class := range api.Sorted(v.Spec.Components[guest].Resources) {
				if other := askedBy[class]; other != "" {
					return api.Errorf(api.CodeInvalid, "%s and %s share a ComponentHost on %s, and so its variables. Only one of them can ask for %s.",
						other, guest, h.Node, class).At("components", guest, "resources")
				}
				askedBy[class] = guest
			}
			for name := range api.Sorted(v.Spec.Components[guest].Tuners) {
				if other := askedBy["tuner "+name]; other != "" {
					return api.Errorf(api.CodeInvalid, "%s and %s share a ComponentHost on %s, and so its variables. Only one of them can name a tuner %s.",
						other, guest, h.Node, name).At("components", guest, "tuners")
				}
				askedBy["tuner "+name] = guest
			}
		}
	}
	return nil
}
