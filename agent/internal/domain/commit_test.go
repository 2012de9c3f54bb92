package domain

import (
	"errors"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/agent/internal/store"
	"terraform-provider-rh/internal/api"
)

// failingStore refuses every write while it is full.
type failingStore struct {
	store.Records
	full atomic.Bool
}

func (s *failingStore) Commit(writes []store.Write) error {
	if s.full.Load() {
		return errors.New("no space left on device")
	}
	return s.Records.Commit(writes)
}

func TestAReportThatCouldNotBeStoredIsStoredWhenItIsRepeated(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		records, files := emptyStore(t)
		failing := &failingStore{Records: records}
		w := &world{T: t, d: open(t, failing, files)}
		defer w.d.Close()
		joined := w.joinRequest("a", 4)
		_, err := w.d.Join(w.Context(), joined)
		require.NoError(t, err)
		report := func(n fakeNode, work nodeapi.Assignments) error { return w.report("a", n.report(joined.Facts, work)) }
		require.NoError(t, report(fakeNode{}, nodeapi.Assignments{}))
		w.applyAll(aNode("a"))
		w.begin(w.plan("run", w.proposal(sized("w", 1))))
		for range 3 {
			require.NoError(t, report(fakeNode{}, w.assignments("a")))
		}
		work, finished := w.assignments("a"), fakeNode{finished: map[string]bool{"w.c": true}}

		failing.full.Store(true)
		require.ErrorContains(t, report(finished, work), "no space left")
		failing.full.Store(false)
		require.NoError(t, report(finished, work))

		assert.Equal(t, api.StateFinished, (*w.reloaded().State.Statuses.Rows["a"])[work.Instances[0].ID].State)
	})
}
