package state

import (
	"terraform-provider-rh/internal/api"
)

// SweepRetired removes what has retired and lost its last user.
func (db *DB) SweepRetired() {
	unused := func(kind api.Kind, name string) bool { return len(db.UsersOf(kind, name)) == 0 }
	db.Reservations.DeleteFunc(func(r *Reservation) bool { return r.Retired && unused(api.KindReservation, r.Spec.Name) })
	db.Nodes.DeleteFunc(func(n *Node) bool { return n.Retired && unused(api.KindNode, n.Spec.Name) })
	db.Filers.DeleteFunc(func(f *Filer) bool { return f.Retired && unused(api.KindFiler, f.Spec.Name) })
	db.Licenses.DeleteFunc(func(l *License) bool { return l.Retired && unused(api.KindLicense, l.Spec.Name) })
}
