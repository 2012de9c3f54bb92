package flow

import (
	"context"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/agent/internal/node/supervise"
	"terraform-provider-rh/agent/internal/redhawk/giop"
	"terraform-provider-rh/internal/api"
)

func servePort(t *testing.T, serve giop.Servant) model.Plug {
	server := giop.NewServer([]byte("secret"), func(giop.Unserved) {})
	t.Cleanup(server.Close)
	at, err := server.Listen("127.0.0.1", 0)
	require.NoError(t, err)
	return model.Plug{Reference: at.Add("port", &giop.Object{Types: []string{"IDL:BULKIO/dataFloat:1.0"}, Slow: true, Serve: serve}).String()}
}

// writeStatistics answers as REDHAWK does for five packets a second, 150 ms after the last.
func writeStatistics(e *giop.Encoder, packetBytes float32) {
	const sinceLast, sinceFirst = 0.15, 9*0.2 + 0.15
	e.Text("port")
	e.Float(9 * packetBytes / 4 / sinceFirst)
	e.Float(9 * packetBytes * 8 / sinceFirst)
	e.Float(9 / sinceFirst)
	e.Length(0)
	e.Float(0.01)
	e.Float(sinceLast)
	e.Length(0)
}

func TestABulkIOConnectionHasItsOwnSendersRateWithoutTheSag(t *testing.T) {
	sender := servePort(t, func(_ string, _ *giop.Decoder, e *giop.Encoder) error {
		e.Length(2)
		e.Text("other")
		writeStatistics(e, 8)
		e.Text("ours")
		writeStatistics(e, 4000)
		return nil
	})
	receiver := servePort(t, func(operation string, _ *giop.Decoder, e *giop.Encoder) error {
		if operation == "_get_statistics" {
			writeStatistics(e, 9000)
		} else {
			e.Ulong(0) // Its queue is empty, and it has no SRI.
		}
		return nil
	})
	wire := supervise.Connection{Wire: model.Wire{ID: "ours", Uses: sender, Provides: receiver}}
	assert.EventuallyWithT(t, func(c *assert.CollectT) {
		reading := new(Meter).Measure(t.Context(), []Target{{Wire: &wire}})[0][0]
		require.Equal(c, api.FlowFlowing, reading.State)
		assert.InDelta(c, 20_000, *reading.BytesPerSecond, 1)
	}, time.Minute, time.Millisecond)
}

func TestAPortWhosePushIsBlockedIsCalledOnlyOnce(t *testing.T) {
	var calls atomic.Int32
	port := servePort(t, func(string, *giop.Decoder, *giop.Encoder) error {
		calls.Add(1)
		<-t.Context().Done()
		return nil
	})
	m := &Meter{}
	for samples := 0; samples < 5 || calls.Load() == 0; samples++ {
		ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
		sample := m.SamplePort(ctx, port, true)
		cancel()
		require.Equal(t, api.FlowBlocked, sample.OutputSince(sample))
	}
	assert.EqualValues(t, 1, calls.Load())
}
