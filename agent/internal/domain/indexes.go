package domain

import (
	"cmp"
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
	// rollingFrom holds the waveforms with a roll-out, each with the version that it started from, or nil.
	rollingFrom map[string]*version
	// withLinks holds the waveforms that have CORBA connections, and withJobs those with jobs.
	withLinks, withJobs map[string]bool
	// eventKeys holds those of the nodes' events.
	eventKeys map[string]bool

	memosByRun, memosByName groups
	// memoBytes is the sum of the memos' sizes.
	memoBytes int64
	// Both are by node.
	tombstonesOn, abandonedOn groups
}

type resourceName struct {
	kind api.Kind
	name string
}

func (d *Core) resetIndexes() {
	d.indexes = indexes{
		sites: map[string]*site{}, holderAddresses: map[string]string{},
		now: newBooks(), ahead: newBooks(), unbooked: map[string]resourceName{}, generation: d.generation + 1,
		reported: map[string]bool{}, withLinks: map[string]bool{}, withJobs: map[string]bool{}, eventKeys: map[string]bool{},
		memosByRun: groups{}, memosByName: groups{}, tombstonesOn: groups{}, abandonedOn: groups{},
		rollingFrom: map[string]*version{},
	}
	d.agents.watch = func(name string, was, is *agent) {
		d.noteHolder(name, is)
		if was != is {
			d.forgetSite(name)
		}
		if is == nil {
			d.wake(name) // Its next request is refused.
		}
	}
	d.filers.watch = func(_ string, was, is *filerRecord) {
		if was != is { // A cycle of the throttle changes the record in place, and concerns no node.
			d.wakeAll()
		}
	}
	d.licenses.watch = func(string, *licenseRecord, *licenseRecord) {
		d.wakeAll() // Suspended jobs use its commands.
	}
	d.nodes.watch = func(name string, _, _ *node) {
		d.forgetSite(name)
		d.wake(name) // It measures the filers, with its env.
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
		d.trackRollout(name, w)
	}
	d.memos.watch = func(key string, was, is *memo) {
		regroup(d.memosByRun, key, was, is, func(m *memo) string { return m.Run })
		regroup(d.memosByName, key, was, is, func(m *memo) string { return claimKey(m.Kind, m.Name) })
		d.countMemoBytes(was, is)
		d.memoChanged(was, is)
	}
	d.tombstones.watch = func(id string, was, is *tombstone) {
		if t := cmp.Or(is, was); t != nil {
			d.wake(t.Node)
		}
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
func (d *Core) book() {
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
func (d *Core) waveformsOn(node string) []*waveform {
	d.book()
	var waveforms []*waveform
	for key := range api.Sorted(d.now.on[node]) {
		if spec := d.now.stakes[key][0].Waveform; spec != nil {
			waveforms = append(waveforms, d.waveforms.rows[spec.Name])
		}
	}
	return waveforms
}

// trackRollout follows a change of a waveform, which is nil if it has been deleted.
func (d *Core) trackRollout(name string, w *waveform) {
	if w != nil && w.Rollout != nil {
		d.rollingFrom[name] = w.Current
		return
	}
	from, ended := d.rollingFrom[name]
	if !ended {
		return
	}
	delete(d.rollingFrom, name)
	for node := range from.bundlesByNode() {
		d.wake(node) // It need no longer keep them for a rollback.
	}
	d.referencesChanged = true // External ports may have come or gone.
}

// noteHolder tells all nodes if where the domain may be found has changed. a is nil for one that has gone.
func (d *Core) noteHolder(name string, a *agent) {
	was := d.holderAddresses[name]
	if delete(d.holderAddresses, name); a != nil && a.Facts.HoldsDomain {
		d.holderAddresses[name] = a.Facts.Address
	}
	if d.holderAddresses[name] != was {
		d.wakeAll()
	}
}

// countMemoBytes follows a change of a memo. was and is may be the same one.
func (d *Core) countMemoBytes(was, is *memo) {
	if was != nil {
		d.memoBytes -= was.size
	}
	if is != nil {
		encoded := encode(is)
		is.size = int64(len(encoded) + memoValueBytes*api.CountValues(encoded) + memoPartBytes*len(is.Placement))
		d.memoBytes += is.size
	}
}

const (
	// A value in a list or a map, and still more a placed part, takes far more memory than its JSON.
	memoValueBytes = 32
	memoPartBytes  = 512
)
