package state

import (
	"maps"
	"slices"

	"terraform-provider-rh/internal/api"
)

// resourceRecord is the record of a Terraform resource.
type resourceRecord interface {
	// identity returns its Ref, and whether it was destroyed while in use.
	identity() (ref api.Ref, retired bool)
	// describe fills in what Terraform reads of it.
	describe(db *DB, resource *api.Resource)
}

// plainRecord is the record of a resource that a change alters at once, with no roll-out. One that is
// destroyed while in use retires: it takes no new users, and goes with the last.
type plainRecord interface {
	resourceRecord
	// set makes an empty record what the change says. before is nil for a create.
	set(ref api.Ref, change api.Change, before resourceRecord)
	retire()
}

// resourceTable is where the records of one kind of resource are kept.
type resourceTable struct {
	durable
	kind api.Kind
	// name is the table's name in the store.
	name  string
	names func() []string
	get   func(name string) resourceRecord
	// The rest is only for plain records. sweep deletes those that have retired and are unused.
	sweep  func(unused func(name string) bool)
	put    func(ref api.Ref, change api.Change)
	retire func(name string)
}

// resourceTables lists the kinds of resource, each after those that it can depend on.
func (db *DB) resourceTables() []resourceTable {
	return []resourceTable{
		tableOf(api.KindNode, nodesTable, &db.Nodes),
		tableOf(api.KindReservation, "reservations", &db.Reservations),
		tableOf(api.KindFiler, "filers", &db.Filers),
		tableOf(api.KindLicense, "licenses", &db.Licenses),
		tableOf(api.KindRadio, "radios", &db.Radios),
		tableOf(api.KindSecret, SecretsTable, &db.Secrets),
		tableOf(api.KindWaveform, waveformsTable, &db.Waveforms),
	}
}

func tableOf[T any](kind api.Kind, name string, t *Table[T]) resourceTable {
	get := func(name string) resourceRecord {
		if row := t.Rows[name]; row != nil {
			return any(row).(resourceRecord)
		}
		return nil
	}
	return resourceTable{
		durable: t, kind: kind, name: name, get: get,
		names: func() []string { return slices.Sorted(maps.Keys(t.Rows)) },
		put: func(ref api.Ref, change api.Change) {
			row := new(T)
			any(row).(plainRecord).set(ref, change, get(change.Name))
			t.Put(change.Name, row)
		},
		retire: func(name string) { t.Change(name, func(row *T) { any(row).(plainRecord).retire() }) },
		sweep: func(unused func(name string) bool) {
			for name, row := range t.Rows {
				_, retired := any(row).(resourceRecord).identity()
				if retired && unused(name) {
					t.Delete(name)
				}
			}
		},
	}
}

func (db *DB) tableFor(kind api.Kind) *resourceTable {
	for i := range db.resources {
		if db.resources[i].kind == kind {
			return &db.resources[i]
		}
	}
	return nil
}

// IsResourceTable reports whether a table of the store holds what Terraform creates and destroys.
func (db *DB) IsResourceTable(name string) bool {
	return slices.ContainsFunc(db.resources, func(t resourceTable) bool { return t.name == name })
}

// Ref returns the live resource of that name, or the zero Ref.
func (db *DB) Ref(kind api.Kind, name string) api.Ref {
	t := db.tableFor(kind)
	if t == nil || t.get(name) == nil {
		return api.Ref{}
	}
	ref, retired := t.get(name).identity()
	if retired {
		return api.Ref{}
	}
	return ref
}

// Resource returns a resource as Terraform reads it, and whether it exists. The result shares memory with
// parts of records that are never changed in place.
func (db *DB) Resource(kind api.Kind, name string) (api.Resource, bool) {
	resource := api.Resource{Ref: db.Ref(kind, name)}
	if resource.ID == "" {
		return resource, false
	}
	db.tableFor(kind).get(name).describe(db, &resource)
	return resource, true
}

// LiveResources lists the resources that have not retired, by kind and then by name.
func (db *DB) LiveResources() []ResourceName {
	var live []ResourceName
	for _, t := range db.resources {
		for _, name := range t.names() {
			if db.Ref(t.kind, name).ID != "" {
				live = append(live, ResourceName{t.kind, name})
			}
		}
	}
	return live
}

// PutResource creates or updates any resource but a waveform.
func (db *DB) PutResource(ref api.Ref, change api.Change) {
	if change.Node == nil {
		db.tableFor(change.Kind).put(ref, change)
		return
	}
	bitstreams := db.NodeWith(*change.Node).Bitstreams // They follow from the record that is about to be replaced.
	db.tableFor(change.Kind).put(ref, change)
	db.Nodes.Change(change.Name, func(n *Node) { n.Bitstreams = bitstreams })
}

// Retire marks any resource but a waveform as destroyed. SweepRetired removes it.
func (db *DB) Retire(kind api.Kind, name string) { db.tableFor(kind).retire(name) }

// SweepRetired removes what has retired and lost its last user. Users go before what they use.
func (db *DB) SweepRetired() {
	for _, t := range slices.Backward(db.resources) {
		if t.kind != api.KindWaveform {
			t.sweep(func(name string) bool { return len(db.UsersOf(t.kind, name)) == 0 })
		}
	}
	db.sweepSecretValues()
}
