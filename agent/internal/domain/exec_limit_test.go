package domain

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/internal/api"
)

func longVariables(prefix string, count int) map[string]string {
	env := map[string]string{}
	for i := range count {
		env[fmt.Sprint(prefix, i)] = longValue
	}
	return env
}

func (w *world) refusesAsTooLong(spec api.Spec, parts ...string) {
	w.Helper()
	_, err := w.preview("run", w.proposal(spec))
	refusal, refused := errors.AsType[*api.Error](err)
	require.True(w, refused, err)
	for _, part := range parts {
		assert.Contains(w, refusal.Message, part)
	}
	assert.NotContains(w, refusal.Message, longValue[:10])
}

// limitExec has a node report that limit from now on.
func (w *world) limitExec(node string, bytes int64) {
	w.set(node, fakeNode{silent: true})
	facts := w.joinRequest(node, 4).Facts
	facts.ExecBytes = bytes
	require.NoError(w, w.report(node, nodeapi.Report{Facts: &facts}))
}

func TestWhatTheKernelWouldNotLaunchIsRefusedAtPlan(t *testing.T) {
	inWorld(t, map[string]float64{"a": 4}, func(w *world) {
		w.plan("run", w.proposal(withEnv(sized("w", 1), 1, longVariables("V", 32))))
		tooLong := withEnv(sized("w", 1), 1, longVariables("V", 40))
		w.refusesAsTooLong(tooLong, "of c[0] take 2608", "limit on a is 2097152 bytes")
		p := w.proposal(tooLong)
		_, err := w.d.Preview(w.Context(), api.PreviewRequest{Proposal: p, Run: "run", Unknown: api.Paths{{"nodes"}}})
		require.ErrorContains(w, err, "limit on a node is 2097152 bytes", "also before its node is known")

		w.apply(w.proposal(api.Spec{Node: &api.NodeSpec{Name: "a", Env: longVariables("N", 20)}}))
		w.refusesAsTooLong(withEnv(sized("w", 1), 1, longVariables("V", 20)), "1300250 are its node's env")
		w.plan("run", w.proposal(withEnv(sized("w", 1), 1, longVariables("N", 20)))) // what it overrides counts once

		expands := func(arguments ...string) api.Spec {
			spec := sized("w", 1)
			spec.Waveform.Components["c"] = api.Component{Command: append([]string{"run"}, arguments...)}
			spec.Waveform.Properties = map[string]map[string]json.RawMessage{"c": {"p": state.Encode(longValue)}}
			return spec
		}
		w.plan("run", w.proposal(expands("$(RH_PROP_P)$(RH_PROP_P)", strings.Repeat("$$(RH_PROP_P)", 100))))
		w.refusesAsTooLong(expands(strings.Repeat("$(RH_PROP_P)", 3)), "argument 1 of c is 195000 bytes", "131071")
		w.refusesAsTooLong(expands(strings.Repeat("$(RH_WORK_DIR)", 4600)+"$(RH_PROP_P)"), "argument 1 of c", "131071")
		w.refusesAsTooLong(expands(slices.Repeat([]string{"$(RH_PROP_P)"}, 12)...), "of c take")

		w.limitExec("a", 6<<20)
		w.plan("run", w.proposal(tooLong))
	})
}

func TestWhatRunsIsNotRefusedForItsSize(t *testing.T) {
	inWorld(t, map[string]float64{"a": 4}, func(w *world) {
		spec := withEnv(sized("w", 1), 1, longVariables("V", 4))
		w.apply(w.proposal(spec))
		stale := w.plan("other", w.proposal(withEnv(sized("other", 1), 1, longVariables("V", 4))))
		w.limitExec("a", 128<<10)
		w.plan("run", w.proposal(spec))
		w.refusesAsTooLong(withEnv(sized("w", 1), 2, longVariables("V", 4)), "of c[1] take", "131072")
		assert.Contains(w, w.refused(stale).Message, "131072")
	})
}

func TestCommandsThatAnAgentCouldNotRunAreRefusedAtPlan(t *testing.T) {
	inWorld(t, map[string]float64{"a": 4}, func(w *world) {
		half := slices.Repeat([]string{longValue}, 20)
		node := func(env map[string]string, command []string) api.Spec {
			return api.Spec{Node: &api.NodeSpec{Name: "a", Env: env, ResourceProviders: api.ResourceProviders{"slot": {
				Accelerators: map[string]api.Accelerator{"fft": {Command: command, Inventories: map[string]api.Inventory{"FFT": {Total: 1}}}},
			}}}}
		}
		licence := api.Spec{License: &api.LicenseSpec{Name: "l", AcquireCommand: half}}
		w.refusesAsTooLong(node(longVariables("N", 40), []string{"run"}), "of any program", "limit on a is 2097152")
		w.refusesAsTooLong(node(longVariables("N", 20), half), "accelerator fft in slot")

		// Whichever of the two is planned second is refused.
		w.plan("run", w.proposal(node(longVariables("N", 20), []string{"run"})))
		w.refusesAsTooLong(licence, "acquire_command of licence l")
		w.refusesAsTooLong(api.Spec{Filer: &api.FilerSpec{Name: "f", LatencyCommand: half}}, "latency_command of filer f")
		w.apply(w.proposal(licence))
		assert.Contains(w, w.refused(api.Change{Proposal: w.proposal(node(longVariables("N", 20), []string{"run"})), Timeout: time.Minute}).Message, "licence l")
	})
}

func TestAPlanWhoseApplyWouldBeTooLargeARequestIsRefused(t *testing.T) {
	inWorld(t, map[string]float64{"a": 4}, func(w *world) {
		spec := withEnv(sized("w", 0), 990, nil)
		for i := range 4 {
			spec.Waveform.Components[fmt.Sprint("large", i)] = api.Component{Command: []string{"run"}, Env: longVariables("V", 16)}
		}
		require.Less(w, len(state.Encode(spec)), api.MaxRequestBytes)
		w.refusesAsTooLong(spec, "the request to apply waveform w")
	})
}
