package vmtest

import (
	"context"
	"crypto/rand"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/client"
)

const (
	// patience bounds every wait. Emulation is slow, and the machine around it may be busy.
	patience = 5 * time.Minute
	nodeName = "guest"
	dataDir  = "/var/lib/rh-agent"
)

var boot = flag.String("boot", "", "the version of cgroups, v1 or v2, that the guest was booted with")

// guest is the machine that the tests run on. They share it, and so run one at a time.
type guest struct {
	*testing.T
	// settings are empty for the agent of the service.
	settings client.Settings
	client   *client.Client
}

// newGuest returns the guest with the package installed, its service running and its node admitted.
// If boots are named, as "v2", the test runs only in those.
func newGuest(t *testing.T, boots ...string) *guest {
	g := bareGuest(t, boots...)
	g.sh("test -e /usr/bin/rh-agent || dpkg --install /opt/rh-agent.deb")
	g.startService()
	return g
}

// bareGuest returns the guest as earlier tests have left it. A test that fails shows the agent's log.
func bareGuest(t *testing.T, boots ...string) *guest {
	if *boot == "" {
		t.Skip("This test runs only in the guest of make vm-test.")
	}
	if len(boots) > 0 && !slices.Contains(boots, *boot) {
		t.Skipf("This test needs a boot with cgroup %v.", boots)
	}
	g, began := &guest{T: t}, time.Now()
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(g.sh("journalctl --unit 'rh-*' --output cat --since @%d | tail -n 40", began.Unix()))
		}
	})
	return g
}

// try runs a shell command as root, and returns its trimmed output.
func (g *guest) try(format string, arguments ...any) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	command := exec.CommandContext(ctx, "sh", "-ec", fmt.Sprintf(format, arguments...))
	command.WaitDelay = time.Second
	output, err := command.CombinedOutput()
	return strings.TrimSpace(string(output)), err
}

// sh is try for a command that must succeed.
func (g *guest) sh(format string, arguments ...any) string {
	g.Helper()
	output, err := g.try(format, arguments...)
	require.NoError(g, err, "%s\n%s", fmt.Sprintf(format, arguments...), output)
	return output
}

// read returns the trimmed content of the file whose path is formatted so.
func (g *guest) read(format string, arguments ...any) string {
	g.Helper()
	content, err := os.ReadFile(fmt.Sprintf(format, arguments...))
	require.NoError(g, err)
	return strings.TrimSpace(string(content))
}

// write makes a file, and the folders above it.
func (g *guest) write(path, content string) {
	g.Helper()
	require.NoError(g, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(g, os.WriteFile(path, []byte(content), 0o644))
}

// await repeats check until it asserts nothing that is false.
func (g *guest) await(check func(c *assert.CollectT)) {
	g.Helper()
	require.EventuallyWithT(g, check, patience, 300*time.Millisecond)
}

func (g *guest) startService() {
	g.Helper()
	g.sh("systemctl is-active --quiet rh-agent || systemctl enable --now rh-agent")
	g.connect()
}

// connect waits for an agent and its node, and admits that if it is new.
func (g *guest) connect() {
	g.Helper()
	var status api.Status
	g.await(func(c *assert.CollectT) {
		var err error
		g.client, err = client.FromSettings(g.settings)
		require.NoError(c, err)
		status, err = g.client.Status(context.Background())
		require.NoError(c, err)
		require.Len(c, status.Nodes, 1)
		require.True(c, status.Nodes[0].Connected)
	})
	if !status.Nodes[0].Admitted {
		node := api.NodeSpec{Name: nodeName, Thresholds: &api.Thresholds{Ignore: new(true)}}
		require.NoError(g, g.apply(api.Proposal{Kind: api.KindNode, Name: nodeName, Spec: api.Spec{Node: &node}}))
	}
}

// startOtherAgent founds a second domain beside the service's, with the given program and flags,
// and returns the guest as seen through it. It runs in a unit of that name until the test ends.
func (g *guest) startOtherAgent(name, program, flags string) *guest {
	g.Helper()
	dir := "/var/tmp/" + name
	g.Cleanup(func() { g.sh("systemctl stop %s; rm -rf %s", name, dir) })
	g.sh("systemd-run --unit %s --property KillMode=process %s serve --data-dir %s --listen 0.0.0.0:7500 %s", name, program, dir, flags)
	other := &guest{T: g.T, settings: client.Settings{Endpoint: "127.0.0.1:7500", TokenFile: dir + "/operator.token"}}
	other.connect()
	return other
}

// restartService returns once the new agent has taken over.
func (g *guest) restartService() {
	g.Helper()
	g.sh("systemctl restart rh-agent")
	g.connect()
}

// apply plans and carries out a create, an update or, without a spec, a destroy.
func (g *guest) apply(proposal api.Proposal) error {
	ctx := context.Background() // The test's own has ended by the time of its cleanups.
	prior, err := g.client.Read(ctx, proposal.Kind, proposal.Name)
	if api.HasCode(err, api.CodeNotFound) && proposal.Empty() {
		return nil
	}
	if err != nil && !api.HasCode(err, api.CodeNotFound) {
		return err
	}
	proposal.Prior = prior.Ref
	plan, err := g.client.Preview(ctx, api.PreviewRequest{Proposal: proposal, Run: rand.Text()})
	if err != nil {
		return err
	}
	operation, err := g.client.Apply(ctx, api.Change{
		Proposal: proposal, Placement: plan.Placement, Holdings: plan.Holdings, Revisions: plan.Revisions, Timeout: patience,
	})
	if err == nil && operation.Failure != nil {
		return errors.New(operation.Failure.Message)
	}
	return err
}

// waveform returns one with a single component, which is named main.
func waveform(name string, main api.Component) api.WaveformSpec {
	return api.WaveformSpec{Name: name, SettleTime: new("200ms"), Components: map[string]api.Component{"main": main}}
}

// script returns a component that is a shell script.
func script(text string) api.Component {
	return api.Component{Command: []string{"sh", "-c", text}}
}

func proposalOf(spec api.WaveformSpec) api.Proposal {
	return api.Proposal{Kind: api.KindWaveform, Name: spec.Name, Spec: api.Spec{Waveform: &spec}}
}

// tryRun creates or updates a waveform, which is destroyed when the test ends.
func (g *guest) tryRun(spec api.WaveformSpec) error {
	g.Cleanup(func() { g.destroy(spec.Name) })
	return g.apply(proposalOf(spec))
}

// run is tryRun for a waveform that must start.
func (g *guest) run(spec api.WaveformSpec) {
	g.Helper()
	require.NoError(g, g.tryRun(spec))
}

func (g *guest) destroy(waveform string) {
	g.Helper()
	assert.NoError(g, g.apply(api.Proposal{Kind: api.KindWaveform, Name: waveform}))
}

// awaitState returns the status of a component once it is in that state.
func (g *guest) awaitState(waveform, component string, state api.State) api.InstanceStatus {
	g.Helper()
	var found api.InstanceStatus
	g.await(func(c *assert.CollectT) {
		status, err := g.client.Status(context.Background())
		require.NoError(c, err)
		found = api.InstanceStatus{}
		for _, w := range status.Waveforms {
			for _, candidate := range w.Components {
				if w.Name == waveform && candidate.Name == component {
					found = candidate.InstanceStatus
				}
			}
		}
		assert.Equal(c, state, found.State, found.Cause)
	})
	return found
}

// pid waits for a component to run.
func (g *guest) pid(waveform, component string) int {
	g.Helper()
	return g.awaitState(waveform, component, api.StateRunning).PID
}

// awaitOutput returns a component's output once it has that text.
func (g *guest) awaitOutput(waveform, component, text string) string {
	g.Helper()
	var output string
	g.await(func(c *assert.CollectT) {
		chunk, err := g.client.Log(context.Background(), api.LogQuery{Waveform: waveform, Component: component, Lines: -1})
		require.NoError(c, err)
		output = string(chunk.Text)
		assert.Contains(c, output, text)
	})
	return output
}
