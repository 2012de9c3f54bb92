package core_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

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
