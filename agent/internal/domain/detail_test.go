package domain

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/internal/api"
)

func TestAFilersHistoryIsBoundedAndOutlastsAnUpdate(t *testing.T) {
	inWorld(t, map[string]float64{"a": 10}, func(w *world) {
		history := func() []api.FilerCycle { return w.d.DetailedStatus(w.Context()).Filers[0].History }
		w.applyAll(aFiler("f", 2, 2, false), aJob("w", 0, on("f"), replicated(3)))
		time.Sleep(5 * time.Second)
		w.set("a", fakeNode{latency: new(7.0)})
		time.Sleep(10 * time.Second)
		early := history()
		last := early[len(early)-1]
		assert.Nil(w, early[0].LatencyMS, "nothing was measured yet")
		assert.Equal(w, api.FilerCycle{Time: last.Time, LatencyMS: new(7.0), Limit: new(2), Running: 2}, last)
		assert.Empty(w, w.d.Status(w.Context()).Filers[0].History)

		w.applyAll(aFiler("f", 3, 3, false))
		assert.Equal(w, early, history()[:len(early)])

		time.Sleep(api.MaxFilerHistory * 2 * time.Second)
		late := history()
		require.Len(w, late, api.MaxFilerHistory)
		assert.True(w, late[0].Time.After(last.Time), "the oldest go")
		assert.Equal(w, new(3), late[len(late)-1].Limit)
	})
}
