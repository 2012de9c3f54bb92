package spectrum

import (
	"math"
	"math/bits"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/dsp/fourier"
	"gonum.org/v1/gonum/dsp/window"

	"terraform-provider-rh/agent/internal/redhawk/bulkio"
)

const (
	// bins is the most values in a Line, and minTransform the fewest samples that give one.
	bins         = 1024
	minTransform = 16
	// averaged is the most transforms in one Line.
	averaged = 8
	// maxFrame is the longest frame that is shown.
	maxFrame = 1 << 20
	// floor stands in decibels for no power at all.
	floor = -200
)

// Line is one spectrum of a stream.
type Line struct {
	Stream string `json:"stream"`
	// Value i is at Start + i × Step. Those are in hertz, or if Hertz is not set, in cycles a sample.
	Start  float64   `json:"start"`
	Step   float64   `json:"step"`
	Hertz  bool      `json:"hertz"`
	Values []float32 `json:"values"`
	// Decibels are relative to a tone of amplitude 1. Without it the values are the port's own.
	Decibels bool `json:"decibels"`

	Complex         bool     `json:"complex"`
	SampleRate      float64  `json:"sample_rate,omitempty"`
	CenterFrequency *float64 `json:"center_frequency,omitempty"`
	// Received counts the samples since the Line before, and Skipped those of them that this one does not show.
	Received int `json:"received"`
	Skipped  int `json:"skipped"`
}

// isSpectrum reports whether each frame of the stream is a spectrum already.
func (s *stream) isSpectrum() bool { return s.sri.Subsize > 0 && s.sri.XUnits == bulkio.UnitsFrequency }

// transformSize gives as many bins for real samples, whose negative frequencies are left out, as for complex ones.
func (s *stream) transformSize() int {
	if s.sri.Complex() {
		return bins
	}
	return 2 * bins
}

// wanted is the most samples that a Line is made from.
func (s *stream) wanted() int {
	if s.isSpectrum() {
		return min(int(s.sri.Subsize), maxFrame)
	}
	return averaged * s.transformSize()
}

func (s *stream) samples() (samples []complex128) {
	for sample := range slices.Chunk(s.latest, s.sri.SampleSize(s.portType)) {
		var imaginary float64
		if s.sri.Complex() {
			imaginary = s.portType.Number(sample[len(sample)/2:])
		}
		samples = append(samples, complex(s.portType.Number(sample), imaginary))
	}
	return samples
}

// line has no Values if there are too few samples.
func (s *stream) line() Line {
	l := Line{Stream: s.sri.StreamID, Complex: s.sri.Complex(), SampleRate: s.sri.SampleRate(), CenterFrequency: s.sri.CenterFrequency(), Received: s.fresh}
	switch samples := s.samples(); {
	case s.isSpectrum() && len(samples) == int(s.sri.Subsize):
		l.showFrame(samples, s.sri)
	case !s.isSpectrum() && len(samples) >= minTransform:
		l.transform(samples, min(s.transformSize(), 1<<(bits.Len(uint(len(samples)))-1)))
	}
	l.Start, l.Step = finite(l.Start, 0), finite(l.Step, 1)
	return l
}

// transform averages the power of the latest segments, each under a Hann window.
func (l *Line) transform(samples []complex128, size int) {
	segments := min(len(samples)/size, (l.Received+size-1)/size)
	weights := window.Hann(slices.Repeat([]float64{1}, size))
	gain := float64(size-1) / 2 // the sum of the weights
	fft, power := fourier.NewCmplxFFT(size), make([]float64, size)
	for segment := range slices.Chunk(samples[len(samples)-segments*size:], size) {
		for i := range segment {
			segment[i] *= complex(weights[i]/gain, 0)
		}
		for i, c := range fft.Coefficients(segment, segment) {
			power[i] += (real(c)*real(c) + imag(c)*imag(c)) / float64(segments)
		}
	}

	l.Decibels, l.Hertz, l.Skipped = true, l.SampleRate > 0, max(0, l.Received-segments*size)
	l.Step = 1 / float64(size)
	if l.Hertz {
		l.Step *= l.SampleRate
	}
	if l.Complex {
		power = slices.Concat(power[size/2:], power[:size/2])
		l.Start = -l.Step * float64(size/2)
		if l.Hertz && l.CenterFrequency != nil {
			l.Start += *l.CenterFrequency
		}
	} else {
		// A real tone has half of its amplitude at the negative frequency.
		power = power[:size/2]
		for i := 1; i < len(power); i++ {
			power[i] *= 4
		}
	}
	for _, p := range power {
		l.Values = append(l.Values, decibels(p))
	}
}

// showFrame keeps the greatest of each group of neighbours in a long frame, so that no narrow peak is lost.
func (l *Line) showFrame(frame []complex128, sri *bulkio.SRI) {
	group := (len(frame) + bins - 1) / bins
	l.Start, l.Step = sri.XStart+sri.XDelta*float64(group-1)/2, sri.XDelta*float64(group)
	l.Hertz, l.Decibels, l.Skipped = true, l.Complex, max(0, l.Received-len(frame))
	for neighbours := range slices.Chunk(frame, group) {
		greatest := float32(math.Inf(-1))
		for _, sample := range neighbours {
			if l.Complex {
				greatest = max(greatest, decibels(math.Pow(cmplx.Abs(sample), 2)))
			} else {
				greatest = max(greatest, float32(finite(float64(float32(real(sample))), floor)))
			}
		}
		l.Values = append(l.Values, greatest)
	}
}

// decibels rounds to a tenth, which keeps a Line short.
func decibels(power float64) float32 {
	return float32(max(floor, finite(math.Round(100*math.Log10(power))/10, floor)))
}

// finite replaces what JSON cannot hold.
func finite(value, otherwise float64) float64 {
	if math.IsNaN(value) || math.IsInf(value, 0) {
		return otherwise
	}
	return value
}
