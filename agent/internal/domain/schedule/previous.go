package schedule

import (
	"cmp"
	"maps"
	"slices"

	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/internal/api"
)

// LayoutOf returns the layout that a change was planned with.
func LayoutOf(change api.Change) state.Layout {
	return state.Layout{Placement: change.Placement, Holdings: change.Holdings}
}

// replacedWorkload returns the workload that p updates in place, if there is one. A reservation that is
// still in use is also updated in place by a create under its name.
//
// Its spec and layout are those that the domain has accepted. Homes and Had say where its parts really
// are, which may differ after a restore.
func (sch *Scheduler) replacedWorkload(p api.Proposal) (state.Workload, bool) {
	if p.Takeover != nil {
		// Processes that are taken over run already, so they have room whatever they are to be charged.
		homes := homesOf(p.Takeover)
		return state.Workload{Spec: p.Spec, Layout: state.Layout{Placement: homes}, Homes: homes}, true
	}
	if r := sch.Reservations.Rows[p.Name]; p.Kind == api.KindReservation && r != nil {
		return r.Workload(), true
	}
	if p.Waveform == nil {
		return state.Workload{}, false
	}
	running := sch.RunningVersion(p)
	if running == nil {
		return state.Workload{}, false
	}
	recorded := cmp.Or(sch.recordedVersion(p), &state.Version{Spec: api.WaveformSpec{Name: p.Name}})
	return state.Workload{Spec: api.Spec{Waveform: &recorded.Spec, Origin: recorded.Origin}, Layout: recorded.Layout, Homes: running.Placement, Had: running.Holdings, Lost: recorded.Lost}, true
}

// proposedWorkload returns the workload that p asks for, with a layout.
func (sch *Scheduler) proposedWorkload(p api.Proposal, at state.Layout) state.Workload {
	old, _ := sch.replacedWorkload(p)
	return state.Workload{Spec: p.Spec, Layout: at, Homes: old.Homes, Had: old.Had}
}

// asksTheSame reports whether p changes nothing that decides its placement, and runs
// where the domain has accepted it. Such a proposal needs no new check.
func (sch *Scheduler) asksTheSame(p api.Proposal) bool {
	old, ok := sch.replacedWorkload(p)
	return ok && p.Takeover == nil && old.Lost == nil && old.Equal(state.Layout{Placement: old.Homes, Holdings: old.Had}) && state.SameJSON(deciding(old.Spec), deciding(p.Spec))
}

// deciding drops what does not decide placement.
func deciding(spec api.Spec) api.Spec {
	if spec.Waveform != nil {
		return api.Spec{Waveform: new(spec.Waveform.Deciding())}
	}
	spec.Origin = nil
	return spec
}

// recordedVersion returns the version that the domain has of what p updates, or nil.
func (sch *Scheduler) recordedVersion(p api.Proposal) *state.Version {
	if w := sch.Waveforms.Rows[p.Name]; w != nil && w.Ref.ID == p.Prior.ID {
		return w.Current
	}
	return nil
}

// reclaimable returns the orphans that an apply of p takes up or ends.
func (sch *Scheduler) reclaimable(p api.Proposal) []state.Orphan {
	if p.Waveform == nil || p.Reclaim == "" && sch.recordedVersion(p) == nil {
		return nil
	}
	return sch.OrphansOf(p.Name)
}

// RunningVersion returns the version that a proposal starts from, or nil. If nodes have
// instances of it that the domain has lost, it is one that stands for what runs.
//
// The spec of a lost instance is unknown, so the proposed one fills the gap. That will do
// to tell what restarts, but not to tell what fits: use replaced for that.
func (sch *Scheduler) RunningVersion(p api.Proposal) *state.Version {
	current, orphans := sch.recordedVersion(p), slices.DeleteFunc(sch.reclaimable(p), sch.IsSecondCopy)
	if len(orphans) == 0 {
		return current
	}
	was := api.Value(current, state.Version{})
	v := &state.Version{
		Spec: *p.Waveform, Origin: p.Origin, Layout: state.Layout{Placement: api.Placement{}, Holdings: api.Holdings{}}, Nodes: was.Nodes, Peers: was.Peers, Lost: maps.Clone(was.Lost), Requeued: map[string]int{},
		Revisions: map[string]string{}, Listeners: map[string]state.Listener{}, Choices: map[string]state.Choice{}, Inherited: map[string]state.Inheritance{},
	}
	v.Spec.Components = maps.Clone(p.Waveform.Components)
	maps.Copy(v.Spec.Components, was.Spec.Components)
	maps.Copy(v.Choices, was.Choices)
	maps.Copy(v.Placement, was.Placement)
	maps.Copy(v.Holdings, was.Holdings)
	maps.Copy(v.Revisions, was.Revisions)
	maps.Copy(v.Listeners, was.Listeners)
	maps.Copy(v.Inherited, was.Inherited)
	maps.Copy(v.Requeued, was.Requeued)
	for _, o := range orphans {
		if api.ValidPartName(o.Component) {
			v.Placement[o.Component], v.Revisions[o.Component] = o.Node, o.Revision
		}
		delete(v.Lost, o.Component)
		delete(v.Holdings, o.Component)
		if o.Holding != nil {
			v.Holdings[o.Component] = o.Holding
		}
		name := api.ComponentName(o.Component)
		if c, configured := p.Waveform.Components[name]; configured {
			c.Job = api.Value(o.Job, c.Job)
			v.Spec.Components[name] = c
		}
		delete(v.Choices, o.Component)
		if o.Choice != nil && p.Waveform.Components[o.Component].Program != nil {
			v.Choices[o.Component] = *o.Choice
		}
		if o.Inherited != nil {
			v.Inherited[o.Component] = *o.Inherited
		}
		maps.Copy(v.Listeners, o.Listeners)
		v.Requeued[name] = o.Requeued
	}
	return v
}
