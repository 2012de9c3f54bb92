package domain

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"strings"
	"time"

	"terraform-provider-rh/internal/api"
)

const (
	memoLife     = 30 * 24 * time.Hour
	memosPerName = 64
	maxMemos     = 50_000
)

// memo is the answer that one run got for one resource. The memos of a run let
// its later resources see the earlier ones, and let its apply, in which
// Terraform asks again from a new process, get the same answers. A memo holds
// no capacity.
type memo struct {
	Run        string `json:"run"`
	Invocation string `json:"invocation,omitempty"`
	// Proposal holds, of a waveform, only what decides placement.
	api.Proposal
	Demand  string    `json:"demand"`
	Unknown api.Paths `json:"unknown,omitempty"`
	// Its Placement is nil if that was left to the apply.
	layout
	// Joint is set if Placement was chosen to make room for others.
	Joint   bool              `json:"joint,omitempty"`
	Sources map[string]string `json:"sources,omitempty"`
	// Listings are kept only in the newest memo of a name, as they can be large.
	Listings map[string]api.Listing `json:"listings,omitempty"`
	Written  time.Time              `json:"written"`

	// stake is made of Placement when it is first needed.
	stake *stake
	// size is what it counts against the memos' budget.
	size int64
}

func memoKey(run string, kind api.Kind, name, priorID string) string {
	return strings.Join([]string{run, string(kind), name, priorID}, "/")
}

func (m *memo) key() string { return memoKey(m.Run, m.Kind, m.Name, m.Prior.ID) }

func (m *memo) expired(now time.Time) bool { return now.Sub(m.Written) > memoLife }

func (m *memo) agrees(other *memo) bool {
	return m.Demand == other.Demand && m.equal(other.layout) && maps.Equal(m.Sources, other.Sources)
}

func demandHash(spec api.Spec) string { return hashJSON(deciding(spec)) }

// profilesKey stands among the sources for REDHAWK's XML files.
const profilesKey = "its profiles"

// sourcesOf returns the hashes of all the files that a waveform was made from.
func sourcesOf(spec api.Spec) map[string]string {
	sources := map[string]string{}
	maps.Copy(sources, spec.Waveform.SourceHashes)
	if spec.Origin != nil {
		sources[profilesKey] = spec.Origin.ProfileHash
	}
	return sources
}

func newMemo(request api.PreviewRequest) *memo {
	m := &memo{Run: request.Run, Invocation: request.Invocation, Proposal: request.Proposal, Demand: demandHash(request.Spec), Unknown: request.Unknown, Listings: request.Listings}
	m.Spec = deciding(request.Spec)
	if request.Takeover != nil {
		m.Takeover = &api.Takeover{Spec: deciding(request.Takeover.Spec), Running: map[string]api.Sighting{}}
		for name, s := range request.Takeover.Running {
			m.Takeover.Running[name] = api.Sighting{Node: s.Node, ProcessID: s.ProcessID, Ancestors: s.Ancestors}
		}
	}
	if request.Waveform != nil {
		// Connections only make one placement better than another, and so are no part of the demand.
		m.Sources, m.Waveform.Connections = sourcesOf(request.Spec), request.Waveform.Connections
	}
	return m
}

// remember stores m, and makes room for it by dropping the oldest.
func (d *Core) remember(m *memo) {
	// Newer than all before it, even if the clock has been set back.
	m.Written = d.Now.Round(0)
	for key := range d.memosByName[claimKey(m.Kind, m.Name)] {
		if other := d.memos.rows[key]; other != m && !m.Written.After(other.Written) {
			m.Written = other.Written.Add(1)
		}
	}
	// etcd keeps what was deleted until it is compacted, and listings only make a message more exact.
	if d.storage.Kind == api.StorageEtcd && d.storage.Short() {
		m.Listings = nil
	}
	d.dropOlderListings(m)
	d.memos.put(m.key(), m)
	if same := d.memosByName[claimKey(m.Kind, m.Name)]; len(same) > memosPerName {
		d.memos.delete(d.newestFirst(maps.Keys(same))[len(same)-1].key())
	}
	if len(d.memos.rows) > maxMemos {
		for _, old := range d.newestFirst(maps.Keys(d.memos.rows))[maxMemos*9/10:] {
			d.memos.delete(old.key())
		}
	}
	d.trimMemos(m)
}

// dropMemos forgets the plans for a change that has been made.
func (d *Core) dropMemos(kind api.Kind, name, priorID string) {
	for key := range d.memosByName[claimKey(kind, name)] {
		if d.memos.rows[key].Prior.ID == priorID {
			d.memos.delete(key)
		}
	}
}

func (d *Core) newestFirst(keys iter.Seq[string]) []*memo {
	var found []*memo
	for key := range keys {
		found = append(found, d.memos.rows[key])
	}
	slices.SortFunc(found, func(a, b *memo) int {
		return cmp.Or(b.Written.Compare(a.Written), strings.Compare(a.Run, b.Run), strings.Compare(a.Name, b.Name),
			cmp.Compare(a.Kind, b.Kind), strings.Compare(a.Prior.ID, b.Prior.ID))
	})
	return found
}

// earlierPlans returns the answers for the revision that p replaces, newest first.
func (d *Core) earlierPlans(p api.Proposal) []*memo {
	return slices.DeleteFunc(d.newestFirst(maps.Keys(d.memosByName[claimKey(p.Kind, p.Name)])), func(m *memo) bool {
		return m.Prior != p.Prior || m.Empty() || m.expired(d.Now)
	})
}

// planned returns what those runs have planned and is still to be done. Creates
// come last, as one may take the name of something destroyed.
func (d *Core) planned(runs ...string) []*memo {
	keys := map[string]bool{}
	for _, run := range runs {
		maps.Copy(keys, d.memosByRun[run])
	}
	memos := slices.DeleteFunc(d.newestFirst(maps.Keys(keys)), func(m *memo) bool { return !d.stillToDo(m) })
	slices.Reverse(memos)
	slices.SortStableFunc(memos, func(a, b *memo) int { return cmp.Compare(min(len(b.Prior.ID), 1), min(len(a.Prior.ID), 1)) })
	return memos
}

func (d *Core) stillToDo(m *memo) bool {
	current := d.ref(m.Kind, m.Name)
	return m.Prior.ID == "" || m.Prior == current || m.Empty() && m.Prior.ID == current.ID
}

// plannedBeside returns what the plans that held p mean to do to nodes, and to
// what exists already.
func (d *Core) plannedBeside(p api.Proposal) []*memo {
	var runs []string
	for _, m := range d.earlierPlans(p) {
		runs = append(runs, m.Run)
	}
	return slices.DeleteFunc(d.planned(runs...), func(m *memo) bool {
		return m.Kind == api.KindWaveform && d.ref(m.Kind, m.Name).ID == ""
	})
}

// worthWaitingFor reports whether a placement that does not fit now would once
// load has passed, roll-outs have ended and the rest of its plan is applied.
func (d *Core) worthWaitingFor(p api.Proposal, at layout) bool {
	calm := d.viewAhead()
	calm.calm = true
	return calm.check(p, at) == nil || calm.overlay(d.plannedBeside(p)).check(p, at) == nil
}
