package domain

import (
	"encoding/json"
	"maps"

	"terraform-provider-rh/internal/api"
)

// keepsake goes to a node with each instance, and comes back if the domain has lost its
// record. With it an apply takes the instance up again as it is.
type keepsake struct {
	WaveformID string              `json:"waveform_id"`
	Revision   string              `json:"revision"`
	Holding    api.Holding         `json:"holding,omitempty"`
	Listeners  map[string]listener `json:"listeners,omitempty"`
	Choice     *choice             `json:"choice,omitempty"`
	Inherited  *inheritance        `json:"inherited,omitempty"`
	Requeued   int                 `json:"requeued,omitempty"`
	// Job is what it was granted of filers and licence pools. Release 0.1.0 did not record that.
	Job *api.Job `json:"job,omitempty"`
	// Summarized is set if Revision is a summary hash; see revision.go.
	Summarized bool `json:"summarized,omitempty"`
}

func (v *version) keepsake(w *waveform, part, revision string, ports []api.PortVariable) json.RawMessage {
	k := keepsake{WaveformID: w.Ref.ID, Revision: revision, Holding: v.Holdings[part], Listeners: map[string]listener{}, Requeued: v.Requeued[api.ComponentName(part)]}
	k.Job = new(v.Spec.Component(part).Job)
	k.Summarized = v.isSummarized(part)
	for _, port := range ports {
		if port.Listens {
			k.Listeners[port.Stream] = v.Listeners[port.Stream]
		}
	}
	if c, chosen := v.Choices[part]; chosen {
		k.Choice = &c
	}
	if from, inherits := v.Inherited[part]; inherits {
		k.Inherited = &from
	}
	return encode(k)
}

// recorded returns the version that the domain has of what p updates, or nil.
func (d *Core) recorded(p api.Proposal) *version {
	if w := d.waveforms.rows[p.Name]; w != nil && w.Ref.ID == p.Prior.ID {
		return w.Current
	}
	return nil
}

// reclaimable returns the orphans that an apply of p takes up or ends.
func (d *Core) reclaimable(p api.Proposal) []orphan {
	if p.Waveform == nil || p.Reclaim == "" && d.recorded(p) == nil {
		return nil
	}
	return d.orphans(p.Name)
}

// before returns the version that a proposal starts from, or nil. If nodes have
// instances of it that the domain has lost, it is one that stands for what runs.
//
// The spec of a lost instance is unknown, so the proposed one fills the gap. That will do
// to tell what restarts, but not to tell what fits: use replaced for that.
func (d *Core) before(p api.Proposal) *version {
	current, orphans := d.recorded(p), d.reclaimable(p)
	if len(orphans) == 0 {
		return current
	}
	was := api.Value(current, version{})
	v := &version{
		Spec: *p.Waveform, Origin: p.Origin, layout: layout{api.Placement{}, api.Holdings{}}, Nodes: was.Nodes, Requeued: map[string]int{},
		Revisions: map[string]string{}, Listeners: map[string]listener{}, Choices: map[string]choice{}, Inherited: map[string]inheritance{},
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
			v.Placement[o.Component], v.Revisions[o.Component] = o.node, o.Revision
		}
		if delete(v.Holdings, o.Component); o.Holding != nil {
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

// reclaim gives a roll-out the orphans. It keeps those that are as they should be.
func (d *Core) reclaim(w *waveform, orphans []orphan) {
	w.Rollout.Reclaimed = map[string]string{}
	for _, o := range orphans {
		in := &instance{Node: o.node, Revision: o.Revision, Holding: o.Holding, Reclaimed: true, Unassigned: true}
		if in.ID, in.Waveform, in.Component, in.Goal = o.ID, w.Name, o.Component, api.GoalStage; o.launched() {
			in.Goal = api.GoalRun
		}
		w.add(in)
		d.setStatus(in, o.InstanceStatus)
		w.Rollout.Reclaimed[in.Component] = in.ID
	}
}

// releaseReclaimed leaves them running, as they were found, when a create is taken back.
func (d *Core) releaseReclaimed(w *waveform) {
	for _, in := range w.inOrder() {
		if in.Reclaimed && !in.Ending {
			w.remove(in)
			d.dropStatus(in.Node, in.ID)
		}
	}
}

// mayHide reports whether a node could run the waveform without the domain's knowing.
func (d *Core) mayHide(node, waveform string) bool {
	for id := range d.tombstonesOn[node] {
		if d.tombstones.rows[id].Waveform == waveform {
			return false
		}
	}
	l, n := d.links[node], d.nodes.rows[node]
	return (l == nil || !l.reported) && !d.forgotten(node) && (n == nil || !api.Value(n.Spec.Fenced, false))
}

// warnOfOrphans says what the apply does with them.
func (pl *planner) warnOfOrphans(planned map[string]string) {
	kept, ended := map[string]bool{}, map[string]bool{}
	for _, o := range pl.d.orphans(pl.Name) {
		if label := api.Printable(o.Component) + " on " + o.node; planned[o.Component] == o.Revision {
			kept[label] = true
		} else if api.ValidPartName(o.Component) {
			ended[label] = true
		}
	}
	if len(kept) > 0 {
		pl.warn("Waveform "+pl.Name+" takes up what the domain had lost", nil, "These run as configured, and are not restarted: %s.", joinKeys(kept))
	}
	if len(ended) > 0 {
		pl.warn("The configuration of "+pl.Name+" differs from what runs", nil, "The domain had lost its record of these, and the apply ends or restarts them: %s.", joinKeys(ended))
	}
}
