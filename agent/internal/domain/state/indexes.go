package state

import (
	"cmp"
	"slices"

	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/internal/api"
)

// indexes are all worked out from the records, so that a request costs what it
// touches and not the size of the fleet.
type indexes struct {
	nodeInfos map[string]*NodeInfo
	// sortedNodes has the result of AllNodes, or is nil if that must be worked out again.
	sortedNodes []*NodeInfo
	// Offers has one for each of sortedNodes.
	Offers []Offer
	// HolderAddresses are by agent.
	HolderAddresses map[string]string
	// NodesWithOrphans holds the nodes that have orphans, and Unheard those that have not reported since a restore.
	NodesWithOrphans, Unheard map[string]bool
	// Held has the allocations of this moment. Projected has those that will remain when the roll-outs under way have ended.
	Held, Projected *AllocationIndex
	// staleAllocations holds the keys of the workloads whose records have changed since the last refresh.
	staleAllocations map[string]ResourceName
	// Generation counts the changes to nodes and allocations.
	Generation int

	// Reported holds the waveforms that the next commit is to advance, as a node has reported on them.
	Reported map[string]bool
	// RollingFrom holds the waveforms with a roll-out, each with the version that it started from, or nil.
	RollingFrom map[string]*Version
	// withWatch holds those of them whose roll-out has a watch.
	withWatch map[string]bool
	// loadedAt is the Clock when the records were read. wokenAt has, by node, the Clock of the last change that may concern all its instances.
	loadedAt int
	wokenAt  map[string]int
	// withOuterLinks holds the waveforms that have CORBA connections to other waveforms, devices or services, and WithJobs those with jobs.
	withOuterLinks, WithJobs map[string]bool
	// WithPeers holds the waveforms that dial others, and MemosWithPorts the keys of the memos that set a port.
	WithPeers, MemosWithPorts map[string]bool
	// withAllocations holds the waveforms that have ordered any on devices.
	withAllocations map[string]bool
	// EventKeys holds the keys of the nodes' events, so that one which is sent twice is kept once.
	EventKeys map[string]bool

	radiosByNode Groups

	MemosByRun, MemosByName Groups
	// handovers are by the key of their memo.
	handovers map[string]*Handover
	// MemoBytes is the sum of the memos' sizes.
	MemoBytes int64
	// TombstonesOn has the IDs of the tombstones by node, and AbandonedOn those that are Abandoned.
	TombstonesOn, AbandonedOn Groups
}

// ResourceName identifies a resource among all kinds.
type ResourceName struct {
	Kind api.Kind
	Name string
}

func (db *DB) resetIndexes() {
	db.indexes = indexes{
		loadedAt: db.tick(), wokenAt: map[string]int{},
		nodeInfos: map[string]*NodeInfo{}, HolderAddresses: map[string]string{},
		Held: NewAllocationIndex(), Projected: NewAllocationIndex(), staleAllocations: map[string]ResourceName{}, Generation: db.Generation + 1,
		Reported: map[string]bool{}, withOuterLinks: map[string]bool{}, WithJobs: map[string]bool{}, EventKeys: map[string]bool{},
		radiosByNode: Groups{}, MemosByRun: Groups{}, MemosByName: Groups{}, TombstonesOn: Groups{}, AbandonedOn: Groups{},
		RollingFrom: map[string]*Version{}, withWatch: map[string]bool{}, handovers: map[string]*Handover{},
		WithPeers: map[string]bool{}, MemosWithPorts: map[string]bool{},
		NodesWithOrphans: map[string]bool{}, Unheard: map[string]bool{}, withAllocations: map[string]bool{},
	}
	for _, l := range db.Sessions {
		l.Orphans = nil
	}
	db.Orphans.watch = func(node string, _, is *[]nodeapi.InstanceReport) {
		db.indexOrphans(node, api.Value(is, nil))
		db.wakeAllocators()
	}
	db.Agents.watch = func(name string, was, is *Agent) {
		db.noteHolder(name, is)
		if db.Unheard[name] {
			db.wakeAllocators()
		}
		delete(db.Unheard, name)
		if is != nil && is.Unheard {
			db.Unheard[name] = true
		}
		if was != is {
			db.forgetNodeInfo(name)
		}
		if is == nil {
			db.wake(name) // Its next request is refused.
		}
	}
	db.Filers.watch = func(_ string, was, is *Filer) {
		if was != is { // A cycle of the throttle changes the record in place, and concerns no node.
			db.wakeAll()
		}
	}
	db.Licenses.watch = func(string, *License, *License) {
		db.wakeAll() // Suspended jobs use its commands.
	}
	db.Radios.watch = db.indexRadio
	db.Nodes.watch = func(name string, _, _ *Node) {
		db.forgetNodeInfo(name)
		db.wake(name) // It measures the filers, with its env.
	}
	db.Reservations.watch = func(name string, _, _ *Reservation) {
		db.wakeAll() // Its size is in the shares of its users, and one may still run on a node that it has left.
		db.staleAllocations[ResourceKey(api.KindReservation, name)] = ResourceName{api.KindReservation, name}
	}
	db.Waveforms.watch = func(name string, _, w *Waveform) {
		if w != nil {
			w.changedAt = db.tick()
		}
		db.staleAllocations[ResourceKey(api.KindWaveform, name)] = ResourceName{api.KindWaveform, name}
		delete(db.withOuterLinks, name)
		if w != nil && w.hasOuterLinks() {
			db.withOuterLinks[name] = true
		}
		delete(db.WithPeers, name)
		if w != nil && slices.ContainsFunc(w.Versions(), func(v *Version) bool { return len(v.Peers) > 0 }) {
			db.WithPeers[name] = true
		}
		delete(db.withAllocations, name)
		if w != nil && len(w.Allocations) > 0 {
			db.withAllocations[name] = true
		}
		delete(db.WithJobs, name)
		if w != nil && slices.ContainsFunc(w.Versions(), func(v *Version) bool { return v.HasJobs }) {
			db.WithJobs[name] = true
		}
		db.trackRollout(name, w)
	}
	db.Memos.watch = func(key string, was, is *Memo) {
		regroup(db.MemosByRun, key, was, is, func(m *Memo) string { return m.Run })
		regroup(db.MemosByName, key, was, is, func(m *Memo) string { return ResourceKey(m.Kind, m.Name) })
		delete(db.MemosWithPorts, key)
		if is != nil && is.Waveform != nil && len(is.Waveform.FixedPorts()) > 0 {
			db.MemosWithPorts[key] = true
		}
		db.countMemoBytes(was, is)
		db.indexHandover(key, is)
		db.memoChanged(was, is)
	}
	db.Tombstones.watch = func(id string, was, is *Tombstone) {
		if t := cmp.Or(is, was); t != nil {
			db.wakeForLists(t.Node)
		}
		regroup(db.TombstonesOn, id, was, is, func(t *Tombstone) string { return t.Node })
		regroup(db.AbandonedOn, id, was, is, func(t *Tombstone) string {
			if !t.Abandoned {
				return ""
			}
			return t.Node
		})
	}
	db.Events.watch = func(_ string, was, is *api.Event) {
		if was != nil {
			delete(db.EventKeys, was.Key)
		}
		if is != nil && is.Key != "" {
			db.EventKeys[is.Key] = true
		}
	}
}

// trackRollout follows a change of a waveform, which is nil if it has been deleted.
func (db *DB) trackRollout(name string, w *Waveform) {
	delete(db.withWatch, name)
	if w != nil && w.Rollout != nil {
		db.RollingFrom[name] = w.Current
		if next := w.Rollout.Next; next != nil && next.Spec.Watch() > 0 {
			db.withWatch[name] = true
		}
		return
	}
	from, ended := db.RollingFrom[name]
	if !ended {
		return
	}
	delete(db.RollingFrom, name)
	for node := range from.BundlesByNode() {
		db.wakeForLists(node) // It need no longer keep them for a rollback.
	}
	db.referencesChanged[name] = true // External ports may have come or gone.
}

// IsWatched reports whether a node takes part in a roll-out that has a watch.
func (db *DB) IsWatched(node string) bool {
	for name := range db.withWatch {
		if len(db.Waveforms.Rows[name].InstancesOn(node)) > 0 {
			return true
		}
	}
	return false
}

// noteHolder wakes all nodes if the addresses at which the domain may be found have changed. a is nil for
// an agent that has gone.
func (db *DB) noteHolder(name string, a *Agent) {
	was := db.HolderAddresses[name]
	delete(db.HolderAddresses, name)
	if a != nil && a.Facts.HoldsDomain {
		db.HolderAddresses[name] = a.Facts.Address
	}
	if db.HolderAddresses[name] != was {
		db.wakeAll()
	}
}
