package domain

import (
	"crypto/rand"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/internal/api"
)

// afterRestore runs a test on node a, of 3.6 cores, where waveform w runs a version that the
// domain has lost: once with an older version on record, and once with none.
func afterRestore(t *testing.T, lost api.Spec, test func(w *world, a *stubbornNode, propose func(api.Spec) api.Proposal)) {
	for _, backup := range []string{"an older version", "no version"} {
		t.Run("the backup has "+backup, func(t *testing.T) {
			inWorld(t, nil, func(w *world) {
				a, propose := w.joinStubborn("a"), w.reclaiming
				w.applyAll(aPool("l", 2))
				if backup == "an older version" {
					w.applyAll(running("older", "w", 0.1))
					propose = w.proposal
				}
				restore := w.backUp("w")
				w.applyAll(lost)
				restore()
				test(w, a, propose)
			})
		})
	}
}

// unchecked is the change that a plan would make of p, had it checked nothing.
func (w *world) unchecked(p api.Proposal, node string) api.Change {
	w.d.lock()
	defer w.d.unlock()
	at := state.Layout{Placement: api.Placement{"c": node}}
	return api.Change{Proposal: p, Placement: at.Placement, Revisions: w.d.core.Scheduler.CurrentView().NewVersion(p, at).Revisions, Timeout: time.Minute}
}

func TestAnApplyAfterARestoreIsCheckedLikeAnyOther(t *testing.T) {
	asking := func(change func(*api.Component)) api.Spec { return aJob("w", 1, api.Job{}, change) }
	afterRestore(t, sized("w", 1), func(w *world, a *stubbornNode, propose func(api.Spec) api.Proposal) {
		for refusal, spec := range map[string]api.Spec{
			"c needs 100.0 cores":                       sized("w", 100),
			"c needs 2000 MB":                           asking(func(c *api.Component) { c.MemoryMB = new(int64(2000)) }),
			"c needs 2 VF":                              asking(func(c *api.Component) { c.Resources = map[string]int64{"VF": 2} }),
			"c needs os Plan9":                          asking(func(c *api.Component) { c.OS = new("Plan9") }),
			"c needs filer nas, which does not exist":   aJob("w", 1, on("nas")),
			"c needs license m, which does not exist":   aJob("w", 1, api.Job{Licenses: map[string]int64{"m": 1}}),
			"needs reservation r, which does not exist": within("r", sized("w", 1)),
		} {
			_, err := w.preview(rand.Text(), propose(spec))
			assert.ErrorContains(w, err, refusal)
			assert.Equal(w, api.CodeNoFit, w.refused(w.unchecked(propose(spec), "a")).Code, refusal)
		}
		assert.Equal(w, []string{"run"}, a.running())

		w.apply(propose(sized("w", 3.6)))
		assert.InDelta(w, 3.6, w.subscribed()["a"], 0.001)
	})
}

func TestRoomThatIsTakenAfterThePlanRefusesTheApplyAfterARestore(t *testing.T) {
	afterRestore(t, sized("w", 1), func(w *world, _ *stubbornNode, propose func(api.Spec) api.Proposal) {
		change := w.plan("r", propose(sized("w", 3)))
		w.applyAll(sized("other", 2))
		assert.Contains(w, w.refused(change).Message, "c needs 3.0 cores; a has 1.6 free of 3.6\n\nIn use on a: other/c (2.0 cores).")
	})
}

func TestWhatRunsIsTakenUpOnABusyNode(t *testing.T) {
	afterRestore(t, sized("w", 3), func(w *world, _ *stubbornNode, propose func(api.Spec) api.Proposal) {
		w.applyAll(api.Spec{Node: &api.NodeSpec{Name: "a", Thresholds: &api.Thresholds{MemFree: new(0.0)}}})
		w.assertNoFit(sized("newcomer", 0.1))
		assert.Equal(w, "a", w.apply(propose(sized("w", 3))).Placement["c"])
	})
}

func TestALostJobKeepsItsLicencesAndIsQueuedForMore(t *testing.T) {
	afterRestore(t, aJob("w", 1, licensed(1)), func(w *world, a *stubbornNode, propose func(api.Spec) api.Proposal) {
		queued := w.begin(w.plan("r", w.proposal(aJob("other", 0.1, licensed(2), commanded("other")))))()
		require.Len(w, queued.Warnings, 1)
		assert.Contains(w, queued.Warnings[0].Message, "c on a waits for licence l, held by the unmanaged w/c (1).")

		w.apply(propose(aJob("w", 1, licensed(2))))
		time.Sleep(2 * time.Second)
		assert.Equal(w, []string{"other"}, a.running(), "the two would overdraw the pool")
	})
}

func TestATakeoverHasRoomButNeedsItsPools(t *testing.T) {
	inWorld(t, map[string]float64{"a": 4}, func(w *world) {
		w.applyAll(aPool("l", 2), aJob("other", 1, licensed(1)))
		w.set("a", fakeNode{load: nodeapi.Load{OtherCores: 2.5}}) // That is the process to be taken over.
		check := func(spec api.Spec) error {
			found := api.Spec{Waveform: &api.WaveformSpec{Name: "w", Components: map[string]api.Component{"c": {Command: []string{"run"}}}}}
			p := w.proposal(spec)
			p.Takeover = &api.Takeover{Spec: found, Running: map[string]api.Sighting{"c": {Node: "a"}}}
			w.d.lock()
			defer w.d.unlock()
			return w.d.core.Scheduler.CheckAcceptable(api.Change{Proposal: p, Placement: api.Placement{"c": "a"}})
		}
		assert.NoError(w, check(aJob("w", 2.5, licensed(1))))
		assert.NoError(w, check(sized("w", 100)))
		assert.ErrorContains(w, check(aJob("w", 1, on("nas"))), "c needs filer nas, which does not exist")
	})
}

func TestAStoredJobWhoseFilerDoesNotExistWaits(t *testing.T) {
	inWorld(t, oneNode, func(w *world) {
		w.applyAll(aFiler("f", 1, 1, false), aJob("w", 0.1, on("f"), replicated(2)))
		w.d.lock()
		w.d.core.State.Filers.Delete("f")
		w.wakeAll()
		w.d.unlock()
		time.Sleep(time.Second)
		assert.Equal(w, "waits for filer f, which does not exist", w.d.Status(w.Context()).Waveforms[0].Components[1].Cause)
	})
}
