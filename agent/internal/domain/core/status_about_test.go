package core_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/internal/api"
)

func TestAPartOfTheStatusDoesNotGrowWithTheRest(t *testing.T) {
	s := play(t, `> join a 8
> join b 8
> apply license l {"total": 3}
> apply radio on-a {"node": "a", "args": "serial=1", "tuners": {"rx": {}}}
> apply radio on-b {"node": "b", "args": "serial=2", "tuners": {"rx": {}}}
> apply waveform w {"components": {"c": {"command": ["run"], "replicas": 4}}}
`)
	whole := s.core.Status()
	one, all, pools := s.core.StatusAbout(api.KindNode, "b"), s.core.StatusAbout(api.KindNode, ""), s.core.StatusAbout(api.KindLicense, "")
	assert.Equal(t, []any{whole.Nodes[1:], whole.Radios[1:]}, []any{one.Nodes, one.Radios})
	assert.Equal(t, []any{whole.Nodes, whole.Radios}, []any{all.Nodes, all.Radios})
	assert.Equal(t, whole.Licenses, pools.Licenses)
	assert.Empty(t, pools.Nodes)
	for _, part := range []api.Status{one, all, pools} {
		assert.Empty(t, part.Waveforms)
	}
}

func TestTheStatusOfAWaveformCostsTheSameInALargerDomain(t *testing.T) {
	const spec = ` {"components": {"c": {"command": ["run"], "cpu_cores": 0.1}}}` + "\n"
	allocations := func(others int) float64 {
		script := "> join a 8\n> apply waveform w" + spec
		for i := range others {
			script += fmt.Sprintf("> join b%d 8\n> apply waveform x%d%s", i, i, spec)
		}
		s := play(t, script)
		one := s.core.StatusAbout(api.KindWaveform, "w")
		assert.Equal(t, s.core.Status().Waveforms[:1], one.Waveforms)
		assert.Empty(t, one.Nodes)
		assert.Empty(t, s.core.StatusAbout(api.KindWaveform, "absent").Waveforms)
		return testing.AllocsPerRun(10, func() { s.core.StatusAbout(api.KindWaveform, "w") })
	}
	assert.Less(t, allocations(20), allocations(0)+10)
}

func TestTheStatusOfALostWaveformHasTheNodesThatRunIt(t *testing.T) {
	s := play(t, `> join a 8
> join b 8
> backup
> apply waveform lost {"nodes": ["b"], "components": {"c": {"command": ["run"], "replicas": 2}}}
> apply waveform other {"nodes": ["a"], "components": {"c": {"command": ["run"]}}}
> restore
> wait 11
`)
	nodes := s.core.StatusAbout(api.KindWaveform, "lost").Nodes
	require.Equal(t, s.core.Status().Nodes[1:], nodes)
	assert.Len(t, nodes[0].Unmanaged, 2)
}
