package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestReplicasSpreadBackAfterADrain(t *testing.T) {
	f := newFleet(t, "a", "b")
	w := f.workspace()
	config := func(b string) *workspace {
		return w.write(node("a", 4), node("b", 2, b), waveform("w", "a b", `strategy = "spread"`, "rebalance = true", components(idle("c", "replicas = 6"))))
	}
	config("cordon = true").must("plan") // It is discarded, and must not decide the next.
	config("").apply()
	require.Equal(t, map[string]int{"a": 3, "b": 3}, countByNode(f.whereRunning()))
	config("drain = true").apply()
	require.Equal(t, map[string]int{"a": 6}, countByNode(f.whereRunning()))

	before := f.pids()
	planned, _ := config("").save()
	w.applySaved()
	require.Equal(t, planned.placements(), f.whereRunning())
	assert.Equal(t, map[string]int{"a": 3, "b": 3}, countByNode(f.whereRunning()))
	for name, p := range f.processes() {
		assert.Equal(t, p.node == "a", p.pid == before[name], "only what moves is restarted: %s", name)
	}
	w.requireEmptyPlan()
}

func TestPerNodeReplicasFollowTheNodesOfTheSameApply(t *testing.T) {
	bothWays(t, []string{"a", "b", "c"}, func(t *testing.T, f *fleet, w *workspace) {
		config := func(one, other string) *workspace {
			return w.write(node(one, 4), node(other, 4), waveform("w", "", "depends_on = [rh_node."+one+", rh_node."+other+"]",
				components(shell("probe", "echo on $RH_NODE; exec sleep 3600", "per_node = true"))))
		}
		config("b", "c").apply()
		before := f.pids()
		assert.Contains(t, f.must("logs", "w", "probe[c]"), "on c")

		planned, _ := config("a", "b").save()
		want := map[string]string{"w.probe[a]": "a", "w.probe[b]": "b"}
		assert.Equal(t, want, planned.placements())
		w.applySaved()
		assert.Equal(t, want, f.whereRunning())
		assert.Equal(t, before["w.probe[b]"], f.pids()["w.probe[b]"])
		w.requireEmptyPlan()
	})
}
