// Package chart draws the line charts of the guides, as SVG. Only tests use it.
package chart

import (
	"fmt"
	"strings"
)

// The size of each panel, and of the whole, which has room for two by two and a legend.
const (
	panelWidth, panelHeight = 400, 190
	width, height           = 940, 530
)

// Shade is the colour of a panel's shaded span.
const Shade = "#e8e8e8"

// Tick is a mark on an axis.
type Tick struct {
	Value float64
	Label string
}

// Numbers returns ticks that are labelled with their values.
func Numbers(values ...float64) []Tick {
	var ticks []Tick
	for _, value := range values {
		ticks = append(ticks, Tick{value, fmt.Sprint(value)})
	}
	return ticks
}

// Axis has a Scale that maps a value to a position from 0 to 1.
type Axis struct {
	Scale func(float64) float64
	Ticks []Tick
}

// Line has a Y for each X. Only a legend shows its name.
type Line struct {
	Name, Colour string
	X, Y         []float64
}

// Panel is one chart.
type Panel struct {
	Title string
	X, Y  Axis
	Lines []Line
	// The span of X from ShadeFrom to ShadeTo has a grey background.
	ShadeFrom, ShadeTo float64
}

// Draw returns up to four panels, column by column, above a legend.
func Draw(panels []Panel, legend []Line) string {
	var c canvas
	c.add(`<svg xmlns="http://www.w3.org/2000/svg" width="%[1]d" height="%[2]d" viewBox="0 0 %[1]d %[2]d" font-family="sans-serif" font-size="12">`, width, height)
	c.add(`<rect width="%d" height="%d" fill="white"/>`, width, height)
	for i, p := range panels {
		c.panel(55+465*(i/2), 30+245*(i%2), p)
	}
	for i, line := range legend {
		c.add(`<rect x="%d" y="503" width="22" height="10" fill="%s"/><text x="%d" y="512">%s</text>`, 40+170*i, line.Colour, 68+170*i, line.Name)
	}
	c.add(`</svg>`)
	return c.String()
}

type canvas struct{ strings.Builder }

func (c *canvas) add(format string, args ...any) { fmt.Fprintf(c, format+"\n", args...) }

func (c *canvas) panel(left, top int, p Panel) {
	x := func(value float64) float64 { return panelWidth * p.X.Scale(value) }
	y := func(value float64) float64 { return panelHeight * (1 - p.Y.Scale(value)) }
	c.add(`<g transform="translate(%d %d)"><text y="-9" font-weight="bold">%s</text>`, left, top, p.Title)
	c.add(`<rect x="%.0f" width="%.0f" height="%d" fill="%s"/>`, x(p.ShadeFrom), x(p.ShadeTo)-x(p.ShadeFrom), panelHeight, Shade)
	c.add(`<rect width="%d" height="%d" fill="none" stroke="#999"/>`, panelWidth, panelHeight)
	for _, t := range p.Y.Ticks {
		c.add(`<path d="M0 %.1fh%d" stroke="#aaa" stroke-dasharray="3"/><text x="-5" y="%.1f" text-anchor="end">%s</text>`, y(t.Value), panelWidth, y(t.Value)+4, t.Label)
	}
	for _, t := range p.X.Ticks {
		c.add(`<text x="%.0f" y="%d" text-anchor="middle">%s</text>`, x(t.Value), panelHeight+16, t.Label)
	}
	for _, line := range p.Lines {
		var points []string
		for i := range line.X {
			points = append(points, fmt.Sprintf("%.1f,%.0f", x(line.X[i]), y(line.Y[i])))
		}
		c.add(`<polyline fill="none" stroke="%s" stroke-linejoin="round" points="%s"/>`, line.Colour, strings.Join(points, " "))
	}
	c.add(`</g>`)
}
