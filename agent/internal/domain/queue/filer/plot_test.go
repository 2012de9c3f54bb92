package filer

import (
	"fmt"
	"math"

	"terraform-provider-rh/internal/chart"
)

// plot draws one run of each policy: a column for each filer, latency above jobs.
func plot() string {
	var times []float64
	for cycle := range cycles {
		times = append(times, float64(cycle))
	}
	x := chart.Axis{Scale: func(cycle float64) float64 { return cycle / cycles }}
	for quarter := range 5 {
		cycle := quarter * cycles / 4
		x.Ticks = append(x.Ticks, chart.Tick{Value: float64(cycle), Label: fmt.Sprint(cycle/cyclesPerMinute/60, " h")})
	}
	milliseconds := chart.Axis{
		Scale: func(ms float64) float64 { return math.Log10(ms/2) / 2 },
		Ticks: append([]chart.Tick{{Value: 5, Label: "L1 5"}, {Value: 10, Label: "L2 10"}, {Value: 18, Label: "L3 18"}}, chart.Numbers(50, 150)...),
	}
	jobs := chart.Axis{Scale: func(jobs float64) float64 { return jobs / 400 }, Ticks: chart.Numbers(0, 150, 300)}

	var panels []chart.Panel
	for _, m := range models {
		latency := chart.Panel{Title: m.name + " filer: true latency in ms (log scale)", X: x, Y: milliseconds, ShadeFrom: cycles / 2, ShadeTo: cycles * 3 / 4}
		running := latency
		running.Title, running.Y = m.name+" filer: running jobs", jobs
		add := func(name, colour string, o outcome) {
			latency.Lines = append(latency.Lines, chart.Line{Name: name, Colour: colour, X: times, Y: o.latency})
			running.Lines = append(running.Lines, chart.Line{Name: name, Colour: colour, X: times, Y: o.running})
		}
		add("best fixed limit", "#555555", simulate(m, policy{fixed: bestFixed(m)}, usualJobMinutes, 0))
		add("throttle with preempt", "#e69f00", simulate(m, preempting, usualJobMinutes, 0))
		add("throttle", "#0072b2", simulate(m, throttled, usualJobMinutes, 0))
		add("throttle, 60-min jobs", "#009e73", simulate(m, throttled, 60, 0))
		panels = append(panels, latency, running)
	}
	return chart.Draw(panels, append(panels[0].Lines, chart.Line{Name: "outside load halves capacity", Colour: chart.Shade}))
}
