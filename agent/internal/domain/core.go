package domain

import (
	"time"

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

// New loads the domain that the records hold. If they hold none, SetCredentials founds one.
func New(options Options, records Reader, now time.Time) (*Core, error) {
	d := &Core{Now: now, downAfter: options.DownAfter, seed: options.Seed, links: map[string]*link{}, strays: map[string]bool{}, wakeups: map[string]bool{}}
	d.waveforms.codec, d.memoChanged = &waveformCodec{}, d.updateRun
	return d, d.Reload(records)
}

// Reload replaces all records with those of the store. What nodes have reported is kept.
func (d *Core) Reload(records Reader) error {
	d.heldWrites = map[recordName]store.Write{}
	d.forgetRuns()
	credentials := d.Credentials()
	err := d.loadTables(records)
	// They are in use even if they could not be read, or if the alarm has held their first write back.
	if credentials != nil && d.Credentials() == nil {
		d.SetCredentials(*credentials)
	}
	return err
}

// Start is for when the domain begins to serve, which may be long after New. From then on
// a node's silence counts. own is the first measurement of the domain's storage.
func (d *Core) Start(now time.Time, own api.Storage) {
	d.Now, d.storage, d.alarm = now, own, own.Alarm
	d.startListening()
}

// SetTime gives the time of the steps that follow. It must never go back.
func (d *Core) SetTime(now time.Time) { d.Now = now }

// TakeEffects returns the wake-ups and log lines of the steps since it was last called.
func (d *Core) TakeEffects() Effects { return d.takeEffects() }

// Tick does all that depends on time passing: it marks nodes down, keeps deadlines, runs
// the throttle and the queue, and tells of usage. It is to be called every gpp.SamplePeriod.
//
// createsWait says that wake-ups which are not urgent are being held back. Creates are
// then looked at only for their deadlines.
func (d *Core) Tick(createsWait bool) {
	d.watchNodes()
	for name := range api.Sorted(d.rollingFrom) {
		w := d.waveforms.rows[name]
		if !createsWait || !w.beingCreated() || !d.Now.Before(w.Rollout.Deadline) {
			d.advance(w)
		}
	}
	d.replaceLost()
	d.throttleFilers()
	d.runQueue()
	d.expireRuns()
	d.watchUsage()
	d.trimShared()
}

// CleanUp deletes the memos and operations that have expired.
func (d *Core) CleanUp() {
	d.memos.deleteFunc(func(m *memo) bool { return m.expired(d.Now) })
	d.forgetPlannedTogether()
	d.operations.deleteFunc(func(o *operation) bool {
		return o.Done && d.Now.Sub(o.Accepted) > operationLife && api.Value(d.waveforms.rows[o.Name], waveform{}).Rollout == nil
	})
}

// Inquiry is a request that needs answers from nodes. The caller puts the Queries to
// them, and passes what they said to Conclude, which is a step of the core like any other.
// Both maps are by node.
type Inquiry[T any] struct {
	Queries  map[string]api.Query
	Conclude func(answers map[string]api.Answer) (T, error)
}

// Preview says what a valid proposal would do. Even a refusal may have changed memos, which
// must be stored before it is answered. It may return ErrUnfinished; see Attempt. While an
// attempt is being solved, no other preview of the same run may be made.
func (d *Core) Preview(request api.PreviewRequest, attempt *Attempt) (api.Preview, error) {
	return d.preview(request, attempt)
}

// WhatIf answers a valid question, and changes nothing. It may return ErrUnfinished; see Attempt.
func (d *Core) WhatIf(q api.Question, attempt *Attempt) (api.Verdict, error) {
	return d.whatIf(q, attempt)
}
