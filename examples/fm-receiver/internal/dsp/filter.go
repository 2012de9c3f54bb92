package dsp

import "math"

// lowPassTaps designs a Hamming-windowed sinc filter with unit gain at DC.
// The cutoff is a fraction of the sample rate.
func lowPassTaps(cutoff float64, count int) []float64 {
	taps := make([]float64, count)
	var sum float64
	for i := range taps {
		taps[i] = 0.54 - 0.46*math.Cos(2*math.Pi*float64(i)/float64(count-1))
		if x := 2 * math.Pi * cutoff * (float64(i) - float64(count-1)/2); x != 0 {
			taps[i] *= math.Sin(x) / x
		}
		sum += taps[i]
	}
	for i := range taps {
		taps[i] /= sum
	}
	return taps
}

// decimator is a symmetric FIR filter that computes only the outputs it keeps.
type decimator struct {
	taps   []float64
	factor int
	window []float64 // the latest inputs, oldest first
}

func newDecimator(taps []float64, factor int) *decimator {
	return &decimator{taps: taps, factor: factor, window: make([]float64, len(taps)-factor, len(taps))}
}

// push takes one input and yields an output on every factor-th call.
func (d *decimator) push(in float64) (out float64, ok bool) {
	d.window = append(d.window, in)
	if len(d.window) < len(d.taps) {
		return 0, false
	}
	for i, tap := range d.taps {
		out += tap * d.window[i]
	}
	d.window = append(d.window[:0], d.window[d.factor:]...)
	return out, true
}
