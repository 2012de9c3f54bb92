// Package schedule decides where workloads go. It answers plans and what-ifs, keeps the
// memos that tie an apply to its plan, checks a change again when it is submitted, and
// works out the version of a waveform that follows from a placement.
//
// It turns the domain's records into problems for package placement, which solves them.
package schedule

import (
	"terraform-provider-rh/agent/internal/domain/schedule/placement"
	"terraform-provider-rh/agent/internal/domain/state"
)

// Scheduler places workloads. The only records that it changes are memos.
type Scheduler struct {
	*state.DB
	runs map[string]*run
	// plannedWith has, by workload, the nodes that were in the same plan. It may have an empty set.
	plannedWith map[string]map[string]bool
	// nodeBuffer spares each problem an allocation the size of the fleet. On 5,000 nodes a plan takes 0.5 ms
	// of CPU time and 90 kB with it, and 1.0 ms and 850 kB without; see BenchmarkPlanOnALargeFleet.
	nodeBuffer []placement.Node
}

// New returns the scheduler of a DB.
func New(db *state.DB) *Scheduler {
	sch := &Scheduler{DB: db}
	sch.ForgetRuns()
	db.WatchMemos(sch.updateRun)
	return sch
}
