package state

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/internal/api"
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

func TestAConnectionThatOnlyAnInstanceHasFollowsTheOtherWaveform(t *testing.T) {
	in := &Instance{Assignment: model.Assignment{ID: "i"}, Node: "a", Wanted: &ControlSpec{}}
	w := &Waveform{Name: "w", Current: &Version{Spec: api.WaveformSpec{Assembly: &api.Assembly{}}}, Instances: map[string]*Instance{"i": in}}
	db := New(time.Second, "seed")
	require.NoError(t, db.LoadTables(noRecords{}))
	db.Waveforms.Put(w.Name, w)
	require.False(t, db.ChangedSince(db.Clock, w, "a"))

	in.Wanted.Links = []api.Link{{Provides: api.End{Waveform: "other", Port: "feed"}}}
	db.Waveforms.Put(w.Name, w)
	require.True(t, db.ChangedSince(db.Clock, w, "a"))
}
