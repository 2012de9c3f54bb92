package core_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/internal/api"
)

// withImported returns a domain whose waveform old has a component c with an imported environment on a.
// A new component would go to b, which is larger.
func withImported(t *testing.T) *scenario {
	s := play(t, `> join a 2
> join b 8
> apply waveform old {"nodes": ["a"], "components": {"c": {"command": ["run"]}}}
`)
	s.core.State.Waveforms.Change("old", func(w *state.Waveform) {
		w.Current.Inherited = map[string]state.Inheritance{"c": {Node: "a", Key: "env"}}
		w.InstanceOf(w.Current, "c").Inherits = "env"
	})
	require.NoError(t, s.commit())
	return s
}

// printed carries out a command, and returns its transcript.
func (s *scenario) printed(command string) string {
	s.transcript.Reset()
	s.do(cut(command))
	s.exchange()
	return s.transcript.String()
}

// environmentsOn returns the keys that a node is to keep, and the key of each component there.
func (s *scenario) environmentsOn(node string) (kept []string, given map[string]string) {
	work, err := s.core.Assignments(node)
	require.NoError(s, err)
	given = map[string]string{}
	for _, a := range work.Instances {
		given[a.Waveform+"/"+a.Component] = a.Inherits
	}
	return work.Inherited, given
}

func TestAnEnvironmentWaitsForASuccessorWhoseCreateHasFailed(t *testing.T) {
	s := withImported(t)
	s.printed("plan p waveform old")
	const broken = `waveform new {"components": {"c": {"command": ["crash"]}}}`
	_, err := s.preview(api.PreviewRequest{Proposal: s.proposal(broken), Run: "p", Applying: new(false), Replaces: "old"})
	require.NoError(t, err)
	s.printed("apply waveform old")
	assert.Contains(t, s.printed("apply "+broken), "was not created")
	s.printed("restart")
	kept, _ := s.environmentsOn("a")
	assert.Equal(t, []string{"env"}, kept)

	s.printed(`apply waveform new {"components": {"c": {"command": ["run"]}}}`)
	_, given := s.environmentsOn("a")
	assert.Equal(t, map[string]string{"new/c": "env"}, given)
	s.printed("apply waveform new")
	kept, _ = s.environmentsOn("a")
	assert.Empty(t, kept)
}

func TestOnlyTheRunThatDestroysAWaveformGetsItsEnvironment(t *testing.T) {
	s := withImported(t)
	const copied = `waveform new {"nodes": ["a"], "components": {"c": {"command": ["run"]}}}`
	replacing := api.PreviewRequest{Proposal: s.proposal(copied), Run: "p", Applying: new(false), Replaces: "old"}
	preview, err := s.preview(replacing)
	require.NoError(t, err)
	assert.Empty(t, preview.Warnings)

	s.printed("plan p waveform old")
	preview, err = s.preview(replacing)
	require.NoError(t, err)
	require.Len(t, preview.Warnings, 1)
	s.printed("apply " + copied)
	_, given := s.environmentsOn("a")
	assert.Equal(t, map[string]string{"old/c": "env", "new/c": ""}, given, "the plan to rename it was discarded")
}

func TestAnUpdateKeepsAnEnvironmentOrIsRefused(t *testing.T) {
	for _, test := range []struct {
		name, node, spec, says string
		onA                    map[string]string
	}{
		{"a new name", `{}`, `{"components": {"d": {"command": ["run"]}}}`, "is done", map[string]string{"old/d": "env"}},
		{"replicas", `{}`, `{"components": {"c": {"command": ["run"], "replicas": 2}}}`, "is done", map[string]string{"old/c[0]": "env", "old/c[1]": "env"}},
		{"a new name and command", `{}`, `{"components": {"d": {"command": ["other"]}}}`, "change the name in one apply", map[string]string{"old/c": "env"}},
		{"a move", `{}`, `{"nodes": ["b"], "components": {"c": {"command": ["run"]}}}`, "refused", map[string]string{"old/c": "env"}},
		{"an allowed move", `{}`, `{"allow_env_loss": true, "nodes": ["b"], "components": {"c": {"command": ["run"]}}}`, "gives up", map[string]string{}},
		{"a drain", `{"drain": true}`, `{"components": {"c": {"command": ["run"]}}}`, "does not move what was imported", map[string]string{"old/c": "env"}},
		{"a fence", `{"fenced": true}`, `{"components": {"c": {"command": ["run"]}}}`, "gives up", map[string]string{}},
	} {
		t.Run(test.name, func(t *testing.T) {
			s := withImported(t)
			s.printed("apply node a " + test.node)
			assert.Contains(t, s.printed("apply waveform old "+test.spec), test.says)
			_, given := s.environmentsOn("a")
			assert.Equal(t, test.onA, given)
		})
	}
}

func TestADestroyLosesNoEnvironmentThatItsSuccessorHasAlready(t *testing.T) {
	s := withImported(t)
	lost := func(run string) []string {
		preview, err := s.preview(api.PreviewRequest{Proposal: s.proposal("waveform old"), Run: run, Applying: new(false)})
		require.NoError(t, err)
		return preview.Imported
	}
	assert.Equal(t, []string{"c"}, lost("p"))
	const successor = `waveform new {"components": {"c": {"command": ["run"]}}}`
	_, err := s.preview(api.PreviewRequest{Proposal: s.proposal(successor), Run: "p", Applying: new(false), Replaces: "old"})
	require.NoError(t, err)
	p := s.proposal(successor)
	preview, err := s.preview(api.PreviewRequest{Proposal: p, Run: "apply"})
	require.NoError(t, err)
	require.NoError(t, s.submit("create", api.Change{Proposal: p, Placement: preview.Placement, Revisions: preview.Revisions, Timeout: time.Minute}))
	s.exchange()
	assert.Empty(t, lost("apply"))
}
