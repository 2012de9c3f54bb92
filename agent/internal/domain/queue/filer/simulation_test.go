package filer

import (
	"flag"
	"fmt"
	"math"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/internal/api"
)

var update = flag.Bool("update", false, "rewrite the simulation's figures and plot")

const (
	mostOverL3 = 0.03
	leastWork  = 0.90
	runs       = 10
)

var (
	longJobMinutes = []float64{20, 30, 60}

	throttled  = policy{}
	incautious = policy{noPrecautions: true}
	preempting = policy{spec: api.FilerSpec{Preempt: new(true)}}
)

// worst returns the worst of each figure over several runs.
func worst(m model, p policy, jobMinutes float64) (overL3, work, peak float64) {
	return worstFrom(0, m, p, jobMinutes)
}

func worstFrom(firstSeed uint64, m model, p policy, jobMinutes float64) (overL3, work, peak float64) {
	work = 100
	for seed := range uint64(runs) {
		o := simulate(m, p, jobMinutes, firstSeed+seed)
		overL3, work, peak = max(overL3, o.overL3), min(work, o.work), max(peak, slices.Max(o.latency))
		if p.fixed > 0 {
			break
		}
	}
	return overL3, work, peak
}

func TestThrottleHoldsLatencyAndKeepsWorking(t *testing.T) {
	for _, m := range models {
		for _, p := range []policy{throttled, preempting} {
			overL3, work, _ := worst(m, p, usualJobMinutes)
			assert.LessOrEqual(t, overL3, mostOverL3, "%s, preempt %v", m.name, p.spec.Preempts())
			assert.GreaterOrEqual(t, work, leastWork, "%s, preempt %v", m.name, p.spec.Preempts())
		}
	}
}

func roughly(milliseconds float64) string {
	if milliseconds > 60_000 {
		return "over a minute"
	}
	return fmt.Sprintf("%.0f ms", milliseconds)
}

func figures() string {
	var out strings.Builder
	out.WriteString("| Filer | Policy | Cycles above L3 | Work | Peak latency |\n|---|---|--:|--:|--:|\n")
	for _, m := range models {
		row := func(name string, p policy) {
			overL3, work, peak := worst(m, p, usualJobMinutes)
			fmt.Fprintf(&out, "| %s | %s | %.1f %% | %.1f %% | %s |\n", m.name, name, 100*overL3, 100*work, roughly(peak))
		}
		row("throttle", throttled)
		row("throttle with `preempt`", preempting)
		best := bestFixed(m)
		row(fmt.Sprintf("best fixed limit (%d)", best), policy{fixed: best})
		row(fmt.Sprintf("fixed at the unloaded ideal (%d)", idealJobs), policy{fixed: idealJobs})
		row(fmt.Sprintf("no throttle (%d)", queued), policy{fixed: queued})
	}
	out.WriteString("\n| Filer | Mean job | Above L3 | Work | Above L3, `preempt` | Work, `preempt` |\n|---|--:|--:|--:|--:|--:|\n")
	for _, m := range models {
		for _, minutes := range []float64{2, 20, 30, 60} {
			fmt.Fprintf(&out, "| %s | %g min |", m.name, minutes)
			for _, p := range []policy{throttled, preempting} {
				overL3, work, _ := worst(m, p, minutes)
				fmt.Fprintf(&out, " %.1f %% | %.1f %% |", 100*overL3, 100*work)
			}
			out.WriteString("\n")
		}
	}
	out.WriteString("\n| Filer | Above L3, 20 min | 30 min | 60 min | Least work | Bound, 60 min |\n|---|--:|--:|--:|--:|--:|\n")
	for i, m := range slices.Concat(models, variants, heldOut) {
		if i >= len(models)+len(variants) {
			m.name += " †"
		}
		fmt.Fprintf(&out, "| %s |", m.name)
		least, leastWithout := math.Inf(1), math.Inf(1)
		for _, minutes := range longJobMinutes {
			overL3, work, _ := worstFrom(heldOutSeed, m, throttled, minutes)
			overL3Without, workWithout, _ := worstFrom(heldOutSeed, m, incautious, minutes)
			least, leastWithout = min(least, work), min(leastWithout, workWithout)
			fmt.Fprintf(&out, " %.1f %% (%.1f) |", 100*overL3, 100*overL3Without)
		}
		bound, _, _ := worstFrom(heldOutSeed, m, clairvoyant(m, 60), 60)
		fmt.Fprintf(&out, " %.1f %% (%.1f) | %.1f %% |\n", 100*least, 100*leastWithout, 100*bound)
	}
	return out.String()
}

func TestPublishedFiguresAreCurrent(t *testing.T) {
	if runtime.GOARCH != "amd64" {
		t.Skip("fused multiply-add rounds differently, and a run then takes another course")
	}
	const guide = "../../../../../templates/guides/filers.md"
	text, err := os.ReadFile(guide)
	require.NoError(t, err)
	svg, between := plot(), regexp.MustCompile(`(?s)<!-- figures -->.*<!-- end of figures -->`)
	require.Regexp(t, between, string(text))
	for path, want := range map[string]string{
		guide: between.ReplaceAllLiteralString(string(text), "<!-- figures -->\n\n"+figures()+"\n<!-- end of figures -->"),
		"../../../../../templates/guides/filer-simulation.svg": svg,
	} {
		if *update {
			require.NoError(t, os.WriteFile(path, []byte(want), 0o644))
		}
		got, err := os.ReadFile(path)
		require.NoError(t, err)
		assert.True(t, string(got) == want, "%s is stale: run go test ./agent/internal/domain/queue/filer -update", path)
	}
}
