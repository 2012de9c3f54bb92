package domain

import (
	"maps"
	"slices"

	"terraform-provider-rh/agent/internal/placement"
	"terraform-provider-rh/internal/api"
)

// destroy goes by the ID. A resource that has taken the name since is left alone.
func (d *Core) destroy(key string, o *operation, p api.Proposal) {
	o.Ref, o.Done = p.Prior, true
	if d.ref(p.Kind, p.Name).ID != p.Prior.ID {
		return
	}
	users := d.lastingUsers(p)
	switch p.Kind {
	case api.KindWaveform:
		o.Done = false
		d.beginDestroy(key, d.waveforms.rows[p.Name])
		return
	case api.KindNode:
		d.nodes.change(p.Name, func(n *node) { n.Retired = true })
	case api.KindReservation:
		d.reservations.change(p.Name, func(r *reservation) { r.Retired = true })
	case api.KindFiler:
		d.filers.change(p.Name, func(f *filerRecord) { f.Retired = true })
	case api.KindLicense:
		d.licenses.change(p.Name, func(l *licenseRecord) { l.Retired = true })
	}
	if len(users) > 0 {
		o.Warnings = append(o.Warnings, warning("Retired while in use", nil,
			"The %s %s is still used by %s. Nothing was stopped. It takes no new users, and goes with the last one.", p.Kind, p.Name, placement.Abridge(users)))
	}
	d.dropMemos(p.Kind, p.Name, p.Prior.ID)
	d.sweepRetired()
}

// lastingUsers returns the users of what p destroys, except those that the same plan takes off it.
// Terraform destroys a dependency before it updates its former dependents.
func (d *Core) lastingUsers(p api.Proposal) []string {
	present := d.usersOf(p.Kind, p.Name)
	if len(present) == 0 {
		return nil
	}
	after := d.viewAhead()
	for _, m := range d.newestFirst(maps.Keys(d.memosByName[claimKey(p.Kind, p.Name)])) {
		if m.Empty() && m.Prior.ID == p.Prior.ID {
			after.overlay(d.planned(m.Run))
			break
		}
	}
	users := after.about(uses(p.Kind, p.Name))
	if p.Kind == api.KindNode {
		users = after.on(p.Name)
	}
	lasting := maps.Collect(users)
	return slices.DeleteFunc(present, func(key string) bool { return lasting[key] == nil || lasting[key][0].Retired })
}

// sweepRetired removes what has retired and lost its last user.
func (d *Core) sweepRetired() {
	unused := func(kind api.Kind, name string) bool { return len(d.usersOf(kind, name)) == 0 }
	d.reservations.deleteFunc(func(r *reservation) bool { return r.Retired && unused(api.KindReservation, r.Spec.Name) })
	d.nodes.deleteFunc(func(n *node) bool { return n.Retired && unused(api.KindNode, n.Spec.Name) })
	d.filers.deleteFunc(func(f *filerRecord) bool { return f.Retired && unused(api.KindFiler, f.Spec.Name) })
	d.licenses.deleteFunc(func(l *licenseRecord) bool { return l.Retired && unused(api.KindLicense, l.Spec.Name) })
}

func (d *Core) usersOf(kind api.Kind, name string) []string {
	if d.book(); kind == api.KindNode {
		return slices.Sorted(maps.Keys(d.now.on[name]))
	}
	return slices.Sorted(maps.Keys(d.now.about[uses(kind, name)]))
}

func (d *Core) waveformsWith(match func(*version) bool) []string {
	var keys []string
	for name, w := range api.Sorted(d.waveforms.rows) {
		if slices.ContainsFunc(w.versions(), match) {
			keys = append(keys, claimKey(api.KindWaveform, name))
		}
	}
	return keys
}
