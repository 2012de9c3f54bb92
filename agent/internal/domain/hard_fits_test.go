package domain

import (
	"context"
	"crypto/rand"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"terraform-provider-rh/agent/internal/domain/schedule"
	"terraform-provider-rh/internal/api"
)

// hopeless needs exactly the cores of oddNodes. Its even sizes cannot fill their odd ones, which the solver cannot prove.
func hopeless() api.Spec {
	spec := sized("hopeless", 0.002*(5000-2450))
	for i := range 49 {
		spec.Waveform.Components[fmt.Sprint("c", i)] = sized("", 0.002*float64(26+i)).Waveform.Components["c"]
	}
	return spec
}

// oddNodes offer 6.001 and 3.999 cores, as a node keeps a tenth idle.
var oddNodes = map[string]float64{"a": 6.001 / 0.9, "b": 3.999 / 0.9}

func TestACancelledPlanEndsItsSearch(t *testing.T) {
	inWorld(t, oddNodes, func(w *world) {
		const cancelAt = 5000
		ctx, cancel := context.WithCancel(w.Context())
		defer cancel()
		tries := 0
		w.d.solve = func(attempt *schedule.Attempt) {
			attempt.Pause = func() {
				tries++
				if tries == cancelAt {
					cancel()
				}
			}
			attempt.Solve()
		}
		_, err := w.d.Preview(ctx, api.PreviewRequest{Proposal: w.proposal(hopeless()), Run: rand.Text(), Applying: new(false)})
		assert.ErrorIs(w, err, context.Canceled)
		assert.InDelta(w, cancelAt, tries, 200)
	})
}
