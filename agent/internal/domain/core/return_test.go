package core_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"terraform-provider-rh/internal/api"
)

func TestWhatANodeHadNotFetchedIsNotDownOnceTheNodeIsBack(t *testing.T) {
	s := play(t, "> join a 4\n> join b 4\n> join c 4\n"+`> apply waveform w {"nodes": ["a"], "components": {"c": {"command": ["one"]}}}`+"\n")
	s.do("apply", `waveform w {"nodes": ["a"], "components": {"c": {"command": ["two"]}}}`)

	// The node fetches the new version, and is cut off before it has stopped the old one.
	node := s.nodes["a"]
	work, _ := s.assignments("a")
	node.obey(work)
	report, _ := node.report(s.clock, nil, nil)
	require.NoError(t, s.report("a", report))
	node.cutOff = true
	s.do("wait", "15")

	// Its first report was made before it heard of the rollback's instance.
	report, _ = node.report(s.clock, nil, nil)
	require.NoError(t, s.report("a", report))
	for _, in := range s.core.State.Waveforms.Rows["w"].Instances {
		require.NotEqual(t, api.StateNodeDown, in.Status.State)
	}
}
