package core_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"terraform-provider-rh/internal/api"
)

func TestATakeoverWaitsForANodeThatWentDownBeforeItAdopted(t *testing.T) {
	s := play(t, "> join a 4\n> join b 4\n> join c 4\n")
	p := s.proposal(`waveform w {"components": {"c": {"command": ["run"]}}}`)
	p.Takeover = &api.Takeover{Spec: p.Spec, Running: map[string]api.Sighting{"c": {Node: "a", ProcessID: api.ProcessID{PID: 7}, Revision: "found"}}}
	plan, err := s.preview(api.PreviewRequest{Proposal: p, Run: "run", Applying: new(false)})
	require.NoError(t, err)
	require.NoError(t, s.submit("takeover", api.Change{Proposal: p, Placement: plan.Placement, Revisions: plan.Revisions, Timeout: time.Minute}))

	// The node checks the process, and is cut off before it hears that it is to adopt it.
	s.answerOnceAndFallSilent("a")
	require.True(t, s.core.IsUnderWay("takeover"))

	s.do("heal", "a")
	s.do("wait", "1")
	operation, _ := s.core.Operation("takeover")
	require.True(t, operation.Done)
	require.Nil(t, operation.Failure)
}
