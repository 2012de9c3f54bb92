package domain

import (
	"maps"
	"time"

	"terraform-provider-rh/internal/api"
)

// runLife is how long after its last preview a run's overlay is kept at hand.
const runLife = time.Minute

// overlay is the changes that a run has planned. An empty entry among its stakes
// hides the one in the books.
type overlay struct {
	books
	sites map[string]*site
	// touched holds the nodes on which the books' own sums do not hold.
	touched map[string]bool
	// deferred holds the waveforms whose placement the plan leaves to the apply.
	deferred map[string]bool
	// pools says whether a filer or licence pool will exist, and licenses has the totals.
	pools    map[resourceName]bool
	licenses map[string]int64
	// poolSpecs is empty for one that is destroyed.
	poolSpecs map[string]api.Spec
	// undecided holds the nodes of which too little is known.
	undecided map[string]bool
}

// overlay makes the changes that were planned, in the order given.
func (v *view) overlay(memos []*memo) *view {
	if v.plan.sites == nil {
		v.plan = &overlay{
			books: *newBooks(), sites: map[string]*site{}, touched: map[string]bool{}, deferred: map[string]bool{},
			pools: map[resourceName]bool{}, licenses: map[string]int64{}, poolSpecs: map[string]api.Spec{}, undecided: map[string]bool{},
		}
	}
	for _, m := range memos {
		switch key := claimKey(m.Kind, m.Name); {
		case m.Kind == api.KindFiler || m.Kind == api.KindLicense:
			v.plan.poolSpecs[key] = m.Spec
			if v.plan.pools[resourceName{m.Kind, m.Name}] = !m.Empty(); m.License != nil && len(m.Unknown) == 0 {
				v.plan.licenses[m.Name] = m.License.Total
			}
		case m.Node != nil:
			s := v.d.newSite(m.Name, &node{Spec: *m.Node})
			s.planned, s.unknown = true, m.Unknown
			v.planSite(s)
		case m.Kind == api.KindNode:
			v.planSite(v.d.newSite(m.Name, &node{Spec: v.site(m.Name).spec(), Retired: true}))
		case m.Empty() && m.Kind == api.KindReservation:
			retired := *v.latest(m.Kind, m.Name)
			retired.Retired = true
			v.planStakes(key, &retired)
		case m.Empty():
			v.planStakes(key)
		case m.Kind == api.KindReservation:
			v.planStakes(key, newStake(v.d.proposed(m.Proposal, m.layout)))
		default:
			if v.plan.deferred[m.Name] = m.Placement == nil; m.Placement != nil {
				if m.stake == nil {
					m.stake = newStake(v.d.proposed(m.Proposal, m.layout))
				}
				v.planStakes(key, m.stake)
			}
		}
	}
	return v
}

func (v *view) planSite(s *site) {
	v.plan.sites[s.name], v.plan.touched[s.name] = s, true
	delete(v.plan.sums, s.name)
	if delete(v.plan.undecided, s.name); s.undecided() != "" {
		v.plan.undecided[s.name] = true
	}
}

func (v *view) planStakes(key string, stakes ...*stake) {
	for _, st := range append(stakes[:len(stakes):len(stakes)], v.books.stakes[key]...) {
		for node := range st.byNode {
			v.plan.touched[node] = true
			delete(v.plan.sums, node)
		}
	}
	v.plan.set(key, append([]*stake{}, stakes...))
}

// run is a plan or an apply that Terraform is working through.
type run struct {
	lastPreview time.Time
	// nodes holds the names of those that it has asked about, and claims the keys of those that it has placed.
	nodes, claims map[string]bool
	// refreshed is set once it has shown that it read the state's resources first.
	refreshed bool
	// plan grows with each memo, for as long as the domain is at that generation.
	plan       *overlay
	generation int
}

// viewOfRun is viewAhead with what a run has planned so far.
func (d *Core) viewOfRun(id string) *view {
	v, r := d.viewAhead(), d.run(id)
	if r.plan == nil || r.generation != d.generation {
		r.plan, r.generation = v.overlay(d.planned(id)).plan, d.generation
	}
	v.plan = r.plan
	return v
}

func (d *Core) run(id string) *run {
	if d.runs[id] == nil {
		d.runs[id] = &run{nodes: map[string]bool{}, claims: map[string]bool{}}
	}
	return d.runs[id]
}

// updateRun follows a change of a memo.
func (d *Core) updateRun(was, is *memo) {
	m := is
	if m == nil {
		m = was
	}
	if m == nil || d.runs[m.Run] == nil || d.runs[m.Run].plan == nil {
		return
	}
	r, v := d.runs[m.Run], d.viewAhead()
	// A create has to come after the destroy of its name, and a later answer may leave less.
	inOrder := is != nil && (is.Prior.ID == "" || d.memos.rows[memoKey(is.Run, is.Kind, is.Name, "")] == nil) && (was == nil || is.Placement != nil)
	if inOrder && r.generation == d.generation && d.stillToDo(is) {
		v.plan = r.plan
		v.overlay([]*memo{is})
	} else {
		r.plan = nil
	}
}

// forgetRuns drops all that was worked out from the memos, before they are loaded anew.
func (d *Core) forgetRuns() {
	d.runs, d.plannedWith = map[string]*run{}, map[string]map[string]bool{}
}

// expireRuns drops the runs that have been quiet for long. Their memos stay.
func (d *Core) expireRuns() {
	maps.DeleteFunc(d.runs, func(_ string, r *run) bool { return d.Now.Sub(r.lastPreview) > runLife })
}
