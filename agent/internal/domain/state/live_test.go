package state

import (
	"testing"

	"github.com/stretchr/testify/require"

	"terraform-provider-rh/agent/internal/model"
)

func TestPeersAreConnectedToTheInstanceOfTheTarget(t *testing.T) {
	launched := func(id string) *Instance {
		return &Instance{Assignment: model.Assignment{ID: id, Goal: model.GoalRun}}
	}
	w := &Waveform{
		Current:   &Version{Instances: map[string]string{"c": "old"}},
		Rollout:   &Rollout{Phase: Deploying, Next: &Version{Instances: map[string]string{"c": "new"}}},
		Instances: map[string]*Instance{"old": launched("old"), "new": launched("new")},
	}
	require.Equal(t, "new", w.Live("c").ID)
	w.Rollout.Phase = RollingBack
	require.Equal(t, "old", w.Live("c").ID)
}
