package domain

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/agent/internal/domain/schedule"
	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/internal/api"
)

// The maximum of each is 9 cores.
var twoNodes = map[string]float64{"a": 10, "b": 10}

func TestTheSecondPlanPassesInEveryOrder(t *testing.T) {
	random, refusals := rand.New(rand.NewPCG(1, 2)), 0
	for range 20 {
		inWorld(t, twoNodes, func(w *world) {
			specs := []api.Spec{sized("p", 5), sized("q", 5), sized("r", 4), reserving("s", 4)}
			plan := func(run string) (changes []api.Change, failed bool) {
				for _, i := range random.Perm(len(specs)) {
					preview, err := w.preview(run, w.proposal(specs[i]))
					require.True(w, err == nil || api.HasCode(err, api.CodePlanAgain), err)
					failed = failed || err != nil
					changes = append(changes, api.Change{Proposal: w.proposal(specs[i]), Placement: preview.Placement, Revisions: preview.Revisions, Timeout: time.Minute})
				}
				return changes, failed
			}
			if _, failed := plan("first"); failed {
				refusals++
			}
			changes, failed := plan("second")
			require.False(w, failed)
			for _, change := range changes {
				require.Nil(w, w.begin(change)().Failure)
			}
			assert.Equal(w, map[string]float64{"a": 9, "b": 9}, w.subscribed())
		})
	}
	assert.Positive(t, refusals)
}

func TestANewReservationMovesForItsUser(t *testing.T) {
	inWorld(t, twoNodes, func(w *world) {
		reservation, user := w.proposal(reserving("r", 2)), w.proposal(within("r", sized("w", 1, "b")))
		assert.Equal(w, "a", w.plan("first", reservation).Placement["r"])
		_, err := w.preview("first", user)
		require.True(w, api.HasCode(err, api.CodePlanAgain), err)
		assert.Equal(w, "b", w.plan("second", reservation).Placement["r"])
		assert.Equal(w, "b", w.plan("second", user).Placement["c"])
	})
}

func TestWhatRunsDoesNotMoveForWhatIsOnlyPlanned(t *testing.T) {
	inWorld(t, twoNodes, func(w *world) {
		w.apply(w.proposal(sized("growing", 1, "a")))
		w.apply(w.proposal(sized("ballast", 2, "b")))
		newcomer, growth := w.proposal(sized("new", 5)), w.proposal(sized("growing", 6))
		assert.Equal(w, "a", w.plan("first", newcomer).Placement["c"])
		_, err := w.preview("first", growth)
		require.True(w, api.HasCode(err, api.CodePlanAgain), err)
		assert.Equal(w, "b", w.plan("second", newcomer).Placement["c"])
		assert.Equal(w, "a", w.plan("second", growth).Placement["c"])
	})
}

func TestPlanAgainIsNotSaidForWhatNoOrderCanApply(t *testing.T) {
	inWorld(t, twoNodes, func(w *world) {
		// On a the reservation would fit only after its user, which comes after it.
		w.apply(w.proposal(sized("w", 6)))
		assert.Equal(w, "b", w.plan("run", w.proposal(reserving("r", 6))).Placement["r"])
		assert.Equal(w, "b", w.plan("run", w.proposal(within("r", sized("w", 6)))).Placement["c"])
	})
}

func TestAnAbandonedPlanDoesNotOutliveALaterOne(t *testing.T) {
	inWorld(t, twoNodes, func(w *world) {
		w.apply(w.proposal(sized("w", 1)))
		unchanged := w.proposal(sized("w", 1))
		w.plan("abandoned", w.proposal(api.Spec{Node: &api.NodeSpec{Name: "a", DeployerRequires: map[string]string{"color": "RED"}}}))
		assert.Equal(w, "b", w.plan("abandoned", unchanged).Placement["c"])
		time.Sleep(time.Second)
		assert.Equal(w, "a", w.plan("later", unchanged).Placement["c"])

		preview, err := w.d.Preview(w.Context(), api.PreviewRequest{Proposal: unchanged, Run: "apply", Applying: new(true)})
		require.NoError(w, err)
		assert.Equal(w, "a", preview.Placement["c"])
		assert.Contains(w, preview.Warnings[0].Message, "If this is the apply of an older one")
	})
}

func TestNewWorkIsKeptOffANodeThatThePlanDestroysLater(t *testing.T) {
	inWorld(t, twoNodes, func(w *world) {
		waveform, destroy := w.proposal(sized("w", 1)), w.destruction(api.KindNode, "a")
		assert.Equal(w, "a", w.plan("first", waveform).Placement["c"])
		_, err := w.preview("first", destroy)
		require.True(w, api.HasCode(err, api.CodePlanAgain), err)
		assert.Equal(w, "b", w.plan("second", waveform).Placement["c"])
		w.plan("second", destroy)
	})
}

func TestARefusalWaitsForASiblingsDestroy(t *testing.T) {
	inWorld(t, map[string]float64{"a": 10}, func(w *world) {
		w.apply(w.proposal(sized("old", 9)))
		w.tasks.Go(func() {
			time.Sleep(time.Second)
			w.plan("run", w.destruction(api.KindWaveform, "old"))
		})
		create := w.plan("run", w.proposal(sized("new", 9)))

		// At apply too the create may come first, and then it is worth repeating.
		assert.True(w, w.refused(create).Retryable)
		w.apply(w.destruction(api.KindWaveform, "old"))
		assert.Nil(w, w.begin(create)().Failure)
	})
}

func TestLoadChangesAPlanButNotAnApply(t *testing.T) {
	inWorld(t, twoNodes, func(w *world) {
		p := w.proposal(sized("w", 5))
		change := w.plan("plan", p)
		w.set("a", fakeNode{load: nodeapi.Load{OtherCores: 6}})

		preview, err := w.d.Preview(w.Context(), api.PreviewRequest{Proposal: p, Run: "apply", Applying: new(true)})
		require.NoError(w, err)
		assert.Equal(w, api.Placement{"c": "a"}, preview.Placement)
		refusal := w.refused(change)
		assert.True(w, refusal.Retryable)
		assert.Contains(w, refusal.Message, "c needs 5.0 cores; a has 3.0 free of 9.0")

		preview, err = w.d.Preview(w.Context(), api.PreviewRequest{Proposal: p, Run: "either"})
		require.NoError(w, err)
		assert.Equal(w, api.Placement{"c": "b"}, preview.Placement)
		require.Len(w, preview.Warnings, 1)
		assert.Contains(w, preview.Warnings[0].Message, "An earlier plan put waveform w on a, and now the answer is b")

		w.set("a", fakeNode{})
		assert.Nil(w, w.begin(change)().Failure)
	})
}

func TestBusyMovesNothingAndLetsAShrinkPass(t *testing.T) {
	inWorld(t, twoNodes, func(w *world) {
		w.apply(w.proposal(sized("w", 5)))
		w.set("a", fakeNode{load: nodeapi.Load{Gauges: map[string]float64{api.CPUIdle: 0}}, cores: new(9.5)})
		assert.Equal(w, map[string]float64{"a": 9.5, "b": 0}, w.subscribed())
		assert.Equal(w, "a", w.apply(w.proposal(running("another", "w", 5))).Placement["c"])
		assert.Equal(w, "a", w.apply(w.proposal(sized("w", 4))).Placement["c"])
		_, err := w.preview("run", w.proposal(sized("more", 0, "a")))
		assert.ErrorContains(w, err, "a is BUSY, as its cpu_idle is 0.0 %")
	})
}

func TestTheAttributeAtFault(t *testing.T) {
	inWorld(t, map[string]float64{"a": 10}, func(w *world) {
		needing := func(needs api.Needs) api.Spec {
			spec := sized("w", 1)
			spec.Waveform.Components["c"] = api.Component{Command: []string{"run"}, Needs: needs}
			if needs.Collocation != nil {
				spec.Waveform.Collocations = map[string]api.Collocation{"g": {CPUCores: new(20.0)}}
			}
			return spec
		}
		for path, spec := range map[string]api.Spec{
			"components.c.cpu_cores":       sized("w", 20),
			"components.c.memory_mb":       needing(api.Needs{MemoryMB: new(int64(1001))}),
			"components.c.os":              needing(api.Needs{OS: new("linux")}),
			"components.c.processors":      needing(api.Needs{Processors: []string{"x86"}}),
			"components.c.device_requires": needing(api.Needs{DeviceRequires: map[string]string{"color": "RED"}}),
			"components.c.affinity":        needing(api.Needs{Setup: api.Setup{Affinity: &api.Affinity{Class: api.AffinityNIC, Value: "eth9"}}}),
			"components.c.rtprio":          needing(api.Needs{Setup: api.Setup{RTPrio: new(int64(1))}}),
			"components.c.memlock":         needing(api.Needs{Setup: api.Setup{Memlock: new(int64(api.Unlimited))}}),
			"components.c.valgrind":        needing(api.Needs{Setup: api.Setup{Valgrind: new(true)}}),
			"components.c.requires_mounts": needing(api.Needs{RequiresMounts: []string{"/mnt/data"}}),
			"collocations.g.cpu_cores":     needing(api.Needs{Collocation: new("g")}),
			"collocations.g.reservation":   within("missing", sized("w", 1)),
			"nodes":                        sized("w", 1, "typo"),
			"cpu_cores":                    reserving("r", 20),
		} {
			_, err := w.preview("run", w.proposal(spec))
			var refusal *api.Error
			require.ErrorAs(w, err, &refusal, path)
			assert.Equal(w, path, refusal.Path.String())
		}
	})
}

func TestMemosAreBoundedAndExpire(t *testing.T) {
	inWorld(t, nil, func(w *world) {
		for run := range state.MemosPerName + 10 {
			w.plan(fmt.Sprint("run", run), w.proposal(api.Spec{Node: &api.NodeSpec{Name: "n"}}))
		}
		w.d.lock()
		assert.Len(w, w.d.core.State.Memos.Rows, state.MemosPerName)
		for _, m := range w.d.core.State.Memos.Rows {
			m.Written = m.Written.Add(-state.MemoLife)
		}
		w.d.unlock()
		time.Sleep(cleanUpTick + time.Second)
		w.d.lock()
		defer w.d.unlock()
		assert.Empty(w, w.d.core.State.Memos.Rows)
	})
}

// A change of this value would restart every component at its next apply.
func TestTheRevisionOfAComponentIsFixed(t *testing.T) {
	spec := sized("w", 1).Waveform
	spec.Connections, spec.SourceHashes = map[string]api.Connection{"loop": {From: "c.out", To: "c.in"}}, map[string]string{"c": "files"}
	v := &state.Version{Spec: *spec, Layout: state.Layout{Placement: api.Placement{"c": "a"}}, Listeners: map[string]state.Listener{"loop": {Node: "a", Host: "127.0.0.1"}}}
	assert.Equal(t, "a2db061c2c7c784a", schedule.NewHasher(v.Variables(), "key").FullHash("c"))
}

func TestIdleReplicasThatComeOneByOneAreStillSpread(t *testing.T) {
	inWorld(t, map[string]float64{"a": 4, "b": 4, "c": 4}, func(w *world) {
		for _, name := range []string{"a", "b", "c"} {
			w.set(name, fakeNode{cores: new(0.0)})
		}
		for count := range int64(6) {
			c := api.Component{Command: []string{"run"}, Needs: api.Needs{Replicas: new(count + 1)}}
			w.applyAll(api.Spec{Waveform: &api.WaveformSpec{Name: "w", Strategy: new(api.StrategySpread), Components: map[string]api.Component{"c": c}}})
			time.Sleep(2 * time.Second)
		}
		for _, name := range []string{"a", "b", "c"} {
			assert.Len(w, w.assignments(name).Instances, 2)
		}
	})
}

func TestAnExclusionHoldsUntilTheRolloutThatLiftsItIsThrough(t *testing.T) {
	inWorld(t, map[string]float64{"a": 4}, func(w *world) {
		w.applyAll(aJob("x", 1, api.Job{}, func(c *api.Component) { c.NotWith = []string{"y/c"} }))
		end := w.begin(w.plan("lift", w.proposal(running(neverSettles, "x", 1))))
		assert.True(w, w.refused(w.plan("other", w.proposal(sized("y", 1)))).Retryable)
		assert.NotNil(w, end().Failure)
	})
}
