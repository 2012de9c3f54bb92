package domain

import (
	"crypto/rand"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/agent/internal/pki"
	"terraform-provider-rh/internal/api"
)

func TestARestoredDomainWaitsForANodeThatJoinedAfterTheBackup(t *testing.T) {
	inWorld(t, nil, func(w *world) {
		w.tasks.Go(func() {
			time.Sleep(2 * time.Second)
			assert.True(w, w.d.Recognises(pki.NodeCert{Name: "late", Lineage: "l", Key: "k", Authority: w.d.Credentials().Authority.Fingerprint()}))
			time.Sleep(time.Second)
			assert.NoError(w, w.report("late", nodeapi.Report{Facts: new(w.joinRequest("late", 4).Facts), Instances: []nodeapi.InstanceReport{{ID: "i", Waveform: "lost", Component: "c"}}}))
		})
		found, err := w.d.Find(w.Context(), api.FindRequest{ID: "forgotten/lost", Nodes: []string{"late"}})
		require.NoError(w, err)
		assert.Equal(w, "late", found.Components["c"].Node)
		assert.Equal(w, 3*time.Second, time.Since(w.d.started))
	})
}

// onVF is a waveform whose one component holds a VF.
func onVF(command, name string) api.Spec {
	spec := running(command, name, 0.1)
	c := spec.Waveform.Components["c"]
	c.Resources = map[string]int64{"VF": 1}
	spec.Waveform.Components["c"] = c
	return spec
}

// backUp returns a function that puts a waveform's record back as it is now, for when its instances have been replaced.
func (w *world) backUp(name string) (restore func()) {
	stored := w.reloaded().State.Waveforms
	return func() {
		w.d.lock()
		w.d.core.State.Waveforms.Delete(name)
		if stored.Rows[name] != nil {
			w.d.core.State.Waveforms.Put(name, stored.Rows[name])
			w.d.core.State.RestoreStatuses()
			for _, in := range stored.Rows[name].Instances {
				w.d.core.State.MarkLost(stored.Rows[name], in)
			}
		}
		w.wakeAll()
		assert.NoError(w, w.d.commit())
		w.d.unlock()
		time.Sleep(time.Second)
	}
}

// withOrphan runs "lost" on the one VF of node a, and restores a backup from before.
func withOrphan(t *testing.T, test func(*world, *stubbornNode)) {
	inWorld(t, nil, func(w *world) {
		a, restore := w.joinStubborn("a"), w.backUp("lost")
		w.apply(w.proposal(onVF("first", "lost")))
		restore()
		test(w, a)
	})
}

func (w *world) reclaiming(spec api.Spec) api.Proposal {
	p := w.proposal(spec)
	p.Reclaim = "claim"
	return p
}

func (w *world) assertNoFit(spec api.Spec) {
	w.Helper()
	_, err := w.preview(rand.Text(), w.proposal(spec))
	assert.True(w, api.HasCode(err, api.CodeNoFit), err)
}

func TestAnOrphanKeepsItsDeviceItsLoadAndItsID(t *testing.T) {
	withOrphan(t, func(w *world, a *stubbornNode) {
		assert.InDelta(w, 1, w.subscribed()["a"], 0.001)
		w.assertNoFit(sized("large", 3))
		w.assertNoFit(onVF("run", "other"))

		found, err := w.d.Find(w.Context(), api.FindRequest{ID: "forgotten/lost"})
		require.NoError(w, err)
		w.apply(w.reclaiming(onVF("first", "lost")))
		assert.Equal(w, found.FormerID, w.read(api.KindWaveform, "lost").ID)
		assert.Equal(w, []string{"first"}, a.running())
		assert.InDelta(w, 1, w.subscribed()["a"], 0.001)
	})
}

func TestAnOrphanIsAsItWasAfterAFailedReclaim(t *testing.T) {
	withOrphan(t, func(w *world, _ *stubbornNode) {
		spec := onVF("first", "lost")
		spec.Waveform.Components["bad"] = api.Component{Command: []string{crashes}}
		require.NotNil(w, w.begin(w.plan("r", w.reclaiming(spec)))().Failure)
		w.assertNoFit(onVF("run", "other"))
		preview, err := w.preview("again", w.reclaiming(onVF("first", "lost")))
		require.NoError(w, err)
		require.Len(w, preview.Warnings, 1)
		assert.Contains(w, preview.Warnings[0].Summary, "takes up")
	})
}

func TestAnOrphansDeviceAndNameAreFreeOnlyOnceItHasStopped(t *testing.T) {
	withOrphan(t, func(w *world, a *stubbornNode) {
		without, taker := w.plan("r", w.reclaiming(running("second", "lost", 0.1))), w.plan("r", w.proposal(onVF("taker", "other")))
		done := w.begin(without)
		assert.True(w, w.refused(taker).Retryable)
		assert.Equal(w, []string{"first"}, a.running(), "it keeps its own orders")
		require.Nil(w, done().Failure)
		require.Nil(w, w.begin(taker)().Failure)
	})
	withOrphan(t, func(w *world, _ *stubbornNode) {
		w.tasks.Go(func() { assert.NoError(w, w.d.EndUnmanaged(w.Context(), "lost")) })
		time.Sleep(time.Second)
		taker := w.plan("device", w.proposal(onVF("taker", "other")))
		assert.True(w, w.refused(taker).Retryable)
		assert.True(w, w.refused(w.plan("name", w.proposal(sized("lost", 0.1)))).Retryable)
		time.Sleep(stubbornStop)
		require.Nil(w, w.begin(taker)().Failure)
	})
}

func TestADestroyWaitsForTheSuccessorsOfWhatTheDomainKnows(t *testing.T) {
	inWorld(t, nil, func(w *world) {
		a := w.joinStubborn("a")
		w.apply(w.proposal(onVF("first", "w")))
		restore := w.backUp("w")
		w.apply(w.proposal(onVF("second", "w")))
		restore()
		assert.InDelta(w, 1, w.subscribed()["a"], 0.001)
		w.apply(w.destruction(api.KindWaveform, "w"))
		assert.Empty(w, a.running())
	})
}
