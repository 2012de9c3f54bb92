package schedule

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/internal/api"
)

func versionHolding(waveform, revision string, grant api.TunerGrant) *state.Version {
	rx := api.Component{Needs: api.Needs{Tuners: map[string]api.TunerRequest{grant.Request: {}}}}
	return &state.Version{
		Spec:      api.WaveformSpec{Name: waveform, Components: map[string]api.Component{"rx": rx}},
		Layout:    state.Layout{Placement: api.Placement{"rx": "red"}, Holdings: api.Holdings{"rx": api.Holding{{Tuner: &grant}}}},
		Revisions: map[string]string{"rx": revision},
	}
}

func TestThePlanNamesTheListenersOfAController(t *testing.T) {
	controls := api.TunerGrant{Request: "main", Radio: "usrp", Device: true, Tuner: "0", TunerSettings: api.TunerSettings{CenterFrequency: 1e8}}
	listens, listensElsewhere, retuned := controls, controls, controls
	listens.Listens, listensElsewhere.Listens, listensElsewhere.Tuner, retuned.CenterFrequency = true, true, "1", 2e8
	current := versionHolding("fm", "first", controls)

	v := &View{sch: &Scheduler{DB: &state.DB{}}, base: state.NewAllocationIndex(), plan: &overlay{}}
	for _, version := range []*state.Version{current, versionHolding("tap", "", listens), versionHolding("other", "", listensElsewhere)} {
		workload := state.Workload{Spec: api.Spec{Waveform: &version.Spec}, Layout: version.Layout}
		v.base.Set(workload.Key(), []*state.Allocation{state.NewAllocation(workload)})
	}
	warning := func(next *state.Version) string {
		warnings := v.warnListeners(current, next, api.Value(next, state.Version{}).Revisions)
		require.Len(t, warnings, 1)
		return warnings[0].Message
	}
	assert.Equal(t, "tap/rx loses its controller fm/rx on usrp.", warning(nil))
	assert.Contains(t, warning(versionHolding("fm", "second", retuned)), "tap/rx is cut off while its controller fm/rx on usrp is allocated anew")
	assert.Equal(t, "tap/rx may get no data while its controller fm/rx on usrp restarts.", warning(versionHolding("fm", "second", controls)))
	assert.Empty(t, v.warnListeners(current, current, current.Revisions))
}
