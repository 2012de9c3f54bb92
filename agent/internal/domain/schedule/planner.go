package schedule

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/internal/api"
)

// Terraform plans a destroy or a shrink in no order with what needs its space.
// A refusal therefore waits until its run has been quiet for a moment.
const (
	siblingQuiet    = 2 * time.Second
	siblingPatience = 10 * time.Second
)

// planner places one proposal within its run.
type planner struct {
	api.PreviewRequest
	sch      *Scheduler
	attempt  *Attempt
	view     *View
	workload state.Workload
	earlier  []*state.Memo

	memo     *state.Memo
	warnings []api.Warning
	// deferredFor is why the placement cannot be known, if so.
	deferredFor string
	// unsure is set if a sibling that is yet to be planned could change the answer.
	unsure bool
	// heirs has the imported environments that the waveform is to keep, and inheritsFrom the version that has them now.
	heirs        map[string]state.Inheritance
	inheritsFrom *state.Version
	// rebalances is set if replicas move only to even things out, and rebalanceWaitsFor says why they cannot yet.
	rebalances        bool
	rebalanceWaitsFor string
}

// plan places a waveform or a reservation. It returns ErrUnfinished for as long as other
// resources of the run may still improve the answer.
func (sch *Scheduler) plan(request api.PreviewRequest, attempt *Attempt) (*planner, error) {
	if err := sch.checkPrior(request.Proposal); err != nil {
		return nil, err
	}
	pl := &planner{
		PreviewRequest: request, sch: sch, attempt: attempt, memo: newMemo(request),
		workload: sch.proposedWorkload(request.Proposal, state.Layout{}), earlier: sch.earlierPlans(request.Proposal),
	}
	m := pl.choose()
	if request.Waveform != nil && !attempt.NeedsSolve() {
		m = cmp.Or(m, pl.stayWithEnvironments())
	}
	pl.unsure = pl.unsure || pl.mayLoseNode()
	if request.Takeover != nil && !pl.applying() {
		m = cmp.Or(pl.takeoverMisfit(), m)
	}
	if attempt.NeedsSolve() {
		return nil, ErrUnfinished
	}
	// An rh_node that is named without a reference may be planned after its users.
	unknownNodes := pl.view.describeUnknownNodes(pl.namedNodes())
	if unknownNodes != "" && !pl.applying() {
		pl.unsure, pl.warnings = true, append(pl.warnings, unknownNodeWarning(pl.workload.Key(), unknownNodes, api.Path{"nodes"}))
	}
	if (pl.unsure || pl.mayMissRadios(m)) && sch.waitForSiblings(request.Run, attempt) {
		return nil, ErrUnfinished
	}
	err := pl.conclude(m)
	if err == nil {
		pl.warnOfMissingReplicas()
	}
	if attempt.NeedsSolve() {
		return nil, ErrUnfinished
	}
	return pl, err
}

// waitForSiblings has a request repeated later, unless its run has been quiet for a moment or it has waited long enough.
func (sch *Scheduler) waitForSiblings(run string, attempt *Attempt) (waits bool) {
	quiet := sch.run(run).lastPreview.Add(siblingQuiet)
	if attempt.SiblingsWait {
		quiet = sch.Now.Add(siblingQuiet)
	}
	if sch.Now.Before(quiet) && sch.Now.Sub(attempt.begun) <= siblingPatience {
		attempt.waitUntil(quiet)
		return true
	}
	sch.run(run).waited = true
	return false
}

func (pl *planner) applying() bool { return api.Value(pl.Applying, false) }

// mayBeApplying reports whether a request may be part of an apply. If the provider does not say, it
// guesses: only a plan refreshes the state first.
func (sch *Scheduler) mayBeApplying(request api.PreviewRequest) bool {
	return api.Value(request.Applying, !sch.run(request.Run).refreshed)
}

func (pl *planner) warn(summary string, path api.Path, format string, args ...any) {
	pl.warnings = append(pl.warnings, state.Warning(summary, path, format, args...))
}

// recall looks for the memo of an earlier plan. It prefers the newest one that asked for the same on the same nodes.
// Otherwise it returns the newest that asked for the same, which only an apply may use. If a later plan left the
// placement to its apply, it also returns the run of that plan.
func (pl *planner) recall() (answer *state.Memo, sameNodes bool, deferredIn string) {
	deferredSince := ""
	for _, m := range pl.earlier {
		if m.Placement == nil {
			deferredSince = cmp.Or(deferredSince, m.Run)
		}
		if m.Placement == nil || m.Demand != pl.memo.Demand {
			continue
		}
		if pl.sch.hasSameNodes(m, pl.Run) {
			return m, true, deferredSince
		}
		if answer == nil {
			answer, deferredIn = m, deferredSince
		}
		// An apply that made this plan itself cannot be applying an older one.
		if pl.applying() && pl.Invocation != "" && m.Invocation == pl.Invocation {
			break
		}
	}
	if answer == nil {
		deferredIn = deferredSince
	}
	return answer, false, deferredIn
}

// choose sets the memo's placement, or leaves it nil where that cannot be known.
func (pl *planner) choose() *Misfit {
	pl.view = pl.sch.ViewOfRun(pl.Run).For(pl.attempt)
	if pl.deferIf(pl.unknownInput()) {
		return nil
	}
	answer, sameNodes, deferredIn := pl.recall()
	if pl.applying() && answer != nil && deferredIn == "" {
		pl.memo.Layout, pl.memo.Joint, pl.memo.SolvedFor = answer.Layout, answer.Joint, answer.SolvedFor
		return nil
	}
	if !sameNodes {
		answer = nil
	}
	pl.memo.SolvedFor = pl.view.solvedFor(pl.Spec)
	if deferredIn != "" && deferredIn != pl.Run && pl.sch.mayBeApplying(pl.PreviewRequest) {
		// This may be the apply of a plan that left the placement open. It must not take the room that the same plan gave to
		// other resources.
		promises := slices.DeleteFunc(pl.sch.planned(deferredIn), func(m *state.Memo) bool { return m.Node != nil || m.Placement == nil && !m.Empty() })
		ownView := pl.view
		pl.view = pl.sch.ProjectedView().overlay(promises).overlay(pl.sch.planned(pl.Run)).For(pl.attempt)
		if m := pl.chooseInView(answer); m == nil || pl.applying() {
			return m
		}
		pl.view = ownView
	}
	return pl.chooseInView(answer)
}

// chooseInView keeps what runs where it is, otherwise repeats the earlier answer
// if that still fits, and otherwise solves.
func (pl *planner) chooseInView(answer *state.Memo) *Misfit {
	solved, m := pl.view.place(pl.Proposal)
	pl.unsure, pl.rebalances, pl.rebalanceWaitsFor = false, false, ""
	if m == nil {
		solved = pl.leaveAbsent(solved)
		even := pl.rebalance(solved)
		solved, pl.rebalances = even, !even.Equal(solved)
	}
	staysPut := m == nil && pl.workload.StaysPut(solved)
	if (!staysPut || pl.followsNodes()) && pl.deferIf(cmp.Or(pl.undecidedCandidate(), pl.undecidedRadio())) {
		return nil
	}
	// Load and the order of the run decide which replicas have room. An apply must not decide that anew.
	repeatsReplicas := answer != nil && pl.followsNodes() && pl.sch.mayBeApplying(pl.PreviewRequest)
	if staysPut && !repeatsReplicas {
		pl.memo.Layout = solved
		return nil
	}
	// A plan does decide it anew, and takes from the earlier answer only where they go.
	if answer != nil && m == nil && pl.followsNodes() && !repeatsReplicas && !answer.Joint && !pl.changesSameParts(answer.Placement, solved.Placement) {
		answer = nil
	}
	// The earlier answer is dropped if it leaves more on nodes that should be left than the new one does.
	if answer != nil && pl.view.leavers(pl.Proposal, answer.Placement) > pl.view.leavers(pl.Proposal, solved.Placement) {
		answer = nil
	}
	// So it is if it leaves more with hardware that is absent.
	if answer != nil && m == nil && len(pl.view.partsOnAbsent(answer.Layout)) > len(pl.view.partsOnAbsent(solved)) {
		answer = nil
	}
	if answer != nil && (m != nil || answer.Joint || pl.workload.Moves(answer.Placement) <= pl.workload.Moves(solved.Placement)) {
		if pl.view.check(pl.Proposal, answer.Layout) == nil {
			pl.memo.Layout, pl.memo.Joint = answer.Layout, answer.Joint
			return nil
		}
		pl.unsure = pl.sch.worthWaitingFor(pl.Proposal, answer.Layout)
	}
	pl.memo.Layout = solved
	crowded := m != nil && m.crowded || pl.workload.Moves(solved.Placement) > 0 && pl.couldStayButForCapacity()
	pl.unsure = pl.unsure || crowded && pl.othersExist()
	return m
}

func (pl *planner) couldStayButForCapacity() bool {
	_, m := pl.view.Solve(Subject{Proposal: pl.Proposal, Pins: state.Layout{Placement: pl.workload.Homes}})
	return m != nil && m.crowded
}

// othersExist reports whether there is any other workload, whose destroy in the same run could make room.
func (pl *planner) othersExist() bool {
	others := len(pl.sch.Waveforms.Rows) + len(pl.sch.Reservations.Rows)
	if pl.sch.Ref(pl.Kind, pl.Name).ID != "" {
		others--
	}
	return others > 0
}

func (pl *planner) deferIf(reason string) bool {
	if reason != "" {
		pl.deferredFor = reason
		pl.warn("Placement was not checked", nil,
			"It is not known yet where %s will go, or whether it fits: %s. Apply will place it around what this plan promises to others.", pl.workload.Key(), reason)
	}
	return reason != ""
}

// unknownInput says which unknown value keeps the placement from being worked out, or returns "".
func (pl *planner) unknownInput() string {
	decidingPaths := api.WaveformDecidingPaths
	if pl.Reservation != nil {
		decidingPaths = api.ReservationDecidingPaths
	}
	if pl.Waveform != nil && pl.Waveform.Rebalances() {
		decidingPaths = append(slices.Clip(decidingPaths), api.Path{"components", "*", "restart"})
	}
	if pl.followsNodes() {
		decidingPaths = append(slices.Clip(decidingPaths), api.Path{"connections"})
	}
	if pl.Waveform != nil && pl.Waveform.Assembly != nil {
		decidingPaths = append(slices.Clip(decidingPaths), api.Path{"connections", "*", "from"}, api.Path{"connections", "*", "to"})
		decidingPaths = append(decidingPaths, pl.Waveform.UsesDecidingPaths()...)
		if name := pl.view.undecidedPeer(*pl.Waveform.Assembly); name != "" {
			return "the placement of waveform " + name + " is not known until apply"
		}
	}
	for _, path := range pl.Unknown {
		if slices.ContainsFunc(decidingPaths, api.Paths{path}.Touch) || decidesFixedPort(pl.Waveform, path) {
			return path.String() + " is not known until apply"
		}
	}
	if pl.Waveform != nil {
		for _, collocation := range api.Sorted(pl.Waveform.Collocations) {
			if r := pl.view.latest(api.KindReservation, api.Value(collocation.Reservation, "")); r != nil && r.Placement == nil {
				return "the node of reservation " + r.Name() + " is not known until apply"
			}
		}
	}
	return pl.undecidedAmong(slices.Collect(maps.Values(pl.workload.Homes)), false)
}

func (pl *planner) undecidedCandidate() string {
	if pl.Reservation != nil {
		return pl.undecidedAmong(pl.Reservation.Nodes, pl.Reservation.Nodes == nil)
	}
	for name := range pl.Waveform.Components {
		if pl.Waveform.Reservation(name) == "" {
			return pl.undecidedAmong(pl.Waveform.Nodes, pl.Waveform.Nodes == nil)
		}
	}
	return ""
}

func (pl *planner) undecidedAmong(nodes []string, all bool) string {
	for name := range api.Sorted(pl.view.plan.undecided) {
		if all || slices.Contains(nodes, name) {
			return pl.view.NodeInfo(name).Undecided()
		}
	}
	return ""
}
