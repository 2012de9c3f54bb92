package state

import (
	"cmp"
	"encoding/json"
	"slices"

	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/internal/api"
)

// Orphan is an instance that a node has and the domain has no record of, as after a restore. It is
// unmanaged until a roll-out reclaims it or a tombstone ends it. It takes up room until then.
type Orphan struct {
	nodeapi.InstanceReport
	RecoveryInfo
	Node string
}

// SetOrphans records the orphans that a node reports. They are stored, since a later leader must know of
// them even if the node is silent by then.
//
// A node leaves out the recovery info if it thinks that the domain has the instance. That then comes
// from an earlier report, or from the reclaimed instance.
func (db *DB) SetOrphans(node string, orphans []nodeapi.InstanceReport) {
	stored := api.Value(db.Orphans.Rows[node], nil)
	earlier := map[string]json.RawMessage{}
	for _, o := range stored {
		earlier[o.ID] = o.Recovery
	}
	for i := range orphans {
		o := &orphans[i]
		o.Cores, o.FilerLoads, o.Log = nil, nil, "" // They would make a write of each report, or a large one.
		if o.Recovery == nil {
			o.Recovery = earlier[o.ID]
		}
		_, reclaimed := db.InstanceOn(node, o.Waveform, o.ID)
		if o.Recovery == nil && reclaimed != nil {
			o.Recovery = reclaimed.Recovery
		}
	}
	switch {
	case len(orphans) == 0 && len(stored) > 0:
		db.Orphans.Delete(node)
	case len(orphans) > 0 && !SameJSON(orphans, stored):
		db.Orphans.Put(node, &orphans)
	}
}

func (db *DB) indexOrphans(node string, reports []nodeapi.InstanceReport) {
	l := db.Session(node)
	l.Orphans = nil
	delete(db.NodesWithOrphans, node)
	for _, reported := range reports {
		o := Orphan{InstanceReport: reported, Node: node}
		_ = json.Unmarshal(reported.Recovery, &o.RecoveryInfo) // Without one it matches nothing.
		l.Orphans, db.NodesWithOrphans[node] = append(l.Orphans, o), true
	}
	db.invalidateNode(node)
}

// Reached returns the goal that an instance of the orphan has when it is reclaimed.
func (o Orphan) Reached() model.Goal {
	if o.Launched() {
		return model.GoalRun
	}
	return model.GoalStage
}

// Launched reports whether the orphan has been told to run. A node of release 0.1.0 tells only of its state.
func (o Orphan) Launched() bool {
	return o.Goal == model.GoalRun || !slices.Contains([]api.State{api.StatePending, api.StateFetched, api.StateStaged}, o.State)
}

// HolderName names the orphan in a list of what takes up room.
func (o Orphan) HolderName() string {
	return api.Printable("the unmanaged " + o.Waveform + "/" + o.Component)
}

// Runs reports whether the orphan has a process, or will be given one again.
func (o Orphan) Runs() bool { return o.Launched() && !o.State.Over() }

// UnmanagedJobs returns the orphans that use filers or licences now, and that no assignment accounts for.
func (db *DB) UnmanagedJobs() []Orphan {
	var jobs []Orphan
	for node := range db.NodesWithOrphans {
		for _, o := range db.Sessions[node].Orphans {
			_, in := db.InstanceOn(node, o.Waveform, o.ID)
			if (in == nil || in.Unassigned) && o.Runs() && o.Job != nil && o.Job.IsJob() && !db.NodeInfo(node).PoweredOff() {
				jobs = append(jobs, o)
			}
		}
	}
	return jobs
}

// UnconfirmedEnds returns the tombstones of what was destroyed while its node was down, and may still run there.
func (db *DB) UnconfirmedEnds() []*Tombstone {
	var tombstones []*Tombstone
	for node, ids := range db.AbandonedOn {
		for id := range ids {
			if t := db.Tombstones.Rows[id]; t.Destroyed && !db.NodeInfo(node).PoweredOff() {
				tombstones = append(tombstones, t)
			}
		}
	}
	return tombstones
}

// RunsAsOrphan reports whether a node runs a part that the domain has no record of.
func (db *DB) RunsAsOrphan(node, waveform, part string) bool {
	return db.NodesWithOrphans[node] && slices.ContainsFunc(db.Sessions[node].Orphans, func(o Orphan) bool {
		return o.Component == part && o.Waveform == waveform && o.Runs()
	})
}

// RunningOrphan returns an orphan that runs as the same part as an instance, and so has to end before that
// is launched. One that a user has let the domain go on without does not count.
func (db *DB) RunningOrphan(in *Instance) (Orphan, bool) {
	for node := range api.Sorted(db.NodesWithOrphans) {
		for _, o := range db.Sessions[node].Orphans {
			if o.Waveform == in.Waveform && o.Component == in.Component && o.Runs() && !api.Value(db.Tombstones.Rows[o.ID], Tombstone{}).Abandoned {
				return o, true
			}
		}
	}
	return Orphan{}, false
}

// IsUnmanaged reports whether the orphan has been neither reclaimed nor told to end.
func (db *DB) IsUnmanaged(o Orphan) bool {
	_, in := db.InstanceOn(o.Node, o.Waveform, o.ID)
	return in == nil && db.Tombstones.Rows[o.ID] == nil
}

// IsSecondCopy reports whether the instance on record for an orphan's part is known to run too, as can be
// with on_node_loss = "replace". An apply keeps that instance, and ends the orphan.
func (db *DB) IsSecondCopy(o Orphan) bool {
	w := db.Waveforms.Rows[o.Waveform]
	if w == nil || w.Current == nil {
		return false
	}
	in := w.InstanceOf(w.Current, o.Component)
	return in != nil && in.MayRun() && in.Status.State != api.StateNodeDown && !db.Unheard[in.Node]
}

// UnmanagedOn returns the unmanaged orphans of a node.
func (db *DB) UnmanagedOn(node string) []Orphan {
	return slices.DeleteFunc(slices.Clone(db.Session(node).Orphans), func(o Orphan) bool { return !db.IsUnmanaged(o) })
}

// OrphansOf returns the unmanaged orphans under a waveform's name. Those that have been launched come
// last, and among them those that run.
func (db *DB) OrphansOf(waveform string) []Orphan {
	var waiting, over, running []Orphan
	for node := range api.Sorted(db.NodesWithOrphans) {
		for _, o := range db.Sessions[node].Orphans {
			switch {
			case o.Waveform != waveform || !db.IsUnmanaged(o):
			case o.Runs():
				running = append(running, o)
			case o.Launched():
				over = append(over, o)
			default:
				waiting = append(waiting, o)
			}
		}
	}
	return slices.Concat(waiting, over, running)
}

// FormerID returns the ID of the waveform that the orphans belonged to, or "".
func FormerID(orphans []Orphan) string {
	if len(orphans) == 0 || !api.ValidName(orphans[len(orphans)-1].WaveformID) {
		return ""
	}
	return orphans[len(orphans)-1].WaveformID
}

// RecoveryInfo goes to a node with each instance, and comes back if the domain has lost its
// record. With it an apply takes the instance up again as it is.
type RecoveryInfo struct {
	WaveformID string              `json:"waveform_id"`
	Revision   string              `json:"revision"`
	Holding    api.Holding         `json:"holding,omitempty"`
	Listeners  map[string]Listener `json:"listeners,omitempty"`
	Choice     *Choice             `json:"choice,omitempty"`
	Inherited  *Inheritance        `json:"inherited,omitempty"`
	Requeued   int                 `json:"requeued,omitempty"`
	// Job is what it was granted of filers and licence pools. Release 0.1.0 did not record that.
	Job *api.Job `json:"job,omitempty"`
	// Demand is what it asks of its node. Release 0.1.0 did not record that either.
	Demand *Demand `json:"demand,omitempty"`
	// Summarized is set if Revision is a summary hash; see revision.go.
	Summarized bool `json:"summarized,omitempty"`
	// IsDevice is set if it belongs to an rh_device.
	IsDevice bool `json:"is_device,omitempty"`
}

// Demand is what decides the charge of a part, apart from its load.
type Demand struct {
	Cores       *float64 `json:"cores,omitempty"`
	MemoryMB    int64    `json:"memory_mb,omitempty"`
	DiskMB      int64    `json:"disk_mb,omitempty"`
	NetworkMbps int64    `json:"network_mbps,omitempty"`
	// A part in a collocation shares that one's floor, or draws on its reservation.
	Collocation      string   `json:"collocation,omitempty"`
	CollocationCores *float64 `json:"collocation_cores,omitempty"`
	Reservation      string   `json:"reservation,omitempty"`
}

// DemandOf returns the demand of one of the version's parts, with that of the build which was chosen for it.
func (v *Version) DemandOf(part string) *Demand {
	name := api.ComponentName(part)
	c := v.Spec.Components[name]
	d := &Demand{
		Cores: v.Spec.Floor(name), MemoryMB: api.Value(c.MemoryMB, 0), DiskMB: api.Value(c.DiskMB, 0), NetworkMbps: api.Value(c.NetworkMbps, 0),
		Collocation: api.Value(c.Collocation, ""), Reservation: v.Spec.Reservation(name),
	}
	d.CollocationCores = v.Spec.CollocationFloor(d.Collocation)
	for _, build := range c.Implementations {
		if build.Key == v.Choices[part].Key {
			d.Cores, d.MemoryMB = cmp.Or(d.Cores, build.Cores), cmp.Or(d.MemoryMB, build.MemoryMB)
		}
	}
	return d
}
