package schedule

import (
	"maps"
	"time"

	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/internal/api"
)

// runLife is how long a run's overlay stays in memory after its last preview.
const runLife = time.Minute

// overlay is the changes that a run has planned. An empty list among its allocations hides those in the
// view's base.
type overlay struct {
	state.AllocationIndex
	nodeInfos map[string]*state.NodeInfo
	// touched has the nodes that the planned changes affect. Their cached charges cannot be used.
	touched map[string]bool
	// deferred holds the waveforms whose placement the plan leaves to the apply.
	deferred map[string]bool
	// pools says whether a filer or licence pool will exist, and licenses has the totals.
	pools    map[state.ResourceName]bool
	licenses map[string]int64
	// poolSpecs is empty for one that is destroyed.
	poolSpecs map[string]api.Spec
	// radios has the memos of rh_radios, by name.
	radios map[string]*state.Memo
	// undecided holds the planned nodes whose capacity is not known until apply.
	undecided map[string]bool
}

// overlay makes the changes that were planned, in the order given.
func (v *View) overlay(memos []*state.Memo) *View {
	if v.plan.nodeInfos == nil {
		v.plan = &overlay{
			AllocationIndex: *state.NewAllocationIndex(), nodeInfos: map[string]*state.NodeInfo{}, touched: map[string]bool{}, deferred: map[string]bool{},
			pools: map[state.ResourceName]bool{}, licenses: map[string]int64{}, poolSpecs: map[string]api.Spec{}, undecided: map[string]bool{},
			radios: map[string]*state.Memo{},
		}
	}
	for _, m := range memos {
		switch key := state.ResourceKey(m.Kind, m.Name); {
		case m.Kind == api.KindRadio:
			v.plan.radios[m.Name] = m
		case m.Kind != api.KindNode && m.Kind != api.KindReservation && m.Kind != api.KindWaveform:
			v.plan.poolSpecs[key] = m.Spec
			v.plan.pools[state.ResourceName{Kind: m.Kind, Name: m.Name}] = !m.Empty()
			if m.License != nil && len(m.Unknown) == 0 {
				v.plan.licenses[m.Name] = m.License.Total
			}
		case m.Node != nil:
			s := v.sch.NewNodeInfo(m.Name, v.sch.NodeWith(*m.Node))
			s.Planned, s.Unknown = true, m.Unknown
			v.planNode(s)
		case m.Kind == api.KindNode:
			v.planNode(v.sch.NewNodeInfo(m.Name, &state.Node{Spec: v.NodeInfo(m.Name).Spec(), Retired: true}))
		case m.Empty() && m.Kind == api.KindReservation:
			retired := *v.latest(m.Kind, m.Name)
			retired.Retired = true
			v.planAllocations(key, &retired)
		case m.Empty():
			v.planAllocations(key)
		case m.Kind == api.KindReservation:
			v.planAllocations(key, state.NewAllocation(v.sch.proposedWorkload(m.Proposal, m.Layout)))
		default:
			v.plan.deferred[m.Name] = m.Placement == nil
			if m.Placement != nil {
				if m.Allocation == nil {
					m.Allocation = state.NewAllocation(v.sch.proposedWorkload(m.Proposal, m.Layout))
				}
				v.planAllocations(key, m.Allocation)
			}
		}
	}
	return v
}

func (v *View) planNode(s *state.NodeInfo) {
	v.plan.nodeInfos[s.Name], v.plan.touched[s.Name] = s, true
	delete(v.plan.Charges, s.Name)
	delete(v.plan.undecided, s.Name)
	if s.Undecided() != "" {
		v.plan.undecided[s.Name] = true
	}
}

func (v *View) planAllocations(key string, allocations ...*state.Allocation) {
	for _, alloc := range append(allocations[:len(allocations):len(allocations)], v.base.ByKey[key]...) {
		for node := range alloc.ByNode {
			v.plan.touched[node] = true
			delete(v.plan.Charges, node)
		}
	}
	v.plan.Set(key, append([]*state.Allocation{}, allocations...))
}

// run is a plan or an apply that Terraform is working through.
type run struct {
	lastPreview time.Time
	// nodes and radios hold the names of those that it has asked about, and workloads the keys of those that it has placed.
	nodes, radios, workloads map[string]bool
	// waited is set once one of its resources has waited for the others to the end.
	waited bool
	// refreshed is set once a request shows that Terraform refreshed its state first, which only a plan does.
	refreshed bool
	// radiosChecked is set once the nodes have looked for their radios.
	radiosChecked bool
	// plan is extended with each memo. It is valid while the DB's Generation equals generation.
	plan       *overlay
	generation int
}

// ViewOfRun returns the ProjectedView with all that a run has planned so far.
func (sch *Scheduler) ViewOfRun(id string) *View {
	v, r := sch.ProjectedView(), sch.run(id)
	if r.plan == nil || r.generation != sch.Generation {
		r.plan, r.generation = v.overlay(sch.planned(id)).plan, sch.Generation
	}
	v.plan = r.plan
	return v
}

func (sch *Scheduler) run(id string) *run {
	if sch.runs[id] == nil {
		sch.runs[id] = &run{nodes: map[string]bool{}, radios: map[string]bool{}, workloads: map[string]bool{}}
	}
	return sch.runs[id]
}

// updateRun keeps a run's overlay in step with a change to one of its memos, or drops the overlay.
func (sch *Scheduler) updateRun(was, is *state.Memo) {
	m := is
	if m == nil {
		m = was
	}
	if m == nil || sch.runs[m.Run] == nil || sch.runs[m.Run].plan == nil {
		return
	}
	r, v := sch.runs[m.Run], sch.ProjectedView()
	// The memo can be laid over the plan so far, unless it has to precede a create of its name or withdraws an earlier placement.
	inOrder := is != nil && (is.Prior.ID == "" || sch.Memos.Rows[state.MemoKey(is.Run, is.Kind, is.Name, "")] == nil) && (was == nil || is.Placement != nil)
	if inOrder && r.generation == sch.Generation && sch.stillToDo(is) {
		v.plan = r.plan
		v.overlay([]*state.Memo{is})
	} else {
		r.plan = nil
	}
}

// ForgetRuns drops all that was worked out from the memos, before they are loaded anew.
func (sch *Scheduler) ForgetRuns() {
	sch.runs, sch.plannedWith = map[string]*run{}, map[string]map[string]bool{}
}

// ExpireRuns drops the runs that have been quiet for long. Their memos stay.
func (sch *Scheduler) ExpireRuns() {
	maps.DeleteFunc(sch.runs, func(_ string, r *run) bool { return sch.Now.Sub(r.lastPreview) > runLife })
}
