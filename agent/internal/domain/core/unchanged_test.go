package core_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/agent/internal/nodeapi"
)

func TestANodeIsSentOnlyTheAssignmentsThatHaveChanged(t *testing.T) {
	s := play(t, "> join a 8\n")
	create := func(name any) {
		s.printed(fmt.Sprintf(`apply waveform w%v {"components": {"c": {"command": ["run"]}}}`, name))
	}
	for i := range 20 {
		create(i)
	}
	sentAfter := func(change func()) (whole, named int) {
		clock := s.core.State.Clock
		change()
		work, err := s.core.AssignmentsSince("a", clock)
		require.NoError(t, err)
		return len(work.Instances), len(work.Unchanged)
	}
	for _, step := range []struct {
		name         string
		change       func()
		whole, named int
	}{
		{"a create", func() { create("new") }, 1, 20},
		{"a destroy", func() { s.printed("apply waveform w0") }, 0, 20},
		{"a change to the node", func() { s.printed(`apply node a {"env": {"LEVEL": "1"}}`) }, 20, 0},
		{"a failed write", func() { require.NoError(t, s.core.Reload(s.disk)) }, 20, 0},
	} {
		whole, named := sentAfter(step.change)
		assert.Equal(t, []int{step.whole, step.named}, []int{whole, named}, step.name)
	}
}

func TestADestroyInStartOrderDoesNotRepeatTheComponentsThatWait(t *testing.T) {
	s := play(t, `> join a 8
> apply waveform w {"components": {"x": {"command": ["run"], "start_order": 1}, "y": {"command": ["run"], "start_order": 2}, "z": {"command": ["run"], "start_order": 3}}}
> cut a
> apply waveform w
`)
	first, err := s.core.Assignments("a")
	require.NoError(t, err)
	require.Len(t, first.Instances, 2)
	clock := s.core.State.Clock
	require.NoError(t, s.report("a", nodeapi.Report{Ended: []nodeapi.Ended{{ID: first.Tombstones[0]}}}))
	next, err := s.core.AssignmentsSince("a", clock)
	require.NoError(t, err)
	assert.Equal(t, []int{0, 1, 1}, []int{len(next.Instances), len(next.Unchanged), len(next.Tombstones)})
}
