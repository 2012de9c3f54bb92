package domain

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"terraform-provider-rh/agent/internal/inventory"
	"terraform-provider-rh/agent/internal/placement"
	"terraform-provider-rh/internal/api"
)

// providers returns the node's tree, which is made when it is first asked for.
func (s *site) providers() *inventory.Tree {
	if s.tree == nil {
		s.tree = inventory.New(s.spec().ResourceProviders, s.facts().Topology.MemoryMB, s.facts().Slots)
		s.unused = s.tree.State(nil)
	}
	return s.tree
}

// held returns, by node, what all but the subjects hold of the providers.
func (v *view) held(subjects []claim) map[string][]inventory.Held {
	held := map[string][]inventory.Held{}
	for key, stakes := range api.Sorted(maps.Collect(v.about(holdsResources))) {
		if slices.ContainsFunc(subjects, func(c claim) bool { return c.key() == key }) {
			continue
		}
		for _, st := range stakes {
			for part, holding := range api.Sorted(st.Holdings) {
				held[st.Placement[part]] = append(held[st.Placement[part]], inventory.Held{Holder: st.name() + "/" + part, Holding: holding})
			}
		}
	}
	for node := range v.d.strays {
		for _, o := range v.orphansBeside(v.site(node), subjects) {
			if o.Holding != nil {
				held[node] = append(held[node], inventory.Held{Holder: o.holderName(), Holding: o.Holding})
			}
		}
	}
	return held
}

func (s *site) inventory(held []inventory.Held) *inventory.State {
	if tree := s.providers(); held != nil {
		return tree.State(held)
	}
	return s.unused
}

// addInventories is only for a problem that asks for something.
func (v *view) addInventories(p *placement.Problem, claims []claim) {
	if !p.AsksForResources() {
		return
	}
	held := v.held(claims)
	for i, node := range p.Nodes {
		p.Nodes[i].Inventory = v.site(node.Name).inventory(held[node.Name])
	}
}

// checkProviders refuses a change to a node's providers that would take something from its holder.
func (v *view) checkProviders(spec api.NodeSpec) *api.Error {
	next := v.d.newSite(spec.Name, &node{Spec: spec})
	if orphans := next.providers().Orphans(); len(orphans) > 0 && next.agent != nil {
		return &api.Error{Code: api.CodeInvalid, Problem: orphans[0]}
	}
	if was := v.d.site(spec.Name); !sameJSON(was.spec().ResourceProviders, spec.ResourceProviders) {
		if losses := was.inventory(v.held(nil)[spec.Name]).Losses(next.providers()); len(losses) > 0 {
			return api.Errorf(api.CodeNoFit, "%s\n\nChange or destroy the holders first, in an apply of their own.", losses[0].Message).At(losses[0].Path...)
		}
	}
	return nil
}

// slotsFor says what a part's node must see to before each launch.
func (s *site) slotsFor(holding api.Holding) api.Slots {
	if holding == nil {
		return api.Slots{}
	}
	slots := api.Slots{Covers: s.providers().Covers(holding)}
	for _, grant := range holding {
		slot := s.spec().ResourceProviders[grant.Slot]
		if grant.Slot != "" && !slices.ContainsFunc(slots.Needs, func(p api.Programming) bool { return p.Slot == grant.Slot }) {
			accelerator := slot.Accelerators[grant.Accelerator]
			slots.Needs = append(slots.Needs, api.Programming{
				Slot: grant.Slot, Accelerator: grant.Accelerator, Command: accelerator.Command, Timeout: accelerator.ProgramTimeout(),
				Env: s.spec().Env, ThereAtBoot: api.Value(slot.Programmed, "") == grant.Accelerator,
			})
		}
	}
	return slots
}

func (s *site) slotsAtBoot() map[string]string {
	if s.node == nil {
		return nil
	}
	slots := map[string]string{}
	for name, provider := range s.node.Spec.ResourceProviders {
		if len(provider.Accelerators) > 0 {
			slots[name] = api.Value(provider.Programmed, "")
		}
	}
	return slots
}

// warnOfProgramming tells of the slots whose commands the apply will run.
func (pl *planner) warnOfProgramming(next *version) {
	lines := map[string]bool{}
	for part, holding := range next.Holdings {
		node := next.Placement[part]
		if !pl.Waveform.IsStarted() && !pl.Waveform.Component(part).SpeaksCORBA() {
			continue
		}
		for _, p := range pl.view.site(node).providers().Programmings(holding) {
			line := fmt.Sprintf("%s on %s with %s", p.Slot, node, p.Accelerator)
			if p.Was.Accelerator != "" {
				line += ", in place of the idle " + p.Was.Accelerator
			}
			lines[line] = true
		}
	}
	if len(lines) > 0 {
		pl.warn("Waveform "+pl.Name+" will have slots programmed", nil, "Before the components that need them are launched:\n%s",
			indent(strings.Join(slices.Sorted(maps.Keys(lines)), "\n")))
	}
}

// checkHostedHoldings refuses libraries that one process would have to tell different things.
func (v *version) checkHostedHoldings() error {
	for _, h := range api.Sorted(v.Hosts) {
		askers := map[string]string{}
		for _, guest := range h.Guests {
			for class := range api.Sorted(v.Spec.Components[guest].Resources) {
				if other := askers[class]; other != "" {
					return api.Errorf(api.CodeInvalid, "%s and %s share a ComponentHost on %s, and so its variables. Only one of them can ask for %s.",
						other, guest, h.Node, class).At("components", guest, "resources")
				}
				askers[class] = guest
			}
		}
	}
	return nil
}
