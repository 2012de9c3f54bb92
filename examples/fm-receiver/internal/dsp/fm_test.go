package dsp

import (
	"math"
	"slices"
	"testing"
)

// transmit sends about a second of a half-scale tone through both ends,
// cycling through the given block sizes.
func transmit(toneHz float64, blockSizes ...int) []float32 {
	modulator := ToneModulator{ToneHz: toneHz, Level: 0.5}
	demodulator := NewDemodulator()
	var audio []float32
	for i, left := 0, IQRate; left > 0; i++ {
		iq := make([]complex64, min(left, blockSizes[i%len(blockSizes)]))
		modulator.Fill(iq)
		audio = demodulator.Append(audio, iq)
		left -= len(iq)
	}
	return audio
}

// level is the peak once the filter has settled.
func level(audio []float32) float64 { return float64(slices.Max(audio[100:])) }

func TestDemodulatorRecoversTheTone(t *testing.T) {
	for _, hz := range []float64{MinAudioHz, 440.5, 1000, MaxAudioHz} {
		audio := transmit(hz, 4800)
		tone, ok := DominantTone(audio, AudioRate)
		if !ok || math.Abs(tone.Hz-hz) > 0.05 || tone.Share < 0.999 || math.Abs(level(audio)-0.5) > 0.02 {
			t.Errorf("sent %g Hz, got %+v at level %g", hz, tone, level(audio))
		}
	}
}

func TestBlockSizesDoNotChangeTheAudio(t *testing.T) {
	whole, pieces := transmit(1000, IQRate), transmit(1000, 1, 7, 0, 4801, 93, 2)
	if len(whole) != AudioRate || len(pieces) != AudioRate {
		t.Fatalf("got %d and %d samples, want %d", len(whole), len(pieces), AudioRate)
	}
	for i := range whole {
		if math.Abs(float64(whole[i]-pieces[i])) > 1e-5 {
			t.Fatalf("sample %d is %g, want %g", i, pieces[i], whole[i])
		}
	}
}

func TestTonesAboveTheAudioBandDoNotAlias(t *testing.T) {
	if got := level(transmit(25_000, 4800)); got > 0.005 {
		t.Errorf("level %g, want 40 dB of rejection", got)
	}
}
