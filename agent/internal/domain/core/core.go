// Package core is the domain as a deterministic state machine. It does no I/O, and has no
// clock, goroutine, lock or source of randomness: the same inputs give the same outputs.
//
// A step is SetTime followed by one request, or by Tick. Its reply is the method's result.
// The writes of all steps so far come from BeginCommit, and their wake-ups from TakeEffects.
// A reply that tells of a record must be held back until the core is no longer Dirty and
// the commits under way have ended. A request that has to wait is repeated by its caller.
//
// Package domain drives a core in the agent, and the tests here drive one by script.
package core

import (
	"time"

	"terraform-provider-rh/agent/internal/domain/adopt"
	"terraform-provider-rh/agent/internal/domain/liveness"
	"terraform-provider-rh/agent/internal/domain/queue"
	"terraform-provider-rh/agent/internal/domain/rollout"
	"terraform-provider-rh/agent/internal/domain/schedule"
	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/agent/internal/store"
	"terraform-provider-rh/internal/api"
)

const operationLife = 7 * 24 * time.Hour

// Options is what a Core needs beside its records.
type Options struct {
	// DownAfter is how long a node may go unheard before it is down.
	DownAfter time.Duration
	// Seed decides all ids. It must not be used twice for one domain.
	Seed string
}

// Core is one domain. It is not safe for concurrent use.
//
// Its parts are exported for tests and simulators to inspect. All else goes through its methods.
type Core struct {
	State     *state.DB
	Scheduler *schedule.Scheduler
	Liveness  *liveness.Monitor
	Queue     *queue.Queue
	Rollouts  *rollout.Controller
	Finder    *adopt.Finder

	// heldWrites has the writes that wait for the store's alarm to end.
	heldWrites map[recordName]store.Write
	// committingEvent is the last event of the commit that is under way.
	committingEvent uint64
	// storeFailure is set from a commit that failed until one succeeds.
	storeFailure error
	// broken is set for good if the records could not be read back after that.
	broken error
}

// New loads the domain that the records hold. If they hold none, SetCredentials founds one.
// Start must be called before the first request.
func New(options Options, records state.Reader) (*Core, error) {
	db := state.New(options.DownAfter, options.Seed)
	c := &Core{State: db, Scheduler: schedule.New(db), Liveness: &liveness.Monitor{DB: db}}
	c.Queue = &queue.Queue{DB: db, Scheduler: c.Scheduler}
	c.Rollouts = &rollout.Controller{DB: db, Scheduler: c.Scheduler, Queue: c.Queue, Liveness: c.Liveness}
	c.Finder = &adopt.Finder{DB: db, Scheduler: c.Scheduler}
	return c, c.Reload(records)
}

// Reload replaces all records with those of the store. What nodes have reported is kept.
func (c *Core) Reload(records state.Reader) error {
	c.heldWrites = map[recordName]store.Write{}
	c.Scheduler.ForgetRuns()
	credentials := c.Credentials()
	err := c.State.LoadTables(records)
	// They are in use even if they could not be read, or if the alarm has held their first write back.
	if credentials != nil && c.Credentials() == nil {
		c.SetCredentials(*credentials)
	}
	c.endOperationsOfDeletedWaveforms()
	return err
}

// Start is for when the domain begins to serve, which may be long after New. From then on
// a node's silence counts. own is the first measurement of the domain's storage.
func (c *Core) Start(now time.Time, own api.Storage) {
	c.State.Now, c.State.Storage, c.State.Alarm = now, own, own.Alarm
	c.Liveness.StartListening()
	c.noteRestore()
}

// SetTime gives the time of the steps that follow. It must never go back.
func (c *Core) SetTime(now time.Time) { c.State.Now = now }

// As makes a request in the name of a token, so that its events say who made the change.
func (c *Core) As(name string, request func() error) error {
	c.State.Actor = name
	defer func() { c.State.Actor = "" }()
	return request()
}

// TakeEffects returns the wake-ups and log lines of the steps since it was last called.
func (c *Core) TakeEffects() state.Effects { return c.State.TakeEffects() }

// Tick does all that depends on time passing: it marks nodes down, keeps deadlines, runs
// the throttle and the queue, and reports changes of usage state. It is to be called every gpp.SamplePeriod.
//
// createsWait says that wake-ups which are not urgent are being held back. Creates are
// then looked at only for their deadlines.
func (c *Core) Tick(createsWait bool) {
	c.Liveness.WatchNodes()
	for name := range api.Sorted(c.State.RollingFrom) {
		w := c.State.Waveforms.Rows[name]
		if !createsWait || !w.BeingCreated() || !c.State.Now.Before(w.Rollout.Deadline) {
			c.Rollouts.Advance(w)
			c.tellProgress(w)
		}
	}
	c.Rollouts.ReplaceLost()
	c.Queue.ThrottleFilers()
	c.Queue.WatchSeats()
	c.Queue.Run()
	c.Scheduler.ExpireRuns()
	c.Scheduler.WatchUsage()
	c.State.TrimShared()
}

// CleanUp deletes the memos and operations that have expired.
func (c *Core) CleanUp() {
	c.State.Memos.DeleteFunc(func(m *state.Memo) bool { return m.Expired(c.State.Now) })
	c.Scheduler.ForgetPlannedTogether()
	for key, o := range c.State.Operations.Rows {
		if o.Done && c.State.Now.Sub(o.Accepted) > operationLife && c.State.RolloutOf(key, o) == nil {
			c.State.Operations.Delete(key)
		}
	}
}

// Inquiry is a request that needs answers from nodes. The caller sends each node its entry in Queries, and passes the
// answers, also by node, to Conclude. That is a step of the core like any other.
type Inquiry[T any] struct {
	Queries  map[string]nodeapi.Query
	Conclude func(answers map[string]nodeapi.Answer) (T, error)
}

// Preview says what a valid proposal would do. Even a refusal may have changed memos, which
// must be stored before it is answered. It may return ErrUnfinished; see Attempt. While an
// attempt is being solved, no other preview of the same run may be made.
func (c *Core) Preview(request api.PreviewRequest, attempt *schedule.Attempt) (api.Preview, error) {
	return c.Scheduler.Preview(request, attempt)
}

// WhatIf answers a valid question, and changes nothing. It may return ErrUnfinished; see Attempt.
func (c *Core) WhatIf(q api.Question, attempt *schedule.Attempt) (api.Verdict, error) {
	return c.Scheduler.WhatIf(q, attempt)
}

// HasSlowReplacements reports whether Tick has left lost components to ReplaceNext, because
// their placement needs a search.
func (c *Core) HasSlowReplacements() bool { return c.Rollouts.HasSlowReplacements() }

// ReplaceNext makes the first of those replacements, of which there must be one. It may return
// ErrUnfinished; see Attempt. Only one may be under way at a time.
func (c *Core) ReplaceNext(attempt *schedule.Attempt) error { return c.Rollouts.ReplaceNext(attempt) }
