package gpp

import (
	"slices"
	"time"
)

// A machine is measured every SamplePeriod, and WindowSize samples make up "recently".
const (
	SamplePeriod = 500 * time.Millisecond
	WindowSize   = 30
)

// Window takes the bursts out of a measured load.
type Window struct {
	samples [WindowSize]float64
	added   int
}

// QuietWindow starts as if the load had been zero so far, so that a burst at
// the agent's own start counts no more than any other.
func QuietWindow() *Window { return &Window{added: WindowSize} }

// Add records a sample and returns the load that counts: the lesser of that
// sample and the recent median. An average would keep a share of every burst.
func (w *Window) Add(sample float64) float64 {
	w.samples[w.added%WindowSize] = sample
	w.added++
	if sample == 0 { // This spares an idle component the sorting, as no load is less.
		return 0
	}
	sorted := w.samples
	recent := sorted[:min(w.added, WindowSize)]
	slices.Sort(recent)
	return min(sample, recent[(len(recent)-1)/2])
}
