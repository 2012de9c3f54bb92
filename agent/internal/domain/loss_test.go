package domain

import (
	"crypto/rand"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/agent/internal/domain/liveness"
	"terraform-provider-rh/agent/internal/domain/rollout"
	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/internal/api"
)

func replacing(spec api.Spec) api.Spec {
	spec.Waveform.OnNodeLoss = new(api.OnLossReplace)
	return spec
}

// lose silences nodes until they are marked down.
func (w *world) lose(names ...string) {
	w.mu.Lock()
	for _, name := range names {
		w.nodes[name] = &fakeNode{silent: true}
	}
	w.mu.Unlock()
	time.Sleep(DefaultDownAfter + 2*time.Second)
}

func (w *world) read(kind api.Kind, name string) api.Resource {
	resource, err := w.d.Read(w.Context(), kind, name)
	require.NoError(w, err)
	return resource
}

func (w *world) nodeOf(waveform string) string {
	return w.read(api.KindWaveform, waveform).Placement["c"]
}

func (w *world) fence(name string) {
	w.apply(w.proposal(api.Spec{Node: &api.NodeSpec{Name: name, Fenced: new(true)}}))
}

var threeNodes = map[string]float64{"a": 8, "b": 6, "c": 4}

func TestWhatWaitsMovesOnlyOnceItsNodeIsFenced(t *testing.T) {
	inWorld(t, threeNodes, func(w *world) {
		spec := sized("w", 1)
		w.apply(w.proposal(spec))
		w.lose("a")
		assert.Equal(w, api.StatusDegraded, w.read(api.KindWaveform, "w").Status)
		assert.Equal(w, "a", w.plan("same", w.proposal(spec)).Placement["c"])
		_, err := w.preview("move", w.proposal(sized("w", 1, "b")))
		require.ErrorContains(w, err, "has to stop c on a first, and that node is down")

		w.fence("a")
		assert.Equal(w, "a", w.nodeOf("w"), "a fence alone moves nothing")
		assert.Equal(w, "b", w.apply(w.proposal(spec)).Placement["c"])
		assert.Equal(w, api.StatusRunning, w.read(api.KindWaveform, "w").Status)
		assert.Len(w, w.assignments("a").Tombstones, 1)
	})
}

func TestWhatIsDestroyedOnADownNodeIsNotCreatedTwice(t *testing.T) {
	inWorld(t, threeNodes, func(w *world) {
		w.apply(w.proposal(sized("w", 1)))
		w.lose("a")
		destroyed := w.begin(w.plan("destroy", w.destruction(api.KindWaveform, "w")))()
		assert.Contains(w, destroyed.Warnings[0].Message, "The end of c on a could not be confirmed")
		_, err := w.preview("again", w.proposal(sized("w", 1)))
		require.ErrorContains(w, err, "may still run there")

		w.set("a", fakeNode{})
		assert.Empty(w, w.assignments("a").Tombstones)
		w.apply(w.proposal(sized("w", 1)))
	})
}

func TestWhatIsLostIsReplacedAsRoomAppears(t *testing.T) {
	inWorld(t, threeNodes, func(w *world) {
		once := replacing(sized("once", 0.1, "a", "b"))
		c := once.Waveform.Components["c"]
		c.Restart = new(api.RestartNever)
		once.Waveform.Components["c"] = c
		for _, spec := range []api.Spec{once, sized("blocker", 5, "b"), replacing(sized("big", 5)), replacing(sized("small", 1, "a", "c"))} {
			w.apply(w.proposal(spec))
		}
		require.Equal(w, "c", w.nodeOf("small"))
		stale := w.plan("early", w.proposal(replacing(sized("big", 4.5))))
		w.lose("a")
		assert.Equal(w, "a", w.nodeOf("big"))

		w.apply(w.destruction(api.KindWaveform, "blocker"))
		time.Sleep(2 * rollout.ReplaceRetry)
		assert.Equal(w, []string{"b", "a"}, []string{w.nodeOf("big"), w.nodeOf("once")}, "a job that must not run twice is left")
		assert.Equal(w, api.StatusRunning, w.read(api.KindWaveform, "big").Status)
		assert.Equal(w, api.CodePlanAgain, w.refused(stale).Code)

		w.set("a", fakeNode{})
		assert.Equal(w, "b", w.plan("after", w.proposal(replacing(sized("big", 5)))).Placement["c"], "nothing moves back")
	})
}

func TestAReservationFollowsIfAllItsUsersAreReplaced(t *testing.T) {
	inWorld(t, threeNodes, func(w *world) {
		w.apply(w.proposal(reserving("r", 3)))
		w.apply(w.proposal(replacing(within("r", sized("one", 1)))))
		w.apply(w.proposal(replacing(within("r", sized("two", 1, "a", "c")))))
		w.lose("a")
		assert.Equal(w, []string{"c", "c", "c"}, []string{w.read(api.KindReservation, "r").Placement["r"], w.nodeOf("one"), w.nodeOf("two")})
		assert.Equal(w, map[string]float64{"a": 0, "b": 0, "c": 3}, w.subscribed())
	})
}

func TestADomainThatIsCutOffReplacesNothing(t *testing.T) {
	inWorld(t, threeNodes, func(w *world) {
		w.apply(w.proposal(replacing(sized("w", 1))))
		w.lose("a", "b")
		time.Sleep(time.Minute)
		assert.Contains(w, w.d.Status(w.Context()).Problem, "fell silent together (a, b)")

		w.set("b", fakeNode{})
		assert.Equal(w, "a", w.nodeOf("w"), "the others get the time to follow")
		time.Sleep(DefaultDownAfter)
		assert.Equal(w, "b", w.nodeOf("w"))
	})
}

func TestANodeThatGoesDownInARolloutTurnsItBack(t *testing.T) {
	inWorld(t, threeNodes, func(w *world) {
		w.apply(w.proposal(sized("w", 1, "a")))
		end := w.begin(w.plan(rand.Text(), w.proposal(running(neverSettles, "w", 1, "b"))))
		time.Sleep(time.Second)
		w.lose("b")
		assert.Equal(w, "c on b (not connected) to stop", w.d.Status(w.Context()).Waveforms[0].Rollout, "it may run there")
		assert.Contains(w, end().Failure.Message, "set fenced = true")
		w.fence("b")
		time.Sleep(time.Second)
		assert.Equal(w, api.StatusRunning, w.read(api.KindWaveform, "w").Status)
	})
}

func TestAReplacementRepeatsNoJobAndIgnoresAMisplacedSurvivor(t *testing.T) {
	inWorld(t, threeNodes, func(w *world) {
		label := func(labels map[string]string) {
			w.apply(w.proposal(api.Spec{Node: &api.NodeSpec{Name: "c", Labels: labels}}))
		}
		label(map[string]string{"k": "1"})
		spec := replacing(sized("w", 5))
		spec.Waveform.Components["job"] = api.Component{Command: []string{"run"}, Restart: new(api.RestartNever), Needs: api.Needs{NodeLabels: map[string]string{"k": "1"}}}
		spec.Waveform.Connections = map[string]api.Connection{"x": {From: "job.out", To: "c.in"}}
		w.apply(w.proposal(spec))
		job := w.assignments("c").Instances[0].ID
		label(nil)
		w.lose("a")
		assert.Equal(w, "b", w.nodeOf("w"))
		assert.Equal(w, job, w.assignments("c").Instances[0].ID)
	})
}

func TestADrainedReservationGoesWhereItsUsersCan(t *testing.T) {
	inWorld(t, threeNodes, func(w *world) {
		user := within("r", sized("w", 1, "a", "c"))
		w.applyAll(reserving("r", 3), user, api.Spec{Node: &api.NodeSpec{Name: "a", Drain: new(true)}}, reserving("r", 3), user)
		assert.Equal(w, map[string]float64{"a": 0, "b": 0, "c": 3}, w.subscribed())
	})
}

func TestAReportThatWasOvertakenIsRefused(t *testing.T) {
	inWorld(t, oneNode, func(w *world) {
		w.set("a", fakeNode{silent: true})
		stale := nodeapi.Report{Made: nodeapi.Moment{Boot: "b", Uptime: 1}, Instances: []nodeapi.InstanceReport{{ID: "long gone", Waveform: "w"}}}
		require.NoError(w, w.report("a", nodeapi.Report{Made: nodeapi.Moment{Boot: "b", Uptime: 2}}))
		require.Error(w, w.report("a", stale))
		assert.Empty(w, w.d.Status(w.Context()).Nodes[0].Unmanaged)
		stale.Made.Boot = "the next"
		require.NoError(w, w.report("a", stale))
	})
}

func TestALargeFleetReportsLessOftenButInTime(t *testing.T) {
	for nodes, want := range map[int]struct{ news, quiet, quietOnLine int }{1: {1, 4, 10}, 499: {1, 4, 10}, 500: {2, 4, 10}, 1000: {4, 4, 13}, 10_000: {6, 6, 60}} {
		onLine := nodeapi.Receipt{ReportEvery: want.news, QuietEvery: want.quietOnLine, HeartbeatEvery: DefaultDownAfter / 3}
		assert.Equal(t, onLine, liveness.ReceiptFor(nodes, DefaultDownAfter, true), "%d nodes", nodes)
		assert.Equal(t, nodeapi.Receipt{ReportEvery: want.news, QuietEvery: want.quiet}, liveness.ReceiptFor(nodes, DefaultDownAfter, false), "%d nodes", nodes)
	}
}
