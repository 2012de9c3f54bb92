package server

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/agent/internal/domain/auth"
	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/token"
)

func TestSRIIsOnlyForThoseWhoMayReadProperties(t *testing.T) {
	for scope, sees := range map[api.Scope]bool{
		{Role: token.Viewer}: false, {Role: token.Planner}: true, {Role: token.Planner, Prefix: "red-"}: true, {Role: token.Operator, Prefix: "blue-"}: false,
	} {
		reading := api.FlowReading{State: api.FlowFlowing, Streams: []api.FlowStream{{ID: "beacon"}}}
		flows := []api.Flow{{Waveform: "red-rx", FlowReading: reading, Paths: []api.FlowPath{{FlowReading: reading}}}}
		withholdSRI(flows, auth.Caller{Scope: scope})
		text, err := json.Marshal(flows)
		require.NoError(t, err)
		assert.Equal(t, sees, strings.Contains(string(text), "beacon"), scope)
	}
}
