package core_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"terraform-provider-rh/agent/internal/domain/core"
	"terraform-provider-rh/agent/internal/domain/schedule"
	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/internal/api"
)

// BenchmarkPlanOnALargeFleet shows what the cached offers and the reused buffer of nodes save.
func BenchmarkPlanOnALargeFleet(b *testing.B) {
	c, err := core.New(core.Options{DownAfter: time.Minute}, disk{})
	require.NoError(b, err)
	c.Start(time.Now(), api.Storage{})
	c.SetCredentials(state.Credentials{})
	for i := range 5000 {
		name := fmt.Sprint("node", i)
		_, err := c.Join(nodeapi.JoinRequest{Name: name, Facts: newScriptedNode(name, 8).facts}, name, false)
		require.NoError(b, err)
		require.NoError(b, c.Submit(name, api.Change{Proposal: api.Proposal{Kind: api.KindNode, Name: name, Spec: api.Spec{Node: &api.NodeSpec{Name: name}}}}))
	}
	spec := &api.WaveformSpec{Name: "w", Components: map[string]api.Component{"c": {Command: []string{"run"}}}}
	request := api.PreviewRequest{Run: "run", Proposal: api.Proposal{Kind: api.KindWaveform, Name: "w", Spec: api.Spec{Waveform: spec}}}
	b.ReportAllocs()
	for b.Loop() {
		_, err := c.Preview(request, &schedule.Attempt{})
		require.NoError(b, err)
	}
}
