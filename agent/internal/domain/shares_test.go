package domain

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/internal/api"
)

func withMemory(name string, mb int64) api.Spec {
	return aJob(name, 0.1, api.Job{}, func(c *api.Component) { c.MemoryMB = &mb })
}

func TestMemoryIsChargedAsTheGreaterOfDeclaredAndMeasured(t *testing.T) {
	inWorld(t, oneNode, func(w *world) {
		w.applyAll(withMemory("leaky", 50))
		id := w.assignments("a").Instances[0].ID
		w.set("a", fakeNode{memoryMB: 908})
		assert.Contains(w, w.refusalOf(withMemory("new", 800)), "c needs 800 MB; a has 92 MB free of 1000\n\nIn use on a: leaky/c (908 MB).")

		// A change that adds no charge passes, even on a node that is over its size.
		w.set("a", fakeNode{memoryMB: 1200})
		w.applyAll(withMemory("leaky", 1100))
		w.applyAll(withMemory("leaky", 300))
		assert.Equal(w, id, w.assignments("a").Instances[0].ID)

		w.set("a", fakeNode{memoryMB: 10})
		assert.Contains(w, w.refusalOf(withMemory("new", 800)), "leaky/c (300 MB)")
		w.applyAll(withMemory("new", 700))
	})
}

func TestANodeIsToldOfNewFloorsAndLimitsForTheSameInstance(t *testing.T) {
	inWorld(t, oneNode, func(w *world) {
		w.applyAll(reserving("front", 3), within("front", withMemory("user", 50)))
		before := w.assignments("a").Instances[0]
		assert.Equal(w, model.Share{Cores: 0.1, MemoryMB: 50, Group: "reservation-front", GroupCores: 3}, before.Share)

		w.applyAll(reserving("front", 4))
		assert.InDelta(w, 4, w.assignments("a").Instances[0].Share.GroupCores, 0)

		limited := aJob("user", 1, api.Job{}, func(c *api.Component) { c.CPULimit, c.MemoryLimitMB = new(2.0), new(int64(64)) })
		assert.Contains(w, fmt.Sprint(w.warnings("run", limited)), "For c, cpu_limit is not enforced, as the agent of a has no cgroup v2 with the cpu controller.")
		w.applyAll(limited)
		after := w.assignments("a").Instances
		require.Len(w, after, 1)
		assert.Equal(w, before.ID, after[0].ID)
		assert.Equal(w, model.Share{Cores: 1, CPULimit: 2, MemoryLimitMB: 64}, after[0].Share)
	})
}

func TestALimitBelowTheFloorIsRefused(t *testing.T) {
	inWorld(t, oneNode, func(w *world) {
		for want, change := range map[string]func(*api.Component){
			"the limit of 0.5 cores is below the floor of c, which is 1": func(c *api.Component) { c.CPULimit = new(0.5) },
			"the limit of 9 MB is below the floor of c, which is 10 MB":  func(c *api.Component) { c.MemoryMB, c.MemoryLimitMB = new(int64(10)), new(int64(9)) },
			"0 is not a limit: use from 0.01":                            func(c *api.Component) { c.CPULimit = new(0.0) },
			"0 is not a limit: use from 1":                               func(c *api.Component) { c.MemoryLimitMB = new(int64(0)) },
		} {
			assert.Contains(w, w.refusalOf(aJob("w", 1, api.Job{}, change)), want)
		}
	})
}
