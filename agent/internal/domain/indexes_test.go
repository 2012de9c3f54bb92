package domain

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"terraform-provider-rh/agent/internal/domain/schedule"
	"terraform-provider-rh/agent/internal/gpp"
	"terraform-provider-rh/internal/api"
)

func (w *world) charges(run string) map[string][]gpp.Amount {
	charges := map[string][]gpp.Amount{}
	for _, s := range w.d.core.State.AllNodes() {
		planned := w.d.core.Scheduler.ViewOfRun(run)
		charges[s.Name] = []gpp.Amount{w.d.core.Scheduler.CurrentView().Charged(s).Total(), w.d.core.Scheduler.ProjectedView().Charged(s).Total(), planned.Charged(planned.NodeInfo(s.Name)).Total()}
	}
	for _, v := range []*schedule.View{w.d.core.Scheduler.ProjectedView(), w.d.core.Scheduler.ViewOfRun(run)} {
		problem, _ := v.Problem(schedule.Subject{Proposal: api.Proposal{Kind: api.KindWaveform, Name: "probe", Spec: sized("probe", 1)}})
		for _, node := range problem.Nodes {
			charges[node.Name] = append(charges[node.Name], node.Others.Total())
		}
	}
	return charges
}

// What is kept up to date step by step must be what a restart would work out afresh.
func TestTheIndexesMatchTheRecords(t *testing.T) {
	inWorld(t, threeNodes, func(w *world) {
		random, planned := rand.New(rand.NewPCG(1, 1)), 0
		for step := range 60 {
			for range 8 {
				name := fmt.Sprint("w", random.IntN(5))
				spec := sized(name, float64(random.IntN(20))/10)
				p := w.proposal([]api.Spec{
					spec, spec, within("r", sized(name, 0.5)), reserving("r", float64(1+random.IntN(2))), running(crashes, name, 1),
					{Node: &api.NodeSpec{Name: "b", Drain: new(random.IntN(2) == 0), ReservedCapacityPerComponent: new(0.2)}},
				}[random.IntN(6)])
				if p.Prior.ID != "" && p.Node == nil && random.IntN(4) == 0 {
					p.Spec = api.Spec{}
				}
				if random.IntN(2) == 0 {
					if _, err := w.preview(fmt.Sprint("plan", step), p); err == nil {
						planned++
					}
				} else if preview, err := w.preview(fmt.Sprint("apply", random.Int()), p); err == nil {
					_, _ = w.d.Submit(w.Context(), fmt.Sprint(random.Int()), api.Change{Proposal: p, Placement: preview.Placement, Revisions: preview.Revisions, Timeout: api.MaxDuration})
				}
			}
			w.d.lock()
			require.NoError(w, w.d.commit())
			kept := w.charges(fmt.Sprint("plan", step))
			for w.d.writing != nil || w.d.core.Dirty() {
				require.NoError(w, w.d.commit())
				kept = w.charges(fmt.Sprint("plan", step))
			}
			require.NoError(w, w.d.core.Reload(w.d.config.Records))
			afresh := w.charges(fmt.Sprint("plan", step))
			w.d.unlock()
			require.Equal(w, afresh, kept, "step %d", step)
			w.set("a", fakeNode{cores: new(random.Float64())})
		}
		require.Greater(w, planned, 100)
	})
}
