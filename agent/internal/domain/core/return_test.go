package core_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/internal/api"
)

func TestWhatANodeHadNotFetchedIsNotDownOnceTheNodeIsBack(t *testing.T) {
	s := play(t, "> join a 4\n> join b 4\n> join c 4\n"+`> apply waveform w {"nodes": ["a"], "components": {"c": {"command": ["one"]}}}`+"\n")
	s.do("apply", `waveform w {"nodes": ["a"], "components": {"c": {"command": ["two"]}}}`)

	// The node fetches the new version, and is cut off before it has stopped the old one.
	s.answerOnceAndFallSilent("a")

	// Its first report was made before it heard of the rollback's instance.
	s.reportWithoutFetching("a")
	for _, in := range s.core.State.Waveforms.Rows["w"].Instances {
		require.NotEqual(t, api.StateNodeDown, in.Status.State)
	}
}

func TestALateReportFromBeforeARebootIsRefused(t *testing.T) {
	s := play(t, "> join a 4\n"+`> apply waveform w {"components": {"c": {"command": ["run"]}}}`+"\n")
	report, _ := s.nodes["a"].report(s.clock, nil, nil)
	report.Made = nodeapi.Moment{Boot: "second", BootNumber: 2, Uptime: time.Second}
	require.NoError(t, s.report("a", report))

	report.Made = nodeapi.Moment{Boot: "first", BootNumber: 1, Uptime: time.Hour}
	report.Instances[0].State = api.StatePaused
	require.ErrorContains(t, s.report("a", report), "the domain has a later report")
	require.Equal(t, api.StatusRunning, s.core.Status().Waveforms[0].Status)
}
