package core_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"terraform-provider-rh/internal/api"
)

func TestAChangeEndsWithAWaveformThatWasDestroyedUnderTheAlarm(t *testing.T) {
	s := play(t, "> join a 4\n"+`> apply waveform w {"components": {"c": {"command": ["hang"]}}}`+"\n")
	require.True(t, s.core.IsUnderWay("change2"))

	s.core.State.Alarm = true
	s.apply(api.Proposal{Kind: api.KindWaveform, Name: "w", Prior: s.core.State.Ref(api.KindWaveform, "w")})
	s.exchange()
	require.True(t, s.disk["waveforms/w"] == nil, s.transcript.String())

	s.restart()
	operation, _ := s.core.Operation("change2")
	require.True(t, operation.Done)
	require.Contains(t, operation.Failure.Message, "destroyed")
}
