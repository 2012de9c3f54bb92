package domain

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/agent/internal/domain/core"
	"terraform-provider-rh/agent/internal/filestore"
	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/bundle"
	"terraform-provider-rh/internal/token"
)

func TestARepeatedCreateIsTheSameCreate(t *testing.T) {
	inWorld(t, twoNodes, func(w *world) {
		change := w.plan("run", w.proposal(sized("w", 1)))
		first, err := w.d.Submit(w.Context(), "key", change)
		require.NoError(w, err)
		time.Sleep(time.Second)
		second, err := w.d.Submit(w.Context(), "key", change)
		require.NoError(w, err)
		assert.Equal(w, api.Operation{Ref: first.Ref, Done: true, Status: api.StatusRunning}, second)
		assert.Equal(w, api.CodeExists, w.refused(change).Code)
	})
}

func TestAChangeIsAppliedAsPlannedOrNotAtAll(t *testing.T) {
	inWorld(t, twoNodes, func(w *world) {
		change := w.plan("run", w.proposal(sized("w", 1)))
		for _, at := range []api.Placement{nil, {"c": "nowhere"}, {"c": "a", "d": "a"}, {"d": "a"}} {
			wrong := change
			wrong.Placement = at
			assert.False(w, w.refused(wrong).Retryable, at)
		}
		w.apply(w.proposal(api.Spec{Node: &api.NodeSpec{Name: "a", Env: map[string]string{"NEW": "1"}}}))
		assert.Equal(w, api.CodePlanAgain, w.refused(change).Code)
		assert.Empty(w, w.d.Status(w.Context()).Waveforms)
	})
}

func TestOldCapacityIsHeldUntilTheNewVersionSettles(t *testing.T) {
	inWorld(t, twoNodes, func(w *world) {
		w.apply(w.proposal(sized("w", 6, "a")))
		end := w.begin(w.plan("move", w.proposal(running(neverSettles, "w", 7, "b"))))
		time.Sleep(time.Second)
		assert.Equal(w, map[string]float64{"a": 6, "b": 7}, w.subscribed())
		assert.True(w, w.refused(w.plan("other", w.proposal(sized("other", 6, "a")))).Retryable)

		assert.Contains(w, end().Failure.Message, "The timeout passed while waiting for c on b to start")
		assert.Equal(w, map[string]float64{"a": 6, "b": 0}, w.subscribed())
	})
}

func TestAMoveConfirmsTheStopBeforeTheStart(t *testing.T) {
	inWorld(t, twoNodes, func(w *world) {
		w.apply(w.proposal(sized("w", 1, "a")))
		change := w.plan("move", w.proposal(sized("w", 1, "b")))
		w.set("a", fakeNode{silent: true})
		end := w.begin(change)
		time.Sleep(change.Timeout / 2)
		assert.Equal(w, model.GoalFetch, w.assignments("b").Instances[0].Goal)
		assert.Equal(w, "c on a (not connected) to stop", w.d.Status(w.Context()).Waveforms[0].Rollout)
		w.set("a", fakeNode{})
		assert.Nil(w, end().Failure)
	})
}

func TestNothingStopsForANodeThatDoesNotFetch(t *testing.T) {
	inWorld(t, twoNodes, func(w *world) {
		w.apply(w.proposal(sized("w", 1, "a")))
		before := w.assignments("a").Instances
		change := w.plan("move", w.proposal(sized("w", 1, "b")))
		w.set("b", fakeNode{silent: true})
		assert.Contains(w, w.begin(change)().Failure.Message, "c on b is out of reach, as its node is down")
		assert.Equal(w, before, w.assignments("a").Instances)
		assert.Len(w, w.assignments("b").Tombstones, 1, "kept until the node acknowledges it")

		_, err := w.preview("again", change.Proposal)
		assert.ErrorContains(w, err, "b is down")
	})
}

func TestAFailedStartGoesBackToStopped(t *testing.T) {
	inWorld(t, twoNodes, func(w *world) {
		stopped := running(crashes, "w", 1)
		stopped.Waveform.Started = new(false)
		w.apply(w.proposal(stopped))
		assert.Contains(w, w.begin(w.plan("start", w.proposal(running(crashes, "w", 1))))().Failure.Message, "c on a crashed")
		summary := w.d.Status(w.Context()).Waveforms[0]
		assert.Equal(w, api.StatusStopped, summary.Status)
		require.Len(w, summary.Components, 1)
		assert.Equal(w, api.StateStaged, summary.Components[0].State)
	})
}

func TestWhatIsDestroyedInUseRetires(t *testing.T) {
	inWorld(t, map[string]float64{"a": 10}, func(w *world) {
		w.apply(w.proposal(reserving("r", 3)))
		w.apply(w.proposal(within("r", sized("w", 1))))
		for _, p := range []api.Proposal{w.destruction(api.KindReservation, "r"), w.destruction(api.KindNode, "a")} {
			assert.Contains(w, w.begin(api.Change{Proposal: p})().Warnings[0].Message, "waveform w. Nothing was stopped")
			_, err := w.d.Read(w.Context(), p.Kind, p.Name)
			assert.True(w, api.HasCode(err, api.CodeNotFound))
		}
		assert.Equal(w, map[string]float64{"a": 3}, w.subscribed())
		_, err := w.preview("run", w.proposal(within("r", sized("newcomer", 1))))
		assert.ErrorContains(w, err, "is destroyed and takes no new users")
		_, err = w.preview("run", w.proposal(sized("newcomer", 1)))
		assert.ErrorContains(w, err, "a takes no new work")
		w.apply(w.proposal(within("r", sized("w", 2))))

		w.apply(w.destruction(api.KindWaveform, "w"))
		status := w.d.Status(w.Context())
		assert.Empty(w, status.Reservations)
		assert.False(w, status.Nodes[0].Retired)
	})
}

func TestPortsAreKeptAndCanRunOut(t *testing.T) {
	inWorld(t, map[string]float64{"a": 10}, func(w *world) {
		connected := func(command, name string, connections ...string) api.Proposal {
			spec := running(command, name, 1)
			spec.Waveform.Connections = map[string]api.Connection{}
			for _, c := range connections {
				spec.Waveform.Connections[c] = api.Connection{From: "c.out_" + c, To: "c." + c}
			}
			return w.proposal(spec)
		}
		w.apply(connected("one", "w", "y"))
		w.apply(connected("two", "w", "x", "y"))
		assert.Subset(w, w.assignments("a").Instances[0].Env, map[string]string{"RH_PORT_Y": "127.0.0.1:100", "RH_PORT_X": "127.0.0.1:101"})
		_, err := w.preview("run", connected("one", "other", "z"))
		assert.ErrorContains(w, err, "connection z needs a port; a has none free in its --port-range 100-101")
	})
}

func TestANameIsFreedOnlyOnceItsAgentIsSilent(t *testing.T) {
	inWorld(t, map[string]float64{"a": 10}, func(w *world) {
		rebuilt := w.joinRequest("a", 10)
		_, err := w.d.Join(w.Context(), rebuilt)
		require.ErrorContains(w, err, "another agent has joined as a")
		require.ErrorContains(w, w.d.Forget(w.Context(), "a", false), "stop its agent first")
		w.set("a", fakeNode{silent: true})
		time.Sleep(DefaultDownAfter)
		require.NoError(w, w.d.Forget(w.Context(), "a", false))
		for range 2 {
			_, err = w.d.Join(w.Context(), rebuilt)
			require.NoError(w, err)
		}
	})
}

func TestOnlyUnusedFilesArePruned(t *testing.T) {
	inWorld(t, twoNodes, func(w *world) {
		upload := func(content string) bundle.Manifest {
			m := bundle.Manifest{Files: []bundle.File{{Name: "f", Hash: token.Fingerprint([]byte(content)), Size: int64(len(content))}}}
			_, err := w.d.AddBundle(m)
			require.NoError(w, err)
			return m
		}
		used, unused := upload("used"), upload("unused")
		spec := sized("w", 1)
		spec.Waveform.SourceHashes = map[string]string{"c": used.Hash()}
		assert.Contains(w, w.refused(w.plan("run", w.proposal(spec))).Message, "has not been uploaded")
		for content, m := range map[string]bundle.Manifest{"used": used, "unused": unused} {
			require.NoError(w, w.d.AddFiles("", filestore.One(m.Files[0].Hash, strings.NewReader(content))))
			require.NoError(w, os.Chtimes(w.d.config.Files.Path(m.Files[0].Hash), time.Time{}, time.Now().Add(-2*unusedFileLife)))
		}
		w.apply(w.proposal(spec))
		time.Sleep(2 * core.UploadPatience)
		require.NoError(w, w.d.cleanUp())
		assert.Empty(w, w.d.config.Files.Missing(used))
		assert.Len(w, w.d.config.Files.Missing(unused), 1)
	})
}

func TestNodesHearAtOnceOfAnotherHolder(t *testing.T) {
	inWorld(t, oneNode, func(w *world) {
		cursor, request := w.assignments("a").Cursor, w.joinRequest("h", 1)
		request.Facts.HoldsDomain = true
		_, err := w.d.Join(w.Context(), request)
		require.NoError(w, err)
		work := w.assignments("a")
		assert.NotEqual(w, cursor, work.Cursor)
		assert.Equal(w, []string{"h:7421"}, work.Holders)
	})
}
