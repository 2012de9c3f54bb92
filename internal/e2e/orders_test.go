package e2e

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"terraform-provider-rh/internal/api"
)

// terraformParallelism is how many resources Terraform works on at once by default.
const terraformParallelism = 10

// inAnyOrder calls visit for the numbers below count, as Terraform visits independent resources.
func inAnyOrder(t *testing.T, count int, visit func(i int) error) {
	t.Helper()
	var visits errgroup.Group
	visits.SetLimit(terraformParallelism)
	for _, i := range rand.Perm(count) {
		visits.Go(func() error { return visit(i) })
	}
	require.NoError(t, visits.Wait())
}

// stagedWaveforms fit on 30 cores in any order. They hold their cores and start no process.
func stagedWaveforms(count int) []api.Proposal {
	var proposals []api.Proposal
	for i := range count {
		spec := &api.WaveformSpec{Name: fmt.Sprint("w", i), Started: new(false), Components: map[string]api.Component{
			"x": {Command: []string{"true"}, Needs: api.Needs{CPUCores: new(0.25 * float64(1+i%5))}},
			"y": {Command: []string{"true"}, Needs: api.Needs{CPUCores: new(0.5)}},
		}}
		proposals = append(proposals, api.Proposal{Kind: api.KindWaveform, Name: spec.Name, Spec: api.Spec{Waveform: spec}})
	}
	return proposals
}

// This test makes the provider's calls itself, as a round through Terraform costs seconds.
// Each round plans in one order and applies in another, and every second one restarts
// the domain in between.
func TestAnApplyInAnyOrderGetsThePlansPlacement(t *testing.T) {
	const rounds, waveforms = 20, 20
	bothWays(t, []string{"a", "b", "c"}, func(t *testing.T, f *fleet, w *workspace) {
		var inPlan, inApply *bool
		if w.provider == keepsToPlan {
			inPlan, inApply = new(false), new(true)
		}
		w.write(node("a", 12), node("b", 10), node("c", 8)).apply()
		ctx, proposals, outcomes := t.Context(), stagedWaveforms(waveforms), map[string]bool{}

		for round := range rounds {
			operator := f.operator()
			planned := make([]api.Placement, waveforms)
			inAnyOrder(t, waveforms, func(i int) error {
				preview, err := operator.Preview(ctx, api.PreviewRequest{Proposal: proposals[i], Run: fmt.Sprint("plan-", round), Applying: inPlan})
				planned[i] = preview.Placement
				return err
			})
			outcomes[fmt.Sprint(planned)] = true
			if round%2 == 1 {
				f.founder.crashAndRestart()
			}

			operator = f.operator()
			inAnyOrder(t, waveforms, func(i int) error {
				preview, err := operator.Preview(ctx, api.PreviewRequest{Proposal: proposals[i], Run: fmt.Sprint("apply-", round), Applying: inApply})
				if err != nil {
					return err
				}
				_, err = operator.Apply(ctx, api.Change{Proposal: proposals[i], Placement: preview.Placement, Revisions: preview.Revisions, Timeout: time.Minute})
				return err
			})

			inAnyOrder(t, waveforms, func(i int) error {
				stored, err := operator.Read(ctx, api.KindWaveform, proposals[i].Name)
				if err != nil {
					return err
				}
				assert.Len(t, planned[i], 2)
				assert.Equal(t, planned[i], stored.Placement, "%s in round %d", proposals[i].Name, round)
				destroy := api.Proposal{Kind: api.KindWaveform, Name: proposals[i].Name, Prior: stored.Ref}
				_, err = operator.Apply(ctx, api.Change{Proposal: destroy, Timeout: time.Minute})
				return err
			})
			require.Equal(t, map[string]float64{"a": 0, "b": 0, "c": 0}, f.subscribed())
		}
		assert.Greater(t, len(outcomes), 1, "the order of a plan decides its placement")
	})
}
