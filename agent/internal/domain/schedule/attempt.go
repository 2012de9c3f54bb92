package schedule

import (
	"errors"
	"slices"
	"time"

	"terraform-provider-rh/agent/internal/domain/schedule/placement"
	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/internal/api"
)

// ErrUnfinished says that a plan or a what-if has no answer yet. Its Attempt says what it needs.
var ErrUnfinished = errors.New("the plan is unfinished")

// maxSlowSolves bounds how often one request is interrupted for a slow problem, since each
// interruption repeats the work before it. Any further problem is solved at once.
const maxSlowSolves = 16

// Attempt carries one plan or what-if from call to call. Its zero value is for the first.
//
// After ErrUnfinished, the caller runs Solve if NeedsSolve, and otherwise waits for a commit
// or for RetryAt. Then it repeats the request with the same Attempt.
type Attempt struct {
	// RetryAt is when a plan stops waiting for other resources of its run.
	RetryAt time.Time
	// SiblingsWait is set by the caller if it holds back new previews of the same run.
	// The run is then not quiet, however long ago the core saw its last one.
	SiblingsWait bool

	begun         time.Time
	unknownAtPlan api.Paths

	// solved has the answers to slow problems, by their position among the problems of one call.
	solved map[int]slowProblem
	// problems counts those of this call, and slowSolves the slow ones of all calls.
	problems, slowSolves int
	pending              *slowProblem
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

// Solve solves that problem. It reads only values that never change, so the core may
// take other steps meanwhile. A plan holds no capacity, and its commit checks it again.
func (a *Attempt) Solve() {
	slow := *a.pending
	slow.solution, slow.refusal = placement.Solve(slow.problem)
	if a.solved == nil {
		a.solved = map[int]slowProblem{}
	}
	a.solved[slow.position], a.pending = slow, nil
	a.slowSolves++
}

// waitUntil has the request repeated later, when the answers so far may be out of date.
func (a *Attempt) waitUntil(at time.Time) {
	a.RetryAt, a.solved, a.slowSolves = at, nil, 0
}

// runSolver returns a problem's answer. If it returns false, the problem or an earlier one
// has been left to the Attempt, and whatever this call goes on to work out is thrown away.
func (v *View) runSolver(p placement.Problem) (_ placement.Solution, _ *placement.Refusal, ok bool) {
	a := v.attempt
	if a == nil {
		solution, refusal := placement.Solve(p)
		return solution, refusal, true
	}
	if a.NeedsSolve() {
		return placement.Solution{}, nil, false
	}
	a.problems++
	if slow, known := a.solved[a.problems]; known && slow.key == v.problemKey(p) {
		return slow.solution, slow.refusal, true
	}
	solution, refusal, quick := placement.SolveQuickly(p)
	switch {
	case quick:
	case a.slowSolves >= maxSlowSolves:
		solution, refusal = placement.Solve(p)
	default:
		p.Nodes = slices.Clone(p.Nodes) // The next problem reuses the buffer.
		a.pending = &slowProblem{position: a.problems, key: v.problemKey(p), problem: p}
	}
	return solution, refusal, !a.NeedsSolve()
}

// problemKey covers what is to be placed, and leaves out the nodes, whose load changes all the time.
func (v *View) problemKey(p placement.Problem) string {
	key := []any{v.ignoreLoad, v.allRun}
	for _, unit := range p.Units {
		key = append(key, unit.Owner.Name, unit.Pin, len(unit.Members))
		for _, member := range unit.Members {
			key = append(key, member.Name, member.Home, len(member.Request.Resources))
		}
	}
	return state.HashJSON(key)
}
