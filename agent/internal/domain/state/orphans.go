package state

import (
	"encoding/json"
	"slices"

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

// NewOrphan reads an instance's recovery info from its report. A node leaves that out if it thinks that
// the domain has it, and then it comes from an earlier report or from the reclaimed instance.
func NewOrphan(node string, reported nodeapi.InstanceReport, reclaimed *Instance, earlier []Orphan) Orphan {
	if i := slices.IndexFunc(earlier, func(o Orphan) bool { return o.ID == reported.ID }); reported.Recovery == nil && i >= 0 {
		reported.Recovery = earlier[i].Recovery
	} else if reported.Recovery == nil && reclaimed != nil {
		reported.Recovery = reclaimed.Recovery
	}
	o := Orphan{InstanceReport: reported, Node: node}
	_ = json.Unmarshal(reported.Recovery, &o.RecoveryInfo) // without one it matches nothing
	return o
}

// Launched reports whether the orphan has got past fetching and staging its files.
func (o Orphan) Launched() bool {
	return !slices.Contains([]api.State{api.StatePending, api.StateFetched, api.StateStaged}, o.State)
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
			if (in == nil || in.Unassigned) && o.Runs() && o.Job != nil && o.Job.IsJob() {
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

// IsUnmanaged reports whether the orphan has been neither reclaimed nor told to end.
func (db *DB) IsUnmanaged(o Orphan) bool {
	_, in := db.InstanceOn(o.Node, o.Waveform, o.ID)
	return in == nil && db.Tombstones.Rows[o.ID] == nil
}

// UnmanagedOn returns the unmanaged orphans of a node.
func (db *DB) UnmanagedOn(node string) []Orphan {
	return slices.DeleteFunc(slices.Clone(db.Session(node).Orphans), func(o Orphan) bool { return !db.IsUnmanaged(o) })
}

// OrphansOf returns the unmanaged orphans under a waveform's name. Those that have been launched come
// last.
func (db *DB) OrphansOf(waveform string) []Orphan {
	var waiting, launched []Orphan
	for node := range api.Sorted(db.NodesWithOrphans) {
		for _, o := range db.Sessions[node].Orphans {
			switch {
			case o.Waveform != waveform || !db.IsUnmanaged(o):
			case o.Launched():
				launched = append(launched, o)
			default:
				waiting = append(waiting, o)
			}
		}
	}
	return append(waiting, launched...)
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
	// Summarized is set if Revision is a summary hash; see revision.go.
	Summarized bool `json:"summarized,omitempty"`
}
