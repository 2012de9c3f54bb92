package schedule

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"terraform-provider-rh/agent/internal/domain/schedule/placement"
	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/internal/api"
)

// ErrUnfinished says that a request has no answer yet. Its Attempt says what it needs.
var ErrUnfinished = errors.New("the plan is unfinished")

// Attempt keeps searches out of the steps of the core. It carries one plan, what-if or
// replacement from call to call. Its zero value is for the first.
//
// After ErrUnfinished, the caller runs Solve if NeedsSolve, and otherwise waits for a commit
// or for RetryAt. Then it repeats the request with the same Attempt.
type Attempt struct {
	// RetryAt is when a plan stops waiting for other resources of its run.
	RetryAt time.Time
	// SiblingsWait is set by the caller if it holds back new previews of the same run.
	// The run is then not quiet, however long ago the core saw its last one.
	SiblingsWait bool
	// Pause may be set by the caller. Solve calls it often, and it may block.
	Pause func()
	// Cancel may be set by the caller. Once it is closed, Solve ends early, and the request must not be repeated.
	Cancel <-chan struct{}

	begun         time.Time
	unknownAtPlan api.Paths

	// solved has the answers to slow problems, by their position among the problems of one call.
	solved map[int]slowProblem
	// problems counts those of this call.
	problems int
	pending  *slowProblem
	// exhausted counts the searches that ran out of budget.
	exhausted int
	// stranded has what PlaceLeaving has found so far, so that a later call need not ask again.
	stranded []*Misfit
}

// slowProblem is one that needs a search.
type slowProblem struct {
	position int
	// key tells whether a later call asks the same question.
	key      string
	problem  placement.Problem
	solution placement.Solution
	refusal  *placement.Refusal
}

// NeedsSolve reports whether the request was interrupted for a slow problem.
func (a *Attempt) NeedsSolve() bool { return a.pending != nil }

// HasSearched reports whether answers may stem from the fleet as it was in an earlier step.
func (a *Attempt) HasSearched() bool { return len(a.solved) > 0 }

// Solve solves that problem. It reads only values that never change, so the core may take
// other steps meanwhile. Whoever commits to the answer must therefore Check it first.
func (a *Attempt) Solve() {
	slow := *a.pending
	slow.problem.Pause, slow.problem.Cancel = a.Pause, a.Cancel
	slow.problem.Budget = cmp.Or(slow.problem.Budget, a.budget())
	slow.solution, slow.refusal = placement.Solve(slow.problem)
	if slow.refusal != nil && slow.refusal.OutOfBudget {
		a.exhausted++
	}
	slow.problem = placement.Problem{}
	if a.solved == nil {
		a.solved = map[int]slowProblem{}
	}
	a.solved[slow.position], a.pending, a.problems = slow, nil, 0
}

// budget is that of the next search. A request that is refused asks many like questions, to find another way or
// to explain itself. Each that runs out of budget leaves the next a quarter, so together they take little longer than the first.
func (a *Attempt) budget() int {
	return max(placement.DefaultBudget>>(2*a.exhausted), placement.ShortBudget)
}

// waitUntil has the request repeated later, when the answers so far may be out of date.
func (a *Attempt) waitUntil(at time.Time) {
	a.RetryAt, a.solved, a.stranded, a.problems = at, nil, nil, 0
}

// For gives the view to an attempt, without which it can Check but not Solve.
func (v *View) For(attempt *Attempt) *View {
	v.attempt = attempt
	return v
}

// runSolver is the only way to the solver, and never searches. If it returns false, the problem or an
// earlier one has been left to the Attempt, and whatever this call goes on to work out is thrown away.
func (v *View) runSolver(p placement.Problem) (_ placement.Solution, _ *placement.Refusal, ok bool) {
	if !leavesAChoice(p) {
		solution, refusal := placement.Solve(p)
		return solution, refusal, true
	}
	a := v.attempt
	if a.NeedsSolve() {
		return placement.Solution{}, nil, false
	}
	a.problems++
	if slow, known := a.solved[a.problems]; known && slow.key == v.problemKey(p) {
		return slow.solution, slow.refusal, true
	}
	solution, refusal, quick := placement.SolveQuickly(p)
	if !quick {
		p.Nodes = slices.Clone(p.Nodes) // The next problem reuses the buffer.
		a.pending = &slowProblem{position: a.problems, key: v.problemKey(p), problem: p}
	}
	return solution, refusal, quick
}

// leavesAChoice reports whether any unit's node or any member's holding is open. Otherwise
// there is nothing to search, and the solver only adds up.
func leavesAChoice(p placement.Problem) bool {
	return slices.ContainsFunc(p.Units, func(u placement.Unit) bool {
		return u.Pin == "" || slices.ContainsFunc(u.Members, func(m placement.Member) bool { return len(m.Request.Resources)+len(m.Tuners) > 0 && !m.Fixed })
	})
}

// problemKey covers what is to be placed, and leaves out the nodes, whose load changes all the time.
func (v *View) problemKey(p placement.Problem) string {
	key := []any{v.ignoreLoad, v.allRun, p.Optional}
	for _, unit := range p.Units {
		key = append(key, unit.Owner.Name, unit.Pin, len(unit.Members))
		for _, member := range unit.Members {
			key = append(key, member.Name, member.Home, len(member.Request.Resources), len(member.Tuners), member.Fixed)
		}
	}
	for _, radio := range p.Radios {
		key = append(key, radio.Name, radio.Args, radio.Closed, radio.Undecided, len(radio.Held))
	}
	return state.HashJSON(key)
}
