package sim

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestShortSimulation(t *testing.T) {
	for seed := range uint64(8) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			result := Run(seed, nil)
			require.NoError(t, result.Violation, "to replay it: make simulate SEED=%d RUNS=1", seed)
			require.NotEmpty(t, result.Faults)
			require.Positive(t, result.Work["processes launched"])
		})
	}
}

func TestDrills(t *testing.T) {
	t.Parallel()
	w := newWorld(1, nil)
	w.found()
	w.admitNodes()
	for range 20 {
		require.NotPanics(t, w.drill)
	}
	require.Positive(t, w.Work["services back after an outage"])
	require.Positive(t, w.Work["applies rolled back"])
}

func TestDrillsOfAllocations(t *testing.T) {
	t.Parallel()
	w := newWorld(1, nil)
	w.found()
	w.admitNodes()
	for range 5 {
		require.NotPanics(t, w.allocationDrill)
	}
	require.Positive(t, w.Faults["a device's reply is lost"])
	require.Positive(t, w.Faults["an agent crashes"])
	require.Positive(t, w.Work["applies rolled back"])
}

func TestASeedGivesTheSameTranscriptByteForByte(t *testing.T) {
	t.Parallel()
	transcript := func(seed uint64) string {
		var text strings.Builder
		Run(seed, &text)
		return text.String()
	}
	first := transcript(7)
	require.Equal(t, first, transcript(7))
	require.NotEqual(t, first, transcript(8))
}

func TestALostStoreIsAViolationThatNamesItsSeed(t *testing.T) {
	w := newWorld(9, nil)
	w.after(20*time.Second, func() {
		w.changeLeader()
		w.store = disk{}
	})
	require.Regexp(t, "^seed 9, .* was acknowledged as ", w.run().Violation)
}

func TestCompositeDevices(t *testing.T) {
	t.Parallel()
	w := newWorld(1, nil)
	w.found()
	w.admitNodes()
	for range 10 {
		require.NotPanics(t, w.compositeDrill)
	}
	require.Equal(t, 10, w.Work["drills of a composite device"])
}

func TestDrillsOfBitstreams(t *testing.T) {
	t.Parallel()
	w := newWorld(1, nil)
	w.found()
	w.admitNodes()
	for range 10 {
		require.NotPanics(t, w.bitstreamDrill)
	}
	require.Positive(t, w.Work["bitstreams changed"])
	require.Positive(t, w.Work["applies rolled back"])
}
