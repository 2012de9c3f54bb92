package latency

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"

	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/internal/api"
)

var commanded = api.FilerSpec{LatencyCommand: []string{"ask"}}

// finding is a sample without its identity.
func finding(s nodeapi.LatencySample) nodeapi.LatencySample {
	s.Filer, s.Series, s.Sequence = "", "", 0
	return s
}

func printing(stdout string, err error) *Meter {
	return NewMeter(Options{Run: func(context.Context, []string) ([]byte, error) { return []byte(stdout), err }})
}

func TestCommandPrintsOneNumber(t *testing.T) {
	for stdout, want := range map[string]float64{"7": 7, "7.25\r\n": 7.25, "0\n": 0, ".5": 0.5, "1e-03": 0.001} {
		assert.Equal(t, nodeapi.LatencySample{Milliseconds: &want}, finding(printing(stdout, nil).Sample(t.Context(), commanded)))
	}
	for _, stdout := range []string{"", "\n", "NaN", "Inf", "-1", "0x1p2", "1_0", "7 ms", "7\n8\n", "7,5", "1e9", "1e999"} {
		sample := printing(stdout, nil).Sample(t.Context(), commanded)
		assert.Nil(t, sample.Milliseconds, stdout)
		assert.Contains(t, sample.Error, "must print one number", stdout)
	}
	assert.Equal(t, nodeapi.LatencySample{Error: "latency_command: failed"}, finding(printing("7", errors.New("failed")).Sample(t.Context(), commanded)))
}

func TestSamplesDifferAcrossRestarts(t *testing.T) {
	m := printing("7", nil)
	first, second := m.Sample(t.Context(), commanded), m.Sample(t.Context(), commanded)
	assert.Greater(t, second.Sequence, first.Sequence)
	assert.NotEqual(t, first.Series, printing("7", nil).Sample(t.Context(), commanded).Series)
}

func TestStuckCommandIsAnErrorUntilItIsChanged(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		started, stuck := make(chan bool, 9), make(chan bool)
		defer close(stuck)
		m := NewMeter(Options{Run: func(_ context.Context, command []string) ([]byte, error) {
			started <- true
			if command[0] == "ask" {
				<-stuck
			}
			return []byte("7"), nil
		}})
		for range 3 {
			assert.Equal(t, nodeapi.LatencySample{Error: "latency_command has not finished within 30s"}, finding(m.Sample(t.Context(), commanded)))
		}
		assert.Len(t, started, 1)
		assert.Equal(t, new(7.0), m.Sample(t.Context(), api.FilerSpec{LatencyCommand: []string{"other"}}).Milliseconds)
	})
}
