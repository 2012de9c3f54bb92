package domain

import (
	"crypto/rand"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/internal/api"
)

// warnings plans specs one after another in a run, and returns what they warn of.
func (w *world) warnings(run string, specs ...api.Spec) (all []api.Warning) {
	w.Helper()
	for _, spec := range specs {
		preview, err := w.preview(run, w.proposal(spec))
		require.NoError(w, err)
		all = append(all, preview.Warnings...)
	}
	return all
}

func aNode(name string) api.Spec { return api.Spec{Node: &api.NodeSpec{Name: name}} }

func TestOnlyWhatIsInTheStateIsToldHowToDestroy(t *testing.T) {
	inWorld(t, oneNode, func(w *world) {
		assert.NotContains(w, w.refusalOf(sized("w", 100)), api.DestroyAdvice)
		w.applyAll(sized("w", 1))
		assert.Contains(w, w.refusalOf(sized("w", 100)), api.DestroyAdvice)
		_, err := w.d.Preview(w.Context(), api.PreviewRequest{Proposal: w.proposal(sized("w", 100)), Run: "apply", Applying: new(true)})
		require.Error(w, err)
		assert.NotContains(w, err.Error(), api.DestroyAdvice)
	})
}

func TestAdviceOnFreeingSpaceIsGivenOnlyWhereThatWouldHelp(t *testing.T) {
	const advice = "If this plan also frees the space"
	inWorld(t, twoNodes, func(w *world) {
		w.applyAll(sized("old", 5, "a"))
		assert.Contains(w, w.refusalOf(sized("w", 5, "a")), advice)
		assert.NotContains(w, w.refusalOf(sized("w", 100, "a")), advice, "no node is that large")
		assert.NotContains(w, w.refusalOf(reserving("r", 100)), "create it small")

		w.plan("kept", w.proposal(sized("old", 5, "a")))
		_, err := w.preview("kept", w.proposal(sized("w", 5, "a")))
		require.Error(w, err)
		assert.NotContains(w, err.Error(), advice, "the plan keeps the holder")

		w.plan("siblings", w.proposal(sized("first", 5, "b")))
		w.plan("siblings", w.proposal(sized("elsewhere", 1, "a")))
		_, err = w.preview("siblings", w.proposal(sized("second", 5, "b")))
		require.ErrorContains(w, err, "That counts what this plan has placed already: waveform first on b.")
		assert.NotContains(w, err.Error(), advice, "the holder is new")
	})
}

func TestAnApplyOfItsOwnPlanHearsNothingOfEarlierOnes(t *testing.T) {
	inWorld(t, twoNodes, func(w *world) {
		p := w.proposal(sized("w", 5))
		ask := func(invocation string, applying bool) api.Preview {
			preview, err := w.d.Preview(w.Context(), api.PreviewRequest{Proposal: p, Run: rand.Text(), Invocation: invocation, Applying: &applying})
			require.NoError(w, err)
			return preview
		}
		require.Equal(w, "a", ask("abandoned", false).Placement["c"])
		w.applyAll(sized("rival", 5, "a"))
		require.Equal(w, "b", ask("auto-approve", false).Placement["c"])
		assert.Empty(w, ask("auto-approve", true).Warnings)
		assert.Len(w, ask("saved", true).Warnings, 1)
	})
}

func TestADrainWarnsOnlyOfWhatOtherConfigurationsHold(t *testing.T) {
	inWorld(t, twoNodes, func(w *world) {
		own, drained := sized("own", 1), api.Spec{Node: &api.NodeSpec{Name: "a", Drain: new(true)}}
		w.plan("first", w.proposal(aNode("a")))
		require.Nil(w, w.begin(w.plan("first", w.proposal(own)))().Failure)
		require.Equal(w, "a", w.nodeOf("own"))
		assert.Empty(w, w.warnings("second", drained, own))

		w.applyAll(sized("foreign", 1, "a"))
		warnings := w.warnings("third", drained)
		require.Len(w, warnings, 1)
		assert.Equal(w, "Node a is not empty yet", warnings[0].Summary)
		assert.Contains(w, warnings[0].Message, "waveform foreign: c")
		assert.NotContains(w, warnings[0].Message, "waveform own")
	})
}

func TestRetiringWarnsOnlyOfTheUsersThatThePlanLeaves(t *testing.T) {
	inWorld(t, twoNodes, func(w *world) {
		w.applyAll(sized("moves", 1, "a"), sized("stays", 1, "a"))
		destroy := w.plan("run", w.destruction(api.KindNode, "a"))
		w.plan("run", w.proposal(sized("moves", 1, "b")))
		warnings := w.begin(destroy)().Warnings
		require.Len(w, warnings, 1)
		assert.Contains(w, warnings[0].Message, "is still used by waveform stays. Nothing")
	})
}

func TestANameThatThePlanFreesIsNotInUse(t *testing.T) {
	inWorld(t, oneNode, func(w *world) {
		create := w.apply(w.proposal(sized("w", 1))).Proposal
		preview, err := w.preview("alone", create)
		require.NoError(w, err)
		assert.Len(w, preview.Warnings, 1)

		w.plan("both", w.destruction(api.KindWaveform, "w"))
		preview, err = w.preview("both", create)
		require.NoError(w, err)
		assert.Empty(w, preview.Warnings)
	})
}

func TestAShrunkNodeIsToldJustWhatItLacks(t *testing.T) {
	inWorld(t, oneNode, func(w *world) {
		w.applyAll(sized("w", 5))
		warnings := w.warnings("run", api.Spec{Node: &api.NodeSpec{Name: "a", CPUCores: new(2.0)}})
		require.Len(w, warnings, 1)
		assert.Contains(w, warnings[0].Message, "a would have 1.8 cores, and is charged 5.0 cores, held by w/c (5.0 cores).")
		assert.NotContains(w, warnings[0].Message, "MB")
	})
}

func TestANameThatNoNodeHasDrawsAWarning(t *testing.T) {
	const hint = `No node is named "rde-1". Did you mean "red-1"?`
	inWorld(t, map[string]float64{"red-1": 4, "green-1": 4}, func(w *world) {
		misspelt, reservation := sized("w", 1, "green-1", "rde-1"), reserving("r", 1)
		reservation.Reservation.Nodes = misspelt.Waveform.Nodes
		warnings := w.warnings("run", misspelt, reservation)
		verdict, err := w.d.WhatIf(w.Context(), api.Question{Waveforms: []api.WaveformSpec{*misspelt.Waveform}})
		require.NoError(w, err)
		warnings = append(warnings, verdict.Warnings...)
		require.Len(w, warnings, 3)
		for _, warning := range warnings {
			assert.Equal(w, hint, warning.Message)
		}
		assert.Contains(w, w.refusalOf(sized("w", 1, "rde-1")), hint)
		_, err = w.d.WhatIf(w.Context(), api.Question{Without: []string{"rde-1"}})
		assert.ErrorContains(w, err, `no node "rde-1" to take out. Did you mean "red-1"?`)

		w.tasks.Go(func() {
			time.Sleep(time.Second)
			w.plan("creates", w.proposal(aNode("rde-1")))
		})
		for _, warning := range w.warnings("creates", misspelt) {
			assert.NotContains(w, warning.Message, "No node is named")
		}
	})
}
