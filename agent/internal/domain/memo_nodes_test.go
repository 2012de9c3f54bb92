package domain

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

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
