package gpp

import "slices"

// WindowSize is how many samples, a second apart, make up "recently".
const WindowSize = 15

// Window takes the bursts out of a measured load.
type Window struct{ samples []float64 }

// QuietWindow starts as if the load had been zero so far, so that a burst at
// the agent's own start counts no more than any other.
func QuietWindow() Window { return Window{make([]float64, WindowSize)} }

// Add records a sample and returns the load that counts: the lesser of that
// sample and the recent median. An average would keep a share of every burst.
func (w *Window) Add(sample float64) float64 {
	w.samples = append(w.samples[max(0, len(w.samples)-WindowSize+1):], sample)
	sorted := slices.Sorted(slices.Values(w.samples))
	return min(sample, sorted[(len(sorted)-1)/2])
}
