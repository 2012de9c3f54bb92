package domain

import (
	"maps"
	"slices"

	"terraform-provider-rh/agent/internal/placement"
	"terraform-provider-rh/internal/api"
)

// destroy goes by the ID. A resource that has taken the name since is left alone.
func (d *Domain) destroy(key string, o *operation, p api.Proposal) {
	o.Ref, o.Done = p.Prior, true
	if d.ref(p.Kind, p.Name).ID != p.Prior.ID {
		return
	}
	var users []string
	switch p.Kind {
	case api.KindWaveform:
		o.Done = false
		d.beginDestroy(key, d.waveforms.rows[p.Name])
		return
	case api.KindNode:
		d.nodes.rows[p.Name].Retired, users = true, d.nodeUsers(p.Name)
		d.nodes.put(p.Name, d.nodes.rows[p.Name])
	case api.KindReservation:
		d.reservations.rows[p.Name].Retired, users = true, d.reservationUsers(p.Name)
		d.reservations.put(p.Name, d.reservations.rows[p.Name])
	}
	if len(users) > 0 {
		o.Warnings = append(o.Warnings, warning("Retired while in use", nil,
			"The %s %s is still used by %s. Nothing was stopped. It takes no new users, and goes with the last one.", p.Kind, p.Name, placement.Abridge(users)))
	}
	d.dropMemos(p.Kind, p.Name, p.Prior.ID)
	d.sweepRetired()
}

// sweepRetired removes what has retired and lost its last user.
func (d *Domain) sweepRetired() {
	d.reservations.deleteFunc(func(r *reservation) bool { return r.Retired && len(d.reservationUsers(r.Spec.Name)) == 0 })
	d.nodes.deleteFunc(func(n *node) bool { return n.Retired && len(d.nodeUsers(n.Spec.Name)) == 0 })
}

func (d *Domain) reservationUsers(name string) []string {
	d.book()
	return slices.Sorted(maps.Keys(d.now.about[usesReservation+name]))
}

func (d *Domain) nodeUsers(name string) []string {
	d.book()
	return slices.Sorted(maps.Keys(d.now.on[name]))
}

func (d *Domain) waveformsWith(match func(*version) bool) []string {
	var keys []string
	for name, w := range api.Sorted(d.waveforms.rows) {
		if slices.ContainsFunc(w.versions(), match) {
			keys = append(keys, claimKey(api.KindWaveform, name))
		}
	}
	return keys
}
