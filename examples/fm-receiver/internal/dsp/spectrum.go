package dsp

import (
	"math"
	"math/bits"
	"math/cmplx"
	"slices"
)

// Tone describes the strongest frequency in a signal.
type Tone struct {
	Hz    float64
	Share float64 // of the signal's power, from 0 to 1
}

// DominantTone finds the strongest frequency in audio, ignoring any DC offset.
// It reports false if the audio is silent.
func DominantTone(audio []float32, rate int) (Tone, bool) {
	const (
		silence = 1e-6 // mean power: 60 dB below full scale
		lobe    = 4    // bins on each side over which the window spreads a tone
	)
	power := powerSpectrum(audio)
	var total float64
	for _, p := range power {
		total += p
	}
	if len(audio) == 0 || total < silence {
		return Tone{}, false
	}

	// The lobe's centre of mass places the tone between bins.
	peak := slices.Index(power, slices.Max(power))
	var inLobe, moment float64
	for bin := max(peak-lobe, 0); bin <= min(peak+lobe, len(power)-1); bin++ {
		inLobe += power[bin]
		moment += power[bin] * float64(bin)
	}
	binHz := float64(rate) / float64(2*len(power))
	return Tone{Hz: moment / inLobe * binHz, Share: inLobe / total}, true
}

// powerSpectrum returns the Hann-windowed spectrum from DC to half the sample
// rate, scaled so that the bins add up to the signal's mean power.
func powerSpectrum(audio []float32) []float64 {
	const hannPower = 3.0 / 8
	count := float64(len(audio))
	var mean float64
	for _, sample := range audio {
		mean += float64(sample) / count
	}
	padded := make([]complex128, 1<<bits.Len(uint(len(audio))))
	for i, sample := range audio {
		hann := 0.5 - 0.5*math.Cos(2*math.Pi*float64(i)/count)
		padded[i] = complex((float64(sample)-mean)*hann, 0)
	}
	spectrum := make([]complex128, len(padded))
	fft(spectrum, padded, 1)

	power := make([]float64, len(spectrum)/2)
	scale := 2 / (hannPower * count * float64(len(spectrum)))
	for bin := range power {
		power[bin] = scale * real(spectrum[bin]*cmplx.Conj(spectrum[bin]))
	}
	return power
}

// fft transforms every stride-th value of in. len(out) must be a power of two.
func fft(out, in []complex128, stride int) {
	half := len(out) / 2
	if half == 0 {
		out[0] = in[0]
		return
	}
	fft(out[:half], in, 2*stride)
	fft(out[half:], in[stride:], 2*stride)
	for k := range half {
		even, odd := out[k], out[half+k]*cmplx.Rect(1, -math.Pi*float64(k)/float64(half))
		out[k], out[half+k] = even+odd, even-odd
	}
}
