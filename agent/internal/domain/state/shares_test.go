package state

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/internal/api"
)

func TestAComponentHostHasTheSumOfItsLibraries(t *testing.T) {
	library := func(cores float64, mb int64, limitMB *int64) api.Component {
		return api.Component{MemoryLimitMB: limitMB, Needs: api.Needs{CPUCores: &cores, MemoryMB: &mb}}
	}
	name := HostName("a")
	host := &Instance{Assignment: model.Assignment{ID: "id", Component: name, Launch: &model.Launch{IsHost: true}}}
	v := &Version{
		Spec:   api.WaveformSpec{Name: "w", Components: map[string]api.Component{"x": library(1, 500, new(int64(600))), "y": library(2, 10, new(int64(100)))}},
		Layout: Layout{Placement: api.Placement{"x": "a", "y": "a"}},
		Hosts:  map[string]Host{name: {Node: "a", Guests: []string{"x", "y"}}}, Instances: map[string]string{name: "id"},
	}
	db, w := &DB{}, &Waveform{Current: v}
	assert.Equal(t, model.Share{Cores: 3, MemoryMB: 510, MemoryLimitMB: 700}, db.ShareOf(w, host))
	assert.Empty(t, db.LimitGaps(v, "x", false))

	session := &Session{MemoryMB: map[ComponentKey]int64{}}
	session.RecordMemory(ComponentKey{"w", name}, 610, w, host)
	assert.Equal(t, map[ComponentKey]int64{{"w", "x"}: 550, {"w", "y"}: 60}, session.MemoryMB)

	v.Spec.Components["y"] = library(2, 10, nil)
	assert.Zero(t, db.ShareOf(w, host).MemoryLimitMB)
	assert.Equal(t, []string{"memory_limit_mb is not enforced, as another library in its ComponentHost has none"}, db.LimitGaps(v, "x", false))
}
