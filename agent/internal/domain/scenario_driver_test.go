package domain

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"terraform-provider-rh/agent/internal/filestore"
	"terraform-provider-rh/agent/internal/store"
	"terraform-provider-rh/internal/api"
)

// disk holds records by "TABLE/KEY".
type disk map[string][]byte

// driver is a domain whose store is in memory, and whose clock moves only when told to.
type driver struct {
	*testing.T
	store.Records
	d          *Domain
	disk       disk
	writesFail bool
}

func play(t *testing.T, script string) *scenario {
	s := &scenario{}
	synctest.Test(t, func(t *testing.T) {
		s.driver = &driver{T: t, disk: disk{}}
		s.restart()
		s.run(script)
	})
	return s
}

func (d *driver) Each(table string, visit func(key string, value []byte) error) (err error) {
	for name, value := range api.Sorted(d.disk) {
		if key, ok := strings.CutPrefix(name, table+"/"); ok {
			err = errors.Join(err, visit(key, value))
		}
	}
	return err
}

func (d *driver) Commit(writes []store.Write) error {
	if d.writesFail {
		return errors.New("no space left on device")
	}
	for _, w := range writes {
		d.disk[w.Table+"/"+w.Key] = w.Value
		if w.Value == nil {
			delete(d.disk, w.Table+"/"+w.Key)
		}
	}
	return nil
}

func (d *driver) restart() {
	files, err := filestore.Open(d.TempDir())
	require.NoError(d, err)
	d.d = open(d.T, d, files)
}

func (d *driver) now() time.Time { return time.Now() }

func (d *driver) tick(after time.Duration) {
	time.Sleep(after)
	_ = d.d.upkeep()
}

func (d *driver) join(name string, facts api.Facts) {
	request := (&world{T: d.T}).joinRequest(name, 1)
	request.Facts = facts
	_, err := d.d.Join(request)
	require.NoError(d, err)
}

func (d *driver) ref(kind api.Kind, name string) api.Ref { return d.d.ref(kind, name) }

func (d *driver) preview(request api.PreviewRequest) (api.Preview, error) {
	return d.d.Preview(d.Context(), request)
}

func (d *driver) whatIf(q api.Question) (api.Verdict, error) { return d.d.WhatIf(d.Context(), q) }

func (d *driver) cancelled() context.Context {
	ctx, cancel := context.WithCancel(d.Context())
	cancel()
	return ctx
}

func (d *driver) submit(key string, change api.Change) error {
	_, err := d.d.Submit(d.cancelled(), key, change)
	return err
}

func (d *driver) operation(key string) api.Operation {
	o, _ := d.d.Operation(d.cancelled(), key)
	return o
}

func (d *driver) assignments(node string) (api.Assignments, bool) {
	work, err := d.d.Assignments(d.Context(), node, "")
	return work, err == nil
}

func (d *driver) report(node string, report api.Report) error {
	_, err := d.d.Report(node, report)
	return err
}

func (d *driver) events(after uint64) []api.Event { return d.d.Events(d.Context(), after, false) }

func (d *driver) status() api.Status { return d.d.Status(d.cancelled()) }
