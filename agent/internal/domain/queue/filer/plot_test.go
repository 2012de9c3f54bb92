package filer

import (
	"fmt"
	"math"
	"strings"
)

const panelWidth, panelHeight = 400, 190

type curve struct {
	name, colour string
	outcome
}

type canvas struct{ strings.Builder }

func (c *canvas) add(format string, args ...any) { fmt.Fprintf(c, format+"\n", args...) }

// plot draws one run of each policy: a column for each filer, latency above jobs.
func plot() string {
	var c canvas
	c.add(`<svg xmlns="http://www.w3.org/2000/svg" width="940" height="530" viewBox="0 0 940 530" font-family="sans-serif" font-size="12">`)
	c.add(`<rect width="940" height="530" fill="white"/>`)
	for column, m := range models {
		curves := []curve{
			{"best fixed limit", "#555555", simulate(m, policy{fixed: bestFixed(m)}, usualJobMinutes, 0)},
			{"throttle with preempt", "#e69f00", simulate(m, preempting, usualJobMinutes, 0)},
			{"throttle", "#0072b2", simulate(m, throttled, usualJobMinutes, 0)},
			{"throttle, 60-min jobs", "#009e73", simulate(m, throttled, 60, 0)},
		}
		left := 55 + 465*column
		c.panel(left, 30, m.name+" filer: true latency in ms (log scale)", curves,
			func(o outcome) []float64 { return o.latency },
			func(ms float64) float64 { return math.Log10(ms/2) / 2 },
			[]tick{{5, "L1 5"}, {10, "L2 10"}, {18, "L3 18"}, {50, "50"}, {150, "150"}})
		c.panel(left, 275, m.name+" filer: running jobs", curves,
			func(o outcome) []float64 { return o.running },
			func(jobs float64) float64 { return jobs / 400 },
			[]tick{{0, "0"}, {150, "150"}, {300, "300"}})
		if column == 0 {
			c.legend(append(curves, curve{name: "outside load halves capacity", colour: "#e8e8e8"}))
		}
	}
	c.add(`</svg>`)
	return c.String()
}

type tick struct {
	value float64
	label string
}

// panel draws one chart, in which scale maps a value to a height from 0 to 1.
func (c *canvas) panel(left, top int, title string, curves []curve, series func(outcome) []float64, scale func(float64) float64, ticks []tick) {
	y := func(value float64) float64 { return panelHeight * (1 - scale(value)) }
	c.add(`<g transform="translate(%d %d)"><text y="-9" font-weight="bold">%s</text>`, left, top, title)
	c.add(`<rect x="%d" width="%d" height="%d" fill="#e8e8e8"/>`, panelWidth/2, panelWidth/4, panelHeight)
	c.add(`<rect width="%d" height="%d" fill="none" stroke="#999"/>`, panelWidth, panelHeight)
	for _, t := range ticks {
		c.add(`<path d="M0 %.1fh%d" stroke="#aaa" stroke-dasharray="3"/><text x="-5" y="%.1f" text-anchor="end">%s</text>`, y(t.value), panelWidth, y(t.value)+4, t.label)
	}
	for quarter := range 5 {
		c.add(`<text x="%d" y="%d" text-anchor="middle">%d h</text>`, quarter*panelWidth/4, panelHeight+16, quarter*cycles/4/cyclesPerMinute/60)
	}
	for _, line := range curves {
		var points []string
		for cycle, value := range series(line.outcome) {
			points = append(points, fmt.Sprintf("%.1f,%.0f", float64(cycle)*panelWidth/cycles, y(value)))
		}
		c.add(`<polyline fill="none" stroke="%s" stroke-linejoin="round" points="%s"/>`, line.colour, strings.Join(points, " "))
	}
	c.add(`</g>`)
}

func (c *canvas) legend(curves []curve) {
	for i, line := range curves {
		c.add(`<rect x="%d" y="503" width="22" height="10" fill="%s"/><text x="%d" y="512">%s</text>`, 40+170*i, line.colour, 68+170*i, line.name)
	}
}
