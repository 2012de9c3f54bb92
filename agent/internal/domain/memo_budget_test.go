package domain

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/agent/internal/domain/schedule"
	"terraform-provider-rh/internal/api"
)

// setStorage lasts until the next measurement, which the fake clock reaches only if the test sleeps.
func (w *world) setStorage(storage api.Storage) {
	time.Sleep(storagePeriod / 4)
	w.d.lock()
	defer w.d.unlock()
	w.d.core.State.Storage = storage
}

func (w *world) previewWithListing(name string, bytes int) {
	_, err := w.d.Preview(w.Context(), api.PreviewRequest{
		Proposal: w.proposal(sized(name, 0.1)), Run: name, Applying: new(false),
		Listings: map[string]api.Listing{"bundle": {strings.Repeat("n", bytes): "hash"}},
	})
	require.NoError(w, err)
}

func (w *world) storedMemoBytes() (total int) {
	require.NoError(w, w.d.config.Records.Each("memos", func(_ string, value []byte) error {
		total += len(value)
		return nil
	}))
	return total
}

func TestAFloodOfLargePreviewsIsBoundedAndSparesOtherPlans(t *testing.T) {
	const budget, listing = 1 << 20, 100 << 10
	inWorld(t, map[string]float64{"a": 10}, func(w *world) {
		w.setStorage(api.Storage{State: api.StorageOK, SizeBytes: budget * schedule.MemoStorageDivisor})
		w.plan("ordinary", w.proposal(sized("w", 1)))
		for i := range 40 {
			time.Sleep(time.Millisecond)
			w.previewWithListing(fmt.Sprintf("flood%02d", i), listing)
			require.Less(w, w.storedMemoBytes(), budget+listing)
		}
		w.d.lock()
		defer w.d.unlock()
		assert.Contains(w, w.d.core.State.MemosByRun, "ordinary")
		assert.Contains(w, w.d.core.State.MemosByRun, "flood39")
		assert.NotContains(w, w.d.core.State.MemosByRun, "flood00")

		counted := w.d.core.State.MemoBytes
		require.NoError(w, w.d.core.Reload(w.d.config.Records))
		assert.Equal(w, counted, w.d.core.State.MemoBytes)
	})
}

func TestListingsAreNotKeptWhileEtcdIsShortOfRoom(t *testing.T) {
	inWorld(t, map[string]float64{"a": 10}, func(w *world) {
		w.setStorage(api.Storage{Kind: api.StorageEtcd, State: api.StorageFull})
		w.previewWithListing("w", 100<<10)
		assert.Positive(w, w.storedMemoBytes())
		assert.Less(w, w.storedMemoBytes(), 1<<10)
	})
}
