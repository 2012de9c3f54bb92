package schedule

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"strings"

	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/internal/api"
)

func demandHash(spec api.Spec) string { return state.HashJSON(deciding(spec)) }

// profilesKey is the key of the hash of REDHAWK's XML files, among a waveform's source hashes.
const profilesKey = "its profiles"

// sourcesOf returns the hashes of all the files that a waveform was made from.
func sourcesOf(spec api.Spec) map[string]string {
	sources := map[string]string{}
	maps.Copy(sources, api.WithoutProfiles(spec.Waveform.SourceHashes))
	if spec.Origin != nil {
		sources[profilesKey] = spec.Origin.ProfileHash
	}
	return sources
}

func newMemo(request api.PreviewRequest) *state.Memo {
	m := &state.Memo{Run: request.Run, Invocation: request.Invocation, Proposal: request.Proposal, Demand: demandHash(request.Spec), Unknown: request.Unknown, Listings: request.Listings}
	m.Spec = deciding(request.Spec)
	if request.Takeover != nil {
		m.Takeover = &api.Takeover{Spec: deciding(request.Takeover.Spec), Running: map[string]api.Sighting{}}
		for name, s := range request.Takeover.Running {
			m.Takeover.Running[name] = api.Sighting{Node: s.Node, ProcessID: s.ProcessID, Ancestors: s.Ancestors}
		}
	}
	if request.Waveform != nil {
		// The demand has only the connections that set a port. The others affect which placement is best, and not whether one fits.
		m.Sources, m.Waveform.Connections = sourcesOf(request.Spec), request.Waveform.Connections
	}
	return m
}

// storeMemo stores m, and makes room for it by dropping the oldest.
func (sch *Scheduler) storeMemo(m *state.Memo) {
	// It must be newer than the other memos of its name, even if the clock has been set back.
	m.Written = sch.Now.Round(0)
	for key := range sch.MemosByName[state.ResourceKey(m.Kind, m.Name)] {
		if other := sch.Memos.Rows[key]; other != m && !m.Written.After(other.Written) {
			m.Written = other.Written.Add(1)
		}
	}
	// etcd keeps what was deleted until it is compacted, and listings only make a message more exact.
	if sch.Storage.Kind == api.StorageEtcd && sch.Storage.Short() {
		m.Listings = nil
	}
	sch.dropOlderListings(m)
	sch.Memos.Put(m.Key(), m)
	if same := sch.MemosByName[state.ResourceKey(m.Kind, m.Name)]; len(same) > state.MemosPerName {
		sch.Memos.Delete(sch.newestFirst(maps.Keys(same))[len(same)-1].Key())
	}
	if len(sch.Memos.Rows) > state.MaxMemos {
		for _, old := range sch.newestFirst(maps.Keys(sch.Memos.Rows))[state.MaxMemos*9/10:] {
			sch.Memos.Delete(old.Key())
		}
	}
	sch.trimMemos(m)
}

// DropMemos forgets the plans for a change that has been made.
func (sch *Scheduler) DropMemos(kind api.Kind, name, priorID string) {
	for key := range sch.MemosByName[state.ResourceKey(kind, name)] {
		if sch.Memos.Rows[key].Prior.ID == priorID {
			sch.Memos.Delete(key)
		}
	}
}

func (sch *Scheduler) newestFirst(keys iter.Seq[string]) []*state.Memo {
	var found []*state.Memo
	for key := range keys {
		found = append(found, sch.Memos.Rows[key])
	}
	slices.SortFunc(found, func(a, b *state.Memo) int {
		return cmp.Or(b.Written.Compare(a.Written), strings.Compare(a.Run, b.Run), strings.Compare(a.Name, b.Name),
			cmp.Compare(a.Kind, b.Kind), strings.Compare(a.Prior.ID, b.Prior.ID))
	})
	return found
}

// earlierPlans returns the memos of earlier plans that start from the same revision as p, newest first.
func (sch *Scheduler) earlierPlans(p api.Proposal) []*state.Memo {
	return slices.DeleteFunc(sch.newestFirst(maps.Keys(sch.MemosByName[state.ResourceKey(p.Kind, p.Name)])), func(m *state.Memo) bool {
		return m.Prior != p.Prior || m.Empty() || m.Expired(sch.Now)
	})
}

// planned returns what those runs have planned and is still to be done. Creates
// come last, as one may take the name of something destroyed.
func (sch *Scheduler) planned(runs ...string) []*state.Memo {
	keys := map[string]bool{}
	for _, run := range runs {
		maps.Copy(keys, sch.MemosByRun[run])
	}
	memos := slices.DeleteFunc(sch.newestFirst(maps.Keys(keys)), func(m *state.Memo) bool { return !sch.stillToDo(m) })
	slices.Reverse(memos)
	slices.SortStableFunc(memos, func(a, b *state.Memo) int { return cmp.Compare(min(len(b.Prior.ID), 1), min(len(a.Prior.ID), 1)) })
	return memos
}

func (sch *Scheduler) stillToDo(m *state.Memo) bool {
	current := sch.Ref(m.Kind, m.Name)
	return m.Prior.ID == "" || m.Prior == current || m.Empty() && m.Prior.ID == current.ID
}

// plannedBeside returns the other changes in the plans that held p, except for the creates of waveforms.
// For a p that asks for radios it keeps those of devices and controllers, which p may have to wait for.
func (sch *Scheduler) plannedBeside(p api.Proposal) []*state.Memo {
	var runs []string
	for _, m := range sch.earlierPlans(p) {
		runs = append(runs, m.Run)
	}
	needsOthers := p.Waveform != nil && p.Waveform.AsksForRadios()
	return slices.DeleteFunc(sch.planned(runs...), func(m *state.Memo) bool {
		return m.Kind == api.KindWaveform && sch.Ref(m.Kind, m.Name).ID == "" && (!needsOthers || !offersTuners(m))
	})
}

// worthWaitingFor reports whether an apply should wait for room. That is so if its placement would fit on idle machines,
// once the roll-outs under way have ended and the rest of its plan has been applied.
func (sch *Scheduler) worthWaitingFor(p api.Proposal, at state.Layout) bool {
	ignoreLoad := sch.ProjectedView()
	ignoreLoad.ignoreLoad = true
	return ignoreLoad.check(p, at) == nil || ignoreLoad.overlay(sch.plannedBeside(p)).check(p, at) == nil
}
