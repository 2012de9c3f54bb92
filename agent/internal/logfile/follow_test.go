package logfile

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/internal/api"
)

func TestFollowReturnsOutputAndMarksAndDoesNotReadAQuietLog(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		log := NewDir(t.TempDir()).Of("w", "c")
		feed(t, log, "first\n")
		chunk, err := log.Read(api.LogQuery{Lines: -1, Times: true})
		require.NoError(t, err)
		follow := func(patience time.Duration) {
			ctx, cancel := context.WithTimeout(t.Context(), patience)
			defer cancel()
			chunk, err = log.Follow(ctx, api.LogQuery{After: new(chunk.End), Times: true})
			require.NoError(t, err)
		}

		// Each look at the files allocates a few times, and a read many more.
		const looks = 100
		assert.Less(t, testing.AllocsPerRun(1, func() { follow(looks * followPeriod) }), 15.0*looks)
		assert.Empty(t, chunk.Text)

		time.AfterFunc(time.Second, func() { feed(t, log, "second\n") })
		follow(time.Minute)
		assert.Equal(t, "second\n", string(chunk.Text))

		time.AfterFunc(time.Second, func() { assert.NoError(t, log.Mark("exited")) })
		follow(time.Minute)
		require.Len(t, chunk.Stamps, 1)
		assert.Equal(t, "exited", chunk.Stamps[0].Mark)
	})
}
