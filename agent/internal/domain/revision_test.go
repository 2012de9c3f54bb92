package domain

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/agent/internal/dedup"
	"terraform-provider-rh/agent/internal/domain/rollout"
	"terraform-provider-rh/agent/internal/domain/schedule"
	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/internal/api"
)

var longValue = strings.Repeat("s", 65_000)

func withEnv(spec api.Spec, replicas int64, env map[string]string) api.Spec {
	c := spec.Waveform.Components["c"]
	c.Env, c.Replicas = env, &replicas
	spec.Waveform.Components["c"] = c
	return spec
}

// A change of these values would restart every large component at its next apply.
func TestTheRevisionOfALargeComponentIsFixed(t *testing.T) {
	spec := withEnv(sized("w", 1), 1, map[string]string{"BOTH": "<own>", "LONG": longValue}).Waveform
	spec.Properties = map[string]map[string]json.RawMessage{"c": {"gain": json.RawMessage("[1, 2]")}}
	v := &state.Version{Spec: *spec, Layout: state.Layout{Placement: api.Placement{"c[0]": "a"}}, Nodes: map[string]state.NodeSettings{"a": {Env: map[string]string{"BOTH": "node", "NODE": "n"}}}}
	h := schedule.NewHasher(v.Variables(), "key")
	assert.Equal(t, "086e180036f62b38", h.FullHash("c[0]"), "as release 0.1.0 has it")
	assert.Equal(t, "1af7bf8e66d248b8", h.SummaryHash("c[0]"))
}

func TestALargeComponentRestartsOnlyIfItsVariablesChange(t *testing.T) {
	inWorld(t, map[string]float64{"a": 4}, func(w *world) {
		revisions := func(node, own map[string]string) map[string]string {
			w.apply(w.proposal(api.Spec{Node: &api.NodeSpec{Name: "a", Env: node}}))
			return w.plan("run", w.proposal(withEnv(sized("w", 1), 2, own))).Revisions
		}
		first := revisions(map[string]string{"A": "1"}, map[string]string{"LONG": longValue})
		assert.NotEqual(w, first["c[0]"], first["c[1]"])
		assert.Equal(w, first, revisions(map[string]string{"LONG": longValue}, map[string]string{"A": "1"}), "the variables have only changed places")
		assert.Equal(w, first, revisions(map[string]string{"A": "2", "LONG": longValue}, map[string]string{"A": "1"}), "the component overrides what has changed")
		assert.NotEqual(w, first, revisions(map[string]string{"A": "2"}, map[string]string{"LONG": longValue}))
		assert.NotEqual(w, first, revisions(map[string]string{"A": "1"}, map[string]string{"LONG": longValue + "!"}))
	})
}

// storeAsFirstRelease rewrites a waveform as 0.1.0 would have stored it, and reads all records anew.
func (w *world) storeAsFirstRelease(name string) map[string]string {
	w.d.lock()
	defer w.d.unlock()
	stored := w.d.core.State.Waveforms.Rows[name]
	h := schedule.NewHasher(stored.Current.Variables(), w.d.Credentials().RevisionKey)
	stored.Current.Summarized = false
	for _, in := range stored.Instances {
		in.Assignment, in.Revision = in.Flattened(), h.FullHash(in.Component)
		in.Recovery, stored.Current.Revisions[in.Component] = rollout.EncodeRecoveryInfo(stored.Current, stored, in.Component, in.Revision, nil), in.Revision
	}
	w.d.core.State.Waveforms.Put(name, stored)
	require.NoError(w, w.d.commit())
	require.NoError(w, w.d.core.Reload(w.d.config.Records))
	w.wakeAll()
	return stored.Current.Revisions
}

func TestALargeComponentKeepsItsRevisionOfTheFirstReleaseUntilItChanges(t *testing.T) {
	inWorld(t, map[string]float64{"a": 4}, func(w *world) {
		env := map[string]string{"LONG": longValue}
		summarized := w.apply(w.proposal(withEnv(sized("w", 1), 2, env))).Revisions
		old := w.storeAsFirstRelease("w")
		require.NotEqual(w, summarized, old)

		assert.Equal(w, old, w.apply(w.proposal(withEnv(sized("w", 1), 2, env))).Revisions)
		assert.Subset(w, w.apply(w.proposal(withEnv(sized("w", 1), 3, env))).Revisions, old, "also through an update that leaves it alone")
		changed := w.apply(w.proposal(withEnv(sized("w", 1), 2, map[string]string{"LONG": longValue + "!"}))).Revisions
		assert.NotEqual(w, old["c[0]"], changed["c[0]"])
	})
}

func TestALargeComponentThatTheDomainHasLostIsTakenUpWithEitherRevision(t *testing.T) {
	for _, firstRelease := range []bool{false, true} {
		inWorld(t, map[string]float64{"a": 4}, func(w *world) {
			spec := withEnv(sized("w", 1), 2, map[string]string{"LONG": longValue})
			revisions := w.apply(w.proposal(spec)).Revisions
			if firstRelease {
				revisions = w.storeAsFirstRelease("w")
			}
			var report nodeapi.Report
			for _, a := range w.assignments("a").Instances {
				report.Instances = append(report.Instances, nodeapi.InstanceReport{
					ID: a.ID, Waveform: "w", Component: a.Component, Recovery: a.Recovery, InstanceStatus: api.InstanceStatus{State: api.StateRunning},
				})
			}
			w.set("a", fakeNode{silent: true})
			w.d.lock()
			w.d.core.State.Waveforms.Delete("w")
			w.wakeAll()
			w.d.unlock()
			require.NoError(w, w.report("a", report))
			p := w.proposal(spec)
			p.Reclaim = "claim"
			assert.Equal(w, revisions, w.plan("run", p).Revisions)
		})
	}
}

func TestSharedValuesGoWithTheirLastWaveform(t *testing.T) {
	inWorld(t, map[string]float64{"a": 4}, func(w *world) {
		shared := func() (count int) {
			require.NoError(w, w.d.config.Records.Each(dedup.TableName, func(string, []byte) error { count++; return nil }))
			return count
		}
		for _, name := range []string{"x", "y"} {
			w.apply(w.proposal(withEnv(sized(name, 0.1), 2, map[string]string{"LONG": longValue})))
		}
		assert.Equal(w, 1, shared())
		w.apply(w.proposal(withEnv(sized("x", 0.1), 2, map[string]string{"OTHER": longValue})))
		assert.Equal(w, 2, shared())
		w.apply(w.destruction(api.KindWaveform, "y"))
		assert.Equal(w, 1, shared())
		w.apply(w.destruction(api.KindWaveform, "x"))
		assert.Zero(w, shared())
	})
}
