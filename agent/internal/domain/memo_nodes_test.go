package domain

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/internal/api"
)

func nodeWith(spec api.NodeSpec) api.Spec { return api.Spec{Node: &spec} }

func (w *world) placementFor(run string, applying *bool, p api.Proposal) api.Placement {
	preview, err := w.d.Preview(w.Context(), api.PreviewRequest{Proposal: p, Run: run, Applying: applying})
	require.NoError(w, err)
	return preview.Placement
}

func TestADiscardedPlanForOtherNodesDoesNotDecideTheNext(t *testing.T) {
	for name, change := range map[string]func(*world) api.Proposal{
		"fewer cores": func(w *world) api.Proposal { return w.proposal(nodeWith(api.NodeSpec{Name: "a", CPUCores: new(2.0)})) },
		"a cordon":    func(w *world) api.Proposal { return w.proposal(nodeWith(api.NodeSpec{Name: "a", Cordon: new(true)})) },
		"a destroy":   func(w *world) api.Proposal { return w.destruction(api.KindNode, "a") },
	} {
		for _, applying := range []*bool{nil, new(false)} {
			inWorld(t, twoNodes, func(w *world) {
				p := w.proposal(sized("w", 1))
				w.plan("discarded", change(w))
				require.Equal(w, "b", w.placementFor("discarded", applying, p)["c"], name)
				w.plan("next", w.proposal(nodeWith(api.NodeSpec{Name: "a"})))
				assert.Equal(w, "a", w.placementFor("next", applying, p)["c"], name)
			})
		}
	}
}

func TestAPlanFromBeforeANodeChangedDoesNotDecideTheNext(t *testing.T) {
	inWorld(t, twoNodes, func(w *world) {
		p := w.proposal(sized("w", 1))
		require.Equal(w, "a", w.plan("saved", p).Placement["c"])
		w.apply(w.proposal(nodeWith(api.NodeSpec{Name: "b", CPUCores: new(20.0)})))
		assert.Equal(w, "a", w.placementFor("apply", new(true), p)["c"], "a saved plan applies as shown")
		assert.Equal(w, "b", w.plan("next", p).Placement["c"])
	})
}

func TestADiscardedPlanForOtherNodesDoesNotSpoilASavedOne(t *testing.T) {
	inWorld(t, twoNodes, func(w *world) {
		p := w.proposal(sized("w", 1))
		require.Equal(w, "a", w.plan("saved", p).Placement["c"])
		w.plan("discarded", w.proposal(nodeWith(api.NodeSpec{Name: "a", Cordon: new(true)})))
		require.Equal(w, "b", w.plan("discarded", p).Placement["c"])
		assert.Equal(w, "a", w.placementFor("apply", new(true), p)["c"])
	})
}

// In these the second waveform would take node a if it were solved again, first.
func TestAMemoHoldsWhileItsOwnPlanChangesTheNodes(t *testing.T) {
	for _, destroyed := range []bool{false, true} {
		inWorld(t, map[string]float64{"a": 10, "b": 10, "c": 1}, func(w *world) {
			growth := w.plan("plan", w.proposal(nodeWith(api.NodeSpec{Name: "a", CPUCores: new(11.0)})))
			w.plan("plan", w.proposal(sized("first", 5)))
			second := w.proposal(sized("second", 5))
			require.Equal(w, "b", w.plan("plan", second).Placement["c"])
			destroy := w.plan("plan", w.destruction(api.KindNode, "c"))

			require.Nil(w, w.begin(growth)().Failure)
			if destroyed {
				require.Nil(w, w.begin(destroy)().Failure)
			}
			assert.Equal(w, "b", w.placementFor("apply", nil, second)["c"])
		})
	}
}

func TestLoadPutsOffARebalanceAndNeverCausesOne(t *testing.T) {
	inWorld(t, twoNodes, func(w *world) {
		spec := func(nodes ...string) api.Proposal {
			c := api.Component{Command: []string{"run"}, Needs: api.Needs{Replicas: new(int64(2)), CPUCores: new(1.0)}}
			return w.proposal(api.Spec{Waveform: &api.WaveformSpec{
				Name: "w", Nodes: nodes, Strategy: new(api.StrategySpread), Rebalance: new(true), Components: map[string]api.Component{"c": c},
			}})
		}
		w.apply(spec("a"))
		w.set("b", fakeNode{load: nodeapi.Load{OtherCores: 9}})
		preview, err := w.preview("busy", spec())
		require.NoError(w, err)
		assert.Equal(w, api.Placement{"c[0]": "a", "c[1]": "a"}, preview.Placement)
		require.Len(w, preview.Warnings, 1)
		assert.Contains(w, preview.Warnings[0].Message, "c[1] needs 1.0 cores; b has 0.0 free")

		w.set("b", fakeNode{})
		even := api.Placement{"c[0]": "a", "c[1]": "b"}
		assert.Equal(w, even, w.apply(spec()).Placement)
		w.set("b", fakeNode{load: nodeapi.Load{OtherCores: 9}})
		assert.Equal(w, even, w.plan("later", spec()).Placement)
	})
}

func TestAPerNodePlanWaitsForTheDestroyOfANode(t *testing.T) {
	inWorld(t, twoNodes, func(w *world) {
		spec := sized("w", 1)
		spec.Waveform.Components["c"] = api.Component{Command: []string{"run"}, Needs: api.Needs{PerNode: new(true)}}
		require.Len(w, w.apply(w.proposal(spec)).Placement, 2)
		w.tasks.Go(func() {
			time.Sleep(time.Second)
			w.plan("run", w.destruction(api.KindNode, "b"))
		})
		assert.Equal(w, api.Placement{"c[a]": "a"}, w.plan("run", w.proposal(spec)).Placement)
	})
}
