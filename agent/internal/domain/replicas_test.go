package domain

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/internal/api"
)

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

func TestAnApplyInAnotherOrderLeavesOutTheSameReplicas(t *testing.T) {
	inWorld(t, twoNodes, func(w *world) {
		spec := sized("w", 1)
		spec.Waveform.Components["c"] = api.Component{Command: []string{"run"}, Needs: api.Needs{PerNode: new(true), CPUCores: new(1.0)}}
		w.plan("plan", w.proposal(sized("large", 9, "b")))
		require.Equal(w, api.Placement{"c[a]": "a"}, w.plan("plan", w.proposal(spec)).Placement)
		assert.Equal(w, api.Placement{"c[a]": "a"}, w.placementFor("apply", nil, w.proposal(spec)))
		assert.Len(w, w.plan("without-the-large-one", w.proposal(spec)).Placement, 2)
	})
}

// Requests for resources take a search, which is made outside the steps of the core.
func TestPerNodeReplicasGoOnlyWhereTheirDeviceIsFree(t *testing.T) {
	inWorld(t, map[string]float64{"a": 10, "b": 10, "plain": 10}, func(w *world) {
		for _, name := range []string{"a", "b"} {
			gpu := api.ResourceProviders{"gpu": {Inventories: map[string]api.Inventory{"GPU": {Total: 1}}}}
			w.apply(w.proposal(nodeWith(api.NodeSpec{Name: name, ResourceProviders: gpu})))
		}
		withGPU := func(spec api.Spec, perNode bool) api.Proposal {
			needs := api.Needs{PerNode: &perNode, ResourceRequest: api.ResourceRequest{Resources: map[string]int64{"GPU": 1}}}
			spec.Waveform.Components["c"] = api.Component{Command: []string{"run"}, Needs: needs}
			return w.proposal(spec)
		}
		w.plan("run", withGPU(sized("holder", 1, "a"), false))
		preview, err := w.preview("run", withGPU(sized("w", 1), true))
		require.NoError(w, err)
		assert.Equal(w, api.Placement{"c[b]": "b"}, preview.Placement)
		require.Len(w, preview.Warnings, 1)
		assert.Contains(w, preview.Warnings[0].Message, "There is no room for c[a].")
	})
}
