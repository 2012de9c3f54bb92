package core

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/internal/api"
)

func TestAFlowIsMadeOfWhatItsNodesAnswer(t *testing.T) {
	socket := func(local, remote string, state api.FlowState, rate float64) nodeapi.Answer {
		reading := nodeapi.SocketReading{Local: local, Remote: remote, FlowReading: api.FlowReading{State: state, BytesPerSecond: &rate}}
		return nodeapi.Answer{Flows: [][]nodeapi.SocketReading{{reading}}}
	}
	sends, receives := socket("a:5", "b:1", api.FlowFlowing, 10), socket("b:1", "a:5", api.FlowFlowing, 11)
	none, down, old := nodeapi.Answer{Flows: [][]nodeapi.SocketReading{nil}}, nodeapi.Answer{Failure: "down"}, nodeapi.Answer{}
	for _, c := range []struct {
		sender, receiver nodeapi.Answer
		shared           bool
		want             string
	}{
		{sends, receives, false, "flowing 11 "},
		{sends, socket("b:1", "a:5", api.FlowBlocked, 0), false, "blocked 0 "},
		{socket("a:5", "b:1", api.FlowBlocked, 0), socket("b:1", "a:5", api.FlowIdle, 0), false, "blocked 0 what is sent does not arrive"},
		{sends, socket("b:1", "nat:7", api.FlowFlowing, 11), false, "flowing 11 "},
		{none, receives, true, "unconnected 0 "},
		{none, none, false, "unconnected 0 "},
		{sends, down, false, "flowing 10 down"},
		{down, receives, false, "flowing 11 down"},
		{down, down, false, "unknown -1 down"},
		{old, old, false, "unknown -1 the agent on a is too old to measure flows"},
	} {
		survey := &flowSurvey{queries: map[string]nodeapi.Query{}}
		survey.flows = []*surveyedFlow{{streams: []surveyedStream{{
			end: model.SocketEnd{Protocol: api.ProtocolTCP, Listens: true}, shared: c.shared,
			listener: survey.ask(api.FlowEnd{Node: "b"}, nodeapi.FlowProbe{}), dialers: []*flowProbe{survey.ask(api.FlowEnd{Node: "a"}, nodeapi.FlowProbe{})},
		}}}}
		flows, err := survey.conclude(map[string]nodeapi.Answer{"a": c.sender, "b": c.receiver})
		require.NoError(t, err)
		assert.Equal(t, c.want, fmt.Sprintf("%s %g %s", flows[0].State, api.Value(flows[0].BytesPerSecond, -1), flows[0].Note))
		assert.Len(t, flows[0].Paths, 1, c.want)
	}
}
