package domain

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/agent/internal/pki"
	"terraform-provider-rh/internal/api"
)

// lost is an instance as a node reports it to a domain that was restored from an older backup.
func lost(cores float64, holding api.Holding) api.InstanceReport {
	return api.InstanceReport{
		ID: "i", Waveform: "lost", Component: "c", InstanceStatus: api.InstanceStatus{State: api.StateRunning}, Cores: &cores,
		Keepsake: encode(keepsake{WaveformID: "id", Revision: "r", Holding: holding}),
	}
}

func TestARestoredDomainWaitsForANodeThatJoinedAfterTheBackup(t *testing.T) {
	inWorld(t, nil, func(w *world) {
		w.tasks.Go(func() {
			time.Sleep(2 * time.Second)
			assert.True(w, w.d.Recognises(pki.Badge{Name: "late", Lineage: "l", Key: "k"}))
			time.Sleep(time.Second)
			assert.NoError(w, w.report("late", api.Report{Facts: new(w.joinRequest("late", 4).Facts), Instances: []api.InstanceReport{lost(1, nil)}}))
		})
		found, err := w.d.Find(w.Context(), api.FindRequest{ID: "forgotten/lost", Nodes: []string{"late"}})
		require.NoError(w, err)
		assert.Equal(w, "late", found.Components["c"].Node)
		assert.Equal(w, 3*time.Second, time.Since(w.d.started))
	})
}

func TestAnUnmanagedComponentKeepsItsDevicesAndItsLoad(t *testing.T) {
	inWorld(t, map[string]float64{"a": 4}, func(w *world) {
		w.apply(w.proposal(api.Spec{Node: &api.NodeSpec{Name: "a", ResourceProviders: map[string]api.ResourceProvider{
			"card": {Inventories: map[string]api.Inventory{"VF": {Total: 2}}},
		}}}))
		asking := func(name string, count int64) api.Proposal {
			spec := sized(name, 0.1)
			c := spec.Waveform.Components["c"]
			c.Resources = map[string]int64{"VF": count}
			spec.Waveform.Components["c"] = c
			return w.proposal(spec)
		}
		first := api.Holding{{Class: "VF", Provider: "card", Amount: 1, Units: api.Units{{First: 0, Last: 0}}}}
		w.set("a", fakeNode{unmanaged: []api.InstanceReport{lost(3, first)}})

		assert.InDelta(w, 3, w.subscribed()["a"], 0.001)
		_, err := w.preview("large", w.proposal(sized("new", 1)))
		assert.True(w, api.HasCode(err, api.CodeNoFit), err)
		_, err = w.preview("both", asking("new", 2))
		assert.True(w, api.HasCode(err, api.CodeNoFit), err)
		assert.Equal(w, api.Units{{First: 1, Last: 1}}, w.plan("one", asking("new", 1)).Holdings["c"][0].Units)

		again := asking("lost", 1)
		again.Reclaim = "claim"
		assert.Equal(w, first, w.plan("again", again).Holdings["c"])
	})
}
