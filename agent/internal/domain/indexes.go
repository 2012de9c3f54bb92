package domain

import (
	"slices"

	"terraform-provider-rh/internal/api"
)

// indexes are all worked out from the records, so that a request costs what it
// touches and not the size of the fleet.
type indexes struct {
	sites map[string]*site
	// roster has the joined or admitted sites in order, or is nil if that must be redone.
	roster []*site
	// offers go with the roster.
	offers []offer
	// holderAddresses are by agent.
	holderAddresses map[string]string
	// now holds what is held at this moment, and ahead what will be when the
	// roll-outs under way have ended.
	now, ahead *books
	// unbooked holds the keys of the claims whose records have changed since.
	unbooked map[string]resourceName
	// generation counts the changes to sites and books.
	generation int

	// reported holds the waveforms that the next commit is to advance.
	reported map[string]bool
	// withLinks holds the waveforms that have CORBA connections, and withJobs those with jobs.
	withLinks, withJobs map[string]bool
	// eventKeys holds those of the nodes' events.
	eventKeys map[string]bool

	runs                    map[string]*run
	memosByRun, memosByName groups
	// memoBytes is the sum of the memos' sizes.
	memoBytes int64
	// plannedWith has, by claim, the nodes that were in the same plan. It may have an empty set.
	plannedWith map[string]map[string]bool
	// Both are by node.
	tombstonesOn, abandonedOn groups
}

type resourceName struct {
	kind api.Kind
	name string
}

func (d *Domain) resetIndexes() {
	d.indexes = indexes{
		sites: map[string]*site{}, holderAddresses: map[string]string{},
		now: newBooks(), ahead: newBooks(), unbooked: map[string]resourceName{}, generation: d.generation + 1,
		reported: map[string]bool{}, withLinks: map[string]bool{}, withJobs: map[string]bool{}, eventKeys: map[string]bool{},
		runs: map[string]*run{}, memosByRun: groups{}, memosByName: groups{}, tombstonesOn: groups{}, abandonedOn: groups{},
		plannedWith: map[string]map[string]bool{},
	}
	d.agents.watch = func(name string, was, is *agent) {
		d.noteHolder(name, is)
		if was != is {
			d.forgetSite(name)
		}
	}
	d.nodes.watch = func(name string, _, _ *node) {
		d.forgetSite(name)
		d.notify(name) // it measures the filers, with its env
	}
	d.reservations.watch = func(name string, _, _ *reservation) {
		d.unbooked[claimKey(api.KindReservation, name)] = resourceName{api.KindReservation, name}
	}
	d.waveforms.watch = func(name string, _, w *waveform) {
		d.unbooked[claimKey(api.KindWaveform, name)] = resourceName{api.KindWaveform, name}
		if delete(d.withLinks, name); w != nil && slices.ContainsFunc(w.versions(), func(v *version) bool { return len(v.Spec.Links()) > 0 }) {
			d.withLinks[name] = true
		}
		if delete(d.withJobs, name); w != nil && slices.ContainsFunc(w.versions(), func(v *version) bool { return v.HasJobs }) {
			d.withJobs[name] = true
		}
	}
	d.memos.watch = func(key string, was, is *memo) {
		regroup(d.memosByRun, key, was, is, func(m *memo) string { return m.Run })
		regroup(d.memosByName, key, was, is, func(m *memo) string { return claimKey(m.Kind, m.Name) })
		d.countMemoBytes(was, is)
		d.updateRun(was, is)
	}
	d.tombstones.watch = func(id string, was, is *tombstone) {
		regroup(d.tombstonesOn, id, was, is, func(t *tombstone) string { return t.Node })
		regroup(d.abandonedOn, id, was, is, func(t *tombstone) string {
			if !t.Abandoned {
				return ""
			}
			return t.Node
		})
	}
	d.events.watch = func(_ string, was, is *api.Event) {
		if was != nil {
			delete(d.eventKeys, was.Key)
		}
		if is != nil && is.Key != "" {
			d.eventKeys[is.Key] = true
		}
	}
}

// book brings the books up to date with the records.
func (d *Domain) book() {
	for key, changed := range d.unbooked {
		var now, ahead []*stake
		if r := d.reservations.rows[changed.name]; changed.kind == api.KindReservation && r != nil {
			now = []*stake{newStake(r.claim())}
			ahead = now
		} else if w := d.waveforms.rows[changed.name]; changed.kind == api.KindWaveform && w != nil {
			now, ahead = w.stakes()
		}
		if !slices.Equal(now, d.now.stakes[key]) || !slices.Equal(ahead, d.ahead.stakes[key]) {
			for _, st := range slices.Concat(d.now.stakes[key], now) {
				for node := range st.byNode {
					d.unsettle(node)
				}
			}
			d.now.set(key, now)
			d.ahead.set(key, ahead)
			d.generation++
		}
	}
	clear(d.unbooked)
}

// stakes returns the same ones for as long as the versions are the same.
func (w *waveform) stakes() (now, ahead []*stake) {
	target := w.target()
	if r := w.Rollout; r != nil && target != nil && target == r.Found {
		target = r.Next
	}
	for _, v := range w.versions() {
		if v.stake == nil || v.stakedBeside != w.Current {
			v.stake, v.stakedBeside = newStake(w.claim(v)), w.Current
		}
		if now = append(now, v.stake); v == target {
			ahead = []*stake{v.stake}
		}
	}
	return now, ahead
}

// waveformsOn returns those with a version, and so perhaps instances, on a node.
func (d *Domain) waveformsOn(node string) []*waveform {
	d.book()
	var waveforms []*waveform
	for key := range d.now.on[node] {
		if spec := d.now.stakes[key][0].Waveform; spec != nil {
			waveforms = append(waveforms, d.waveforms.rows[spec.Name])
		}
	}
	return waveforms
}
