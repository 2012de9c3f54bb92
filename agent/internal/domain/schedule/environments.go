package schedule

import (
	"cmp"
	"maps"

	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/internal/api"
)

// The environment of an imported process is only on its node, and is deleted once nothing there
// has a use for it. This file keeps it with its component through updates and replacements, and
// refuses the changes that would lose it by accident.

const envLossAdvice = "To go ahead without it, put the variables that are needed into env and set allow_env_loss = true on the waveform. " +
	"While the process runs, they can be read in /proc/PID/environ on its node."

// heirsOf decides which component of spec, or which ComponentHost, keeps each imported environment of before. It is the
// one with the same name, or failing that the one with the same command.
func heirsOf(before *state.Version, spec api.WaveformSpec) map[string]state.Inheritance {
	heirs := map[string]state.Inheritance{}
	var renamed map[string]string
	for part, from := range api.Sorted(before.Inherited) {
		name := api.ComponentName(part)
		_, isComponent := before.Spec.Components[name]
		if _, stays := spec.Components[name]; stays || !isComponent {
			heirs[name] = from
			continue
		}
		if renamed == nil {
			renamed = MatchNames(before.Spec.Components, spec.Components)
		}
		if _, matched := spec.Components[renamed[name]]; matched && heirs[renamed[name]].Key == "" {
			heirs[renamed[name]] = from
		}
	}
	return heirs
}

// giveEnvironments gives each heir its environment, if it is on the node that has it.
func giveEnvironments(v *state.Version, heirs map[string]state.Inheritance) {
	v.Inherited = map[string]state.Inheritance{}
	for name, from := range heirs {
		for _, part := range v.Spec.PartsOf(name) {
			if v.NodeOf(part) == from.Node {
				v.Inherited[part] = from
			}
		}
	}
}

// importedComponents names the components of a waveform that have the only copy of an imported environment.
// With create_before_destroy, the waveform that replaces it has them too by the time of the destroy.
func (sch *Scheduler) importedComponents(p api.Proposal) (parts []string) {
	v := sch.recordedVersion(p)
	if v == nil || p.Kind != api.KindWaveform || len(v.Inherited) == 0 {
		return nil
	}
	keptElsewhere := map[string]bool{}
	for name, w := range sch.Waveforms.Rows {
		if name != p.Name && w.Current != nil {
			for _, from := range w.Current.Inherited {
				keptElsewhere[from.Key] = true
			}
		}
	}
	for part, from := range api.Sorted(v.Inherited) {
		if v.Placement[part] != "" && !keptElsewhere[from.Key] {
			parts = append(parts, part)
		}
	}
	return parts
}

// predecessor returns the waveform that a create replaces, under the same name or another, or nil.
func (pl *planner) predecessor() *state.Waveform {
	w := pl.sch.Waveforms.Rows[cmp.Or(pl.Replaces, pl.Name)]
	if w == nil || w.Current == nil {
		return nil
	}
	// A run takes an environment only from a waveform that it destroys.
	destroy := pl.sch.Memos.Rows[state.MemoKey(pl.Run, api.KindWaveform, w.Name, w.Ref.ID)]
	if w.Name == pl.Name && pl.Managed || destroy != nil && destroy.Empty() {
		return w
	}
	return nil
}

// findHeirs returns the version whose imported environments the proposal is to keep, and who is to get them.
// The version is nil if there is none, or if it has been destroyed already.
func (pl *planner) findHeirs() (before *state.Version, heirs map[string]state.Inheritance) {
	if pl.Takeover != nil {
		before = pl.view.FoundVersion(pl.Proposal)
	} else {
		before = pl.sch.RunningVersion(pl.Proposal)
	}
	if before != nil {
		return before, heirsOf(before, *pl.Waveform)
	}
	if w := pl.predecessor(); w != nil {
		heirs = heirsOf(w.Current, *pl.Waveform)
		// The revision that the import showed belongs to a process that ends with its waveform.
		for name, from := range heirs {
			heirs[name] = state.Inheritance{Node: from.Node, Key: from.Key}
		}
		if len(heirs) > 0 {
			pl.memo.Handover = &state.Handover{From: w.Name, FromID: w.Ref.ID, Heirs: heirs}
		}
		return w.Current, heirs
	}
	// Terraform tells only the plan what a create replaces. The apply learns it from the memo,
	// and so does the next plan if the destroy went through and the create did not.
	if len(pl.earlier) > 0 && pl.earlier[0].Handover != nil {
		handover := pl.earlier[0].Handover
		if pl.sch.mayBeApplying(pl.PreviewRequest) || pl.sch.Ref(api.KindWaveform, handover.From).ID != handover.FromID {
			pl.memo.Handover = handover
			return nil, handover.Heirs
		}
	}
	return nil, nil
}

// handedOver returns the environments that the plan of a create has taken from the waveform that it replaces.
func (sch *Scheduler) handedOver(p api.Proposal) map[string]state.Inheritance {
	if plans := sch.earlierPlans(p); len(plans) > 0 && plans[0].Handover != nil {
		return plans[0].Handover.Heirs
	}
	return nil
}

// environmentHomes returns, for each placed part that must keep an imported environment, the node that has it.
// An environment on a node that has been given up is lost already, and holds nothing back.
func (pl *planner) environmentHomes() api.Placement {
	homes := api.Placement{}
	for name, from := range pl.heirs {
		s := pl.view.NodeInfo(from.Node)
		if api.Value(pl.Waveform.AllowEnvLoss, false) || s.Agent == nil || s.Fenced() || s.Lost() && pl.Waveform.Replaces() {
			continue
		}
		for _, part := range pl.Waveform.PartsOf(name) {
			if pl.memo.Placement[part] != "" {
				homes[part] = from.Node
			}
		}
	}
	return homes
}

// strays returns the parts that the placement would move away from the node with their imported environment.
func (pl *planner) strays() api.Placement {
	strays := pl.environmentHomes()
	maps.DeleteFunc(strays, func(part, home string) bool { return pl.memo.Placement[part] == home })
	return strays
}

// stayWithEnvironments places a waveform again if it would leave an imported environment behind.
// If that is not possible, checkEnvironments refuses the plan.
func (pl *planner) stayWithEnvironments() *Misfit {
	pl.inheritsFrom, pl.heirs = pl.findHeirs()
	strays := pl.strays()
	if len(strays) == 0 || pl.Takeover != nil {
		return nil
	}
	why := "The environment that " + state.JoinKeys(strays) + " had at the import is only on " + state.NodesOf(strays) + ". " + envLossAdvice
	pins := pl.view.finishedJobs(pl.Proposal)
	maps.Copy(pins.Placement, pl.environmentHomes())
	at, _, m := pl.view.PlaceLeaving(Subject{Proposal: pl.Proposal, Pins: pins})
	switch {
	case m == nil:
		pl.memo.Layout = at
		if pl.Prior.ID != "" && !pl.applying() {
			pl.warn(pl.subject()+" does not move what was imported", nil, "%s", why)
		}
	case pl.Prior.ID != "" && pl.sch.asksTheSame(pl.Proposal):
		// The configuration is unchanged, so it stays as it is with a warning.
		return &Misfit{Problem: api.Problem{Message: why}}
	}
	return nil
}

// checkEnvironments refuses a plan that would start an imported component without its environment,
// and warns where that is allowed or cannot be helped.
func (pl *planner) checkEnvironments() error {
	if strays := pl.strays(); len(strays) > 0 {
		return api.Errorf(api.CodeInvalid, "This change would start %s elsewhere than on %s, which has the only copy of the environment that it was imported with. "+
			"Let it run there, and it keeps that. %s", state.JoinKeys(strays), state.NodesOf(strays), envLossAdvice).At("components")
	}
	kept, moved, dropped := map[string]bool{}, map[string]bool{}, pl.withoutHeir()
	for name, from := range pl.heirs {
		// Of a per_node component, only the replica on that node has the environment.
		if own := api.ReplicaOn(name, from.Node); pl.Waveform.Components[name].IsPerNode() && pl.memo.Placement != nil && pl.memo.Placement[own] == "" {
			dropped[own] = true
		}
		for _, part := range pl.Waveform.PartsOf(name) {
			if node := pl.memo.Placement[part]; node == from.Node {
				kept[part] = true
			} else if node != "" {
				moved[part] = true
			}
		}
	}
	if added := pl.addedWithoutEnvironment(); len(dropped) > 0 && len(added) > 0 && !api.Value(pl.Waveform.AllowEnvLoss, false) {
		return api.Errorf(api.CodeInvalid, "This change removes %s, with the only copy of the environment that it was imported with, and adds %s. "+
			"If that is a new name for it, change the name in one apply and the command in another, and it keeps its environment. %s",
			state.JoinKeys(dropped), state.JoinKeys(added), envLossAdvice).At("components")
	}
	if pl.applying() {
		return nil
	}
	maps.Copy(dropped, moved)
	if len(dropped) > 0 {
		pl.warn(pl.subject()+" gives up an imported environment", nil,
			"The variables that %s had when it was imported stay only with that component on its node. Whatever takes its place gets just the configured env.", state.JoinKeys(dropped))
	}
	if pl.memo.Handover != nil && len(kept) > 0 {
		pl.warn(pl.subject()+" keeps an imported environment", nil,
			"It replaces waveform %s. The apply starts %s anew, with the environment from the import.", pl.memo.Handover.From, state.JoinKeys(kept))
	}
	return nil
}

// withoutHeir returns the imported components that the proposal removes.
func (pl *planner) withoutHeir() map[string]bool {
	passedOn, dropped := map[string]bool{}, map[string]bool{}
	for _, from := range pl.heirs {
		passedOn[from.Key] = true
	}
	for part, from := range api.Value(pl.inheritsFrom, state.Version{}).Inherited {
		if !passedOn[from.Key] {
			dropped[part] = true
		}
	}
	return dropped
}

// addedWithoutEnvironment returns the proposal's new components that inherit nothing.
func (pl *planner) addedWithoutEnvironment() map[string]bool {
	added := map[string]bool{}
	if pl.inheritsFrom == nil {
		return added
	}
	for name := range pl.Waveform.Components {
		if _, existed := pl.inheritsFrom.Spec.Components[name]; !existed && pl.heirs[name].Key == "" {
			added[name] = true
		}
	}
	return added
}
