package state

import (
	"maps"
	"strings"
	"time"

	"terraform-provider-rh/internal/api"
)

// countMemoBytes follows a change of a memo. was and is may be the same one.
func (db *DB) countMemoBytes(was, is *Memo) {
	if was != nil {
		db.MemoBytes -= was.Size
	}
	if is != nil {
		encoded := Encode(is)
		is.Size = int64(len(encoded) + memoValueBytes*api.CountValues(encoded) + memoPartBytes*len(is.Placement))
		db.MemoBytes += is.Size
	}
}

const (
	// A value in a list or a map, and still more a placed part, takes far more memory than its JSON.
	memoValueBytes = 32
	memoPartBytes  = 512
)

const (
	// MemoLife is how long a saved plan can wait for its apply.
	MemoLife = 30 * 24 * time.Hour
	// MemosPerName bounds the number of memos for one resource.
	MemosPerName = 64
	// MaxMemos bounds their number in all.
	MaxMemos = 50_000
)

// Memo is the answer that one run got for one resource. The memos of a run let
// its later resources see the earlier ones, and let its apply, in which
// Terraform asks again from a new process, get the same answers. A memo holds
// no capacity.
type Memo struct {
	Run        string `json:"run"`
	Invocation string `json:"invocation,omitempty"`
	// Proposal holds, of a waveform, only what decides placement.
	api.Proposal
	Demand  string    `json:"demand"`
	Unknown api.Paths `json:"unknown,omitempty"`
	// Its Placement is nil if that was left to the apply.
	Layout
	SolvedFor
	// Joint is set if Placement was chosen to make room for others.
	Joint   bool              `json:"joint,omitempty"`
	Sources map[string]string `json:"sources,omitempty"`
	// Handover is set for a create that replaces a waveform with imported environments.
	Handover *Handover `json:"handover,omitempty"`
	// Listings are kept only in the newest memo of a name, as they can be large.
	Listings map[string]api.Listing `json:"listings,omitempty"`
	Written  time.Time              `json:"written"`

	// Allocation is made of Placement when it is first needed.
	Allocation *Allocation `json:"-"`
	// Size is what it counts against the memos' budget.
	Size int64 `json:"-"`
}

// SolvedFor describes the nodes for which an answer was worked out.
type SolvedFor struct {
	// NodesHash covers those that the workload may use, except for the ones in Destroyed.
	NodesHash uint64 `json:"nodes_hash,omitempty"`
	// Destroyed names those whose rh_node the same plan destroys.
	Destroyed []string `json:"destroyed_nodes,omitempty"`
}

// MemoKey returns the key under which a run's answer for one resource is stored.
func MemoKey(run string, kind api.Kind, name, priorID string) string {
	return strings.Join([]string{run, string(kind), name, priorID}, "/")
}

// Key returns the key under which the memo is stored.
func (m *Memo) Key() string { return MemoKey(m.Run, m.Kind, m.Name, m.Prior.ID) }

// Expired reports whether the memo is too old to be used.
func (m *Memo) Expired(now time.Time) bool { return now.Sub(m.Written) > MemoLife }

// Agrees reports whether two memos give the same answer to the same question, with the same files.
func (m *Memo) Agrees(other *Memo) bool {
	return m.Demand == other.Demand && m.Equal(other.Layout) && maps.Equal(m.Sources, other.Sources)
}
