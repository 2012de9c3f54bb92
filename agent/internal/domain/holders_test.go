package domain

import (
	"crypto/rand"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/internal/api"
)

func (w *world) refusalOf(spec api.Spec) string {
	w.Helper()
	_, err := w.preview(rand.Text(), w.proposal(spec))
	require.Error(w, err)
	return err.Error()
}

func TestARefusalNamesTheLargestHoldersOfCores(t *testing.T) {
	inWorld(t, oneNode, func(w *world) {
		w.applyAll(reserving("front", 3), within("front", sized("user", 1)), sized("fm", 2), aJob("many", 0.5, api.Job{}, replicated(4)))
		w.set("a", fakeNode{load: nodeapi.Load{OtherCores: 1}})
		assert.Contains(w, w.refusalOf(sized("new", 2)), "c needs 2.0 cores; a has 1.0 free of 9.0\n\n"+
			"In use on a: reservation front (3.0 cores), fm/c (2.0 cores), other processes (1.0 cores), many/c[0] (0.5 cores) and 3 more.")
		assert.NotContains(w, w.refusalOf(sized("fm", 4)), "fm/c", "what it gives up is not in its way")

		w.set("a", fakeNode{load: nodeapi.Load{OtherCores: 5}})
		assert.Contains(w, w.refusalOf(sized("new", 1)), "over its maximum of 9.0\n\nIn use on a: other processes (5.0 cores), reservation front")
	})
}

func TestARefusalNamesTheHoldersOfMemoryDiskAndBandwidth(t *testing.T) {
	inWorld(t, oneNode, func(w *world) {
		w.applyAll(api.Spec{Node: &api.NodeSpec{Name: "a", DiskMB: new(int64(1000)), NetworkMbps: new(int64(1000))}})
		amount := new(int64(600))
		for i, test := range []struct {
			unit string
			ask  func(*api.Component)
		}{
			{"MB", func(c *api.Component) { c.MemoryMB = amount }},
			{"MB of disk", func(c *api.Component) { c.DiskMB = amount }},
			{"Mbit/s", func(c *api.Component) { c.NetworkMbps = amount }},
		} {
			w.applyAll(aJob(fmt.Sprint("holder", i), 0.1, api.Job{}, test.ask))
			assert.Contains(w, w.refusalOf(aJob("new", 0.1, api.Job{}, test.ask)), fmt.Sprintf("In use on a: holder%d/c (600 %s).", i, test.unit))
		}
	})
}

func TestARefusalNamesTheHolderOfADevice(t *testing.T) {
	withOrphan(t, func(w *world, _ *stubbornNode) {
		assert.Contains(w, w.refusalOf(onVF("run", "new")), "a has none free\n\nIn use on a: the unmanaged lost/c (1 VF).")
		w.apply(w.reclaiming(onVF("first", "lost")))
		assert.Contains(w, w.refusalOf(onVF("run", "new")), "In use on a: lost/c (1 VF).")
	})
}

func TestAJobThatWaitsForRoomIsToldWhoHasIt(t *testing.T) {
	inWorld(t, oneNode, func(w *world) {
		w.applyAll(aPool("l", 5), aJob("w", 6, licensed(1), replicated(2)))
		time.Sleep(time.Second)
		assert.Equal(w, "waits for room on its node, held by w/c[0] (6.0 cores)", w.d.Status(w.Context()).Waveforms[0].Components[1].Cause)
	})
}
