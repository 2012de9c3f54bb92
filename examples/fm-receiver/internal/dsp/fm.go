// Package dsp holds the receiver's signal processing. Its types keep state
// between calls, so a signal may be cut into blocks of any size.
package dsp

import (
	"math"
	"math/cmplx"
)

// Sample rates, in samples per second.
const (
	IQRate    = 240_000
	AudioRate = 48_000
)

// The audio band that the receiver passes.
const (
	MinAudioHz = 20
	MaxAudioHz = 15_000
)

const (
	deviationHz = 75_000 // at full scale, as in broadcast FM
	// fullScaleStep is the carrier's turn per sample, in radians, at that deviation.
	fullScaleStep = 2 * math.Pi * deviationHz / IQRate
)

// ToneModulator synthesises a baseband carrier, frequency-modulated by a sine.
type ToneModulator struct {
	ToneHz float64
	Level  float64 // of full deviation, from 0 to 1

	tonePhase, carrierPhase float64
}

// Fill overwrites iq with the next samples, at IQRate.
func (m *ToneModulator) Fill(iq []complex64) {
	toneStep := 2 * math.Pi * m.ToneHz / IQRate
	for i := range iq {
		m.tonePhase += toneStep
		m.carrierPhase += fullScaleStep * m.Level * math.Sin(m.tonePhase)
		iq[i] = complex64(cmplx.Rect(1, m.carrierPhase))
	}
	// Unbounded phases would lose precision over a long run.
	m.tonePhase = math.Mod(m.tonePhase, 2*math.Pi)
	m.carrierPhase = math.Mod(m.carrierPhase, 2*math.Pi)
}

// Demodulator turns FM at IQRate into audio at AudioRate.
type Demodulator struct {
	previous complex64
	lowPass  *decimator
}

// NewDemodulator returns a Demodulator that maps full deviation to ±1.
func NewDemodulator() *Demodulator {
	// Flat up to MaxAudioHz and closed by AudioRate/2, where aliasing starts.
	const cutoffHz, taps = 19_500.0, 95
	return &Demodulator{lowPass: newDecimator(lowPassTaps(cutoffHz/IQRate, taps), IQRate/AudioRate)}
}

// Append demodulates iq, appends the result to audio and returns it.
func (d *Demodulator) Append(audio []float32, iq []complex64) []float32 {
	for _, sample := range iq {
		// Quadrature discriminator: frequency is the angle between neighbours.
		step := cmplx.Phase(complex128(sample) * cmplx.Conj(complex128(d.previous)))
		d.previous = sample
		if out, ok := d.lowPass.push(step / fullScaleStep); ok {
			audio = append(audio, float32(out))
		}
	}
	return audio
}
