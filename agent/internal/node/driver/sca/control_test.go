package sca

import (
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/agent/internal/redhawk/giop"
)

// REDHAWK's own MessageSenderPy has a start() that leaves its attribute started false.
func TestOnlyAComponentThatSaidItWasStartedCanBeStoppedFromOutside(t *testing.T) {
	for _, saysStarted := range []bool{true, false} {
		server := giop.NewServer(nil, nil)
		t.Cleanup(server.Close)
		at, err := server.Listen("127.0.0.1", 0)
		require.NoError(t, err)
		var started atomic.Bool
		reference := at.Add("c", &giop.Object{Types: []string{"IDL:CF/Resource:1.0"}, Serve: func(operation string, _ *giop.Decoder, results *giop.Encoder) error {
			if operation == "start" {
				started.Store(saysStarted)
			} else {
				results.Bool(started.Load())
			}
			return nil
		}})
		r := &component{}
		r.Status.IOR, r.Control = reference.String(), &model.Control{Started: true}

		require.NoError(t, r.startIfAsked(t.Context()))
		assert.False(t, r.check(t.Context()).StoppedOutside)
		started.Store(false)
		assert.Equal(t, saysStarted, r.check(t.Context()).StoppedOutside)
	}
}
