package main

import (
	"strings"
	"testing"
	"time"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/internal/api"
)

func TestTheStatusOfOneWaveform(t *testing.T) {
	component := func(waveform, name string, status api.InstanceStatus, uptime *int64) api.ComponentStatus {
		return api.ComponentStatus{Waveform: waveform, Name: name, Node: "a", InstanceStatus: status, UptimeSeconds: uptime}
	}
	status := api.Status{
		Nodes: []api.NodeStatus{{Unmanaged: []api.ComponentStatus{component("lost", "c", api.InstanceStatus{State: api.StateRunning, PID: 9}, nil)}}},
		Waveforms: []api.WaveformSummary{{Name: "next", Rollout: "c on a to start"}, {
			Name: "radio", Status: api.StatusDegraded,
			Troubles: []api.Trouble{{Component: "rx", Node: "a", Reason: api.ReasonExited, Cause: "exited with status 0 while sink still runs"}},
			Components: []api.ComponentStatus{
				component("radio", "rx", api.InstanceStatus{State: api.StateFinished}, nil),
				component("radio", "sink", api.InstanceStatus{State: api.StateRunning, PID: 7, Restarts: 2, Cause: "crashed"}, new(int64(125))),
			},
		}},
	}
	show := func(name string) (string, error) {
		cmd, text := &cobra.Command{}, &strings.Builder{}
		cmd.SetOut(text)
		err := showWaveform(withJSON(cmd), status, name)
		return text.String(), err
	}

	text, err := show("radio")
	require.NoError(t, err)
	assert.Equal(t, `WAVEFORM  STATUS    NOTE
radio     degraded  rx on a exited with status 0 while sink still runs

COMPONENT  NODE  STATE     PID  RESTARTS  UPTIME  NOTE
rx         a     finished  -    0         -       exited with status 0 while sink still runs
sink       a     running   7    2         2m5s    last failure: crashed
`, text)
	for name, want := range map[string]string{"next": `changing +waiting for c on a to start`, "lost": `lost +unmanaged\s[^$]*c +a +running +9`} {
		text, err = show(name)
		require.NoError(t, err)
		assert.Regexp(t, want, text)
	}
	_, err = show("radoi")
	assert.EqualError(t, err, `the domain has no waveform named "radoi". Did you mean "radio"?`)
}

func TestUptimeKeepsTwoUnits(t *testing.T) {
	for d, want := range map[time.Duration]string{0: "0s", 3599 * time.Second: "59m59s", 3661 * time.Second: "1h1m", 76 * time.Hour: "3d4h"} {
		assert.Equal(t, want, shortDuration(d))
	}
}
