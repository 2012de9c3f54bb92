package domain

import (
	"encoding/json"
	"slices"

	"terraform-provider-rh/agent/internal/gpp"
	"terraform-provider-rh/internal/api"
)

// orphan is an instance that a node has and the domain had no record of. It is unmanaged
// until a roll-out reclaims it or a tombstone ends it, and counts until that is through.
type orphan struct {
	api.InstanceReport
	keepsake
	node string
}

// newOrphan takes the keepsake from elsewhere if the node thinks that the domain has it.
func newOrphan(node string, reported api.InstanceReport, reclaimed *instance, earlier []orphan) orphan {
	if i := slices.IndexFunc(earlier, func(o orphan) bool { return o.ID == reported.ID }); reported.Keepsake == nil && i >= 0 {
		reported.Keepsake = earlier[i].Keepsake
	} else if reported.Keepsake == nil && reclaimed != nil {
		reported.Keepsake = reclaimed.Keepsake
	}
	o := orphan{InstanceReport: reported, node: node}
	_ = json.Unmarshal(reported.Keepsake, &o.keepsake) // without one it matches nothing
	return o
}

func (o orphan) launched() bool {
	return !slices.Contains([]api.State{api.StatePending, api.StateFetched, api.StateStaged}, o.State)
}

func (o orphan) holderName() string {
	return api.Printable("the unmanaged " + o.Waveform + "/" + o.Component)
}

// runs reports whether the orphan has a process, or will be given one again.
func (o orphan) runs() bool { return o.launched() && !o.State.Over() }

// unmanagedJobs returns the orphans that use filers or licences now, and that no assignment accounts for.
func (d *Core) unmanagedJobs() []orphan {
	var jobs []orphan
	for node := range d.strays {
		for _, o := range d.links[node].orphans {
			_, in := d.instanceOn(node, o.Waveform, o.ID)
			if (in == nil || in.Unassigned) && o.runs() && o.Job != nil && o.Job.IsJob() {
				jobs = append(jobs, o)
			}
		}
	}
	return jobs
}

func (d *Core) isUnmanaged(o orphan) bool {
	_, in := d.instanceOn(o.node, o.Waveform, o.ID)
	return in == nil && d.tombstones.rows[o.ID] == nil
}

func (d *Core) unmanagedOn(node string) []orphan {
	return slices.DeleteFunc(slices.Clone(d.link(node).orphans), func(o orphan) bool { return !d.isUnmanaged(o) })
}

// orphans returns the unmanaged under a waveform's name, the ones that have been launched last.
func (d *Core) orphans(waveform string) []orphan {
	var waiting, launched []orphan
	for node := range api.Sorted(d.strays) {
		for _, o := range d.links[node].orphans {
			switch {
			case o.Waveform != waveform || !d.isUnmanaged(o):
			case o.launched():
				launched = append(launched, o)
			default:
				waiting = append(waiting, o)
			}
		}
	}
	return append(waiting, launched...)
}

// formerID is that of the waveform which the orphans were of, or "".
func formerID(orphans []orphan) string {
	if len(orphans) == 0 || !api.ValidName(orphans[len(orphans)-1].WaveformID) {
		return ""
	}
	return orphans[len(orphans)-1].WaveformID
}

// orphansBeside returns those of a node that no claim stands for, and that are still there in this view.
func (v *view) orphansBeside(s *site, subjects []claim) []orphan {
	return slices.DeleteFunc(slices.Clone(s.link.orphans), func(o orphan) bool {
		key := claimKey(api.KindWaveform, o.Waveform)
		_, planned := v.plan.stakes[key]
		_, in := v.d.instanceOn(o.node, o.Waveform, o.ID)
		return planned || slices.ContainsFunc(subjects, func(c claim) bool { return c.key() == key }) ||
			in != nil && !in.Unassigned || v.books == v.d.ahead && !v.d.isUnmanaged(o)
	})
}

// chargeOrphan goes by its load, as its floor was lost with the record. One that has
// taken the place of a component in an older record is charged as that.
func (v *view) chargeOrphan(o orphan, s *site) gpp.Ledger {
	if st := v.latest(api.KindWaveform, o.Waveform); o.State.Over() || st != nil && st.Placement[o.Component] == o.node {
		return gpp.Ledger{}
	}
	return s.capacity(v.calm).Charge(gpp.Group{Members: []gpp.Component{{Measured: s.link.cores[componentKey{o.Waveform, o.Component}]}}})
}
