package core_test

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"terraform-provider-rh/agent/internal/domain/core"
	"terraform-provider-rh/agent/internal/domain/schedule"
	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/internal/api"
)

// disk holds records by "TABLE/KEY".
type disk map[string][]byte

func (d disk) Each(table string, visit func(key string, value []byte) error) (err error) {
	for name, value := range api.Sorted(d) {
		if key, ok := strings.CutPrefix(name, table+"/"); ok {
			err = errors.Join(err, visit(key, value))
		}
	}
	return err
}

// driver does for a core what package domain does, with a disk in memory and a clock
// that moves only when told to. It uses nothing but the core's exported methods.
type driver struct {
	*testing.T
	core       *core.Core
	clock      time.Time
	starts     int
	disk       disk
	writesFail bool
	// fetched holds the nodes that have not been woken since they fetched their assignments.
	fetched map[string]bool
	// trace has every write, effect and assignment, with all their ids and times.
	trace strings.Builder
}

func play(t *testing.T, script string) *scenario {
	s := &scenario{driver: &driver{T: t, disk: disk{}, clock: time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)}}
	s.restart()
	s.core.SetCredentials(state.Credentials{RevisionKey: "key"})
	s.run(script)
	return s
}

func (d *driver) restart() {
	d.starts++
	loaded, err := core.New(core.Options{DownAfter: 10 * time.Second, Seed: fmt.Sprint("start", d.starts)}, d.disk)
	require.NoError(d, err)
	d.core, d.fetched = loaded, map[string]bool{}
	d.core.Start(d.clock, api.Storage{})
}

func (d *driver) record(value any) {
	require.NoError(d, json.NewEncoder(&d.trace).Encode(value))
}

func (d *driver) commit() error {
	if !d.core.Dirty() {
		return nil
	}
	writes, err := d.core.BeginCommit()
	require.NoError(d, err)
	if d.writesFail {
		return d.core.EndCommit(errors.New("no space left on device"), d.disk)
	}
	for _, w := range writes {
		d.record([]string{w.Table, w.Key, string(w.Value)})
		d.disk[w.Table+"/"+w.Key] = w.Value
		if w.Value == nil {
			delete(d.disk, w.Table+"/"+w.Key)
		}
	}
	return d.core.EndCommit(nil, d.disk)
}

func (d *driver) setClock(now time.Time) {
	d.clock = now
	d.core.SetTime(now)
}

func (d *driver) tick(after time.Duration) {
	d.setClock(d.clock.Add(after))
	d.core.Tick(false)
	for d.core.HasSlowReplacements() {
		var attempt schedule.Attempt
		for errors.Is(d.core.ReplaceNext(&attempt), schedule.ErrUnfinished) {
			attempt.Solve()
		}
	}
	require.NoError(d, d.commit())
}

func (d *driver) join(name string, facts model.Facts) {
	_, err := d.core.Join(nodeapi.JoinRequest{Name: name, Facts: facts}, "key of "+name, false)
	require.NoError(d, cmp.Or(err, d.commit()))
}

func (d *driver) preview(request api.PreviewRequest) (api.Preview, error) {
	var attempt schedule.Attempt
	for {
		preview, err := d.core.Preview(request, &attempt)
		switch {
		case !errors.Is(err, schedule.ErrUnfinished):
			return preview, cmp.Or(d.commit(), err)
		case attempt.NeedsSolve():
			attempt.Solve()
		default:
			d.setClock(attempt.RetryAt)
		}
	}
}

func (d *driver) whatIf(q api.Question) (api.Verdict, error) {
	for attempt := new(schedule.Attempt); ; attempt.Solve() {
		if verdict, err := d.core.WhatIf(q, attempt); !errors.Is(err, schedule.ErrUnfinished) {
			return verdict, err
		}
	}
}

func (d *driver) submit(key string, change api.Change) error {
	return cmp.Or(d.core.Submit(key, change), d.commit())
}

// assignments returns false unless the node has been woken, so a missing wake-up shows in the transcript.
func (d *driver) assignments(node string) (nodeapi.Assignments, bool) {
	effects := d.core.TakeEffects()
	d.record(effects)
	for _, wakeup := range effects.Wakeups {
		delete(d.fetched, wakeup.Node)
	}
	if d.fetched[node] {
		return nodeapi.Assignments{}, false
	}
	work, err := d.core.Assignments(node)
	if api.HasCode(err, api.CodeNotReady) {
		return work, false
	}
	require.NoError(d, cmp.Or(err, d.commit()))
	d.record(work)
	d.fetched[node] = true
	return work, true
}

func (d *driver) report(node string, report nodeapi.Report) error {
	_, changed, err := d.core.Report(node, report)
	if changed {
		return d.commit()
	}
	return err
}
