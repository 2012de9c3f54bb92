package state

import (
	"encoding/json"
	"slices"

	"terraform-provider-rh/internal/api"
)

// Orphan is an instance that a node has and the domain had no record of. It is unmanaged
// until a roll-out reclaims it or a tombstone ends it, and counts until that is through.
type Orphan struct {
	api.InstanceReport
	RecoveryInfo
	Node string
}

// NewOrphan takes the keepsake from elsewhere if the node thinks that the domain has it.
func NewOrphan(node string, reported api.InstanceReport, reclaimed *Instance, earlier []Orphan) Orphan {
	if i := slices.IndexFunc(earlier, func(o Orphan) bool { return o.ID == reported.ID }); reported.Keepsake == nil && i >= 0 {
		reported.Keepsake = earlier[i].Keepsake
	} else if reported.Keepsake == nil && reclaimed != nil {
		reported.Keepsake = reclaimed.Keepsake
	}
	o := Orphan{InstanceReport: reported, Node: node}
	_ = json.Unmarshal(reported.Keepsake, &o.RecoveryInfo) // without one it matches nothing
	return o
}

func (o Orphan) Launched() bool {
	return !slices.Contains([]api.State{api.StatePending, api.StateFetched, api.StateStaged}, o.State)
}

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

func (db *DB) IsUnmanaged(o Orphan) bool {
	_, in := db.InstanceOn(o.Node, o.Waveform, o.ID)
	return in == nil && db.Tombstones.Rows[o.ID] == nil
}

func (db *DB) UnmanagedOn(node string) []Orphan {
	return slices.DeleteFunc(slices.Clone(db.Session(node).Orphans), func(o Orphan) bool { return !db.IsUnmanaged(o) })
}

// OrphansOf returns the unmanaged under a waveform's name, the ones that have been launched last.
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

// FormerID is that of the waveform which the orphans were of, or "".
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
