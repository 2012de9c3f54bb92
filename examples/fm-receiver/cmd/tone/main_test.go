package main

import (
	"errors"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"terraform-provider-rh/examples/fm-receiver/internal/dsp"
	"terraform-provider-rh/examples/fm-receiver/internal/wav"
)

func synthesise(seconds, hz, level, noise float64) []float32 {
	random := rand.New(rand.NewPCG(1, 2))
	audio := make([]float32, int(seconds*dsp.AudioRate))
	for i := range audio {
		audio[i] = float32(level*math.Sin(2*math.Pi*hz*float64(i)/dsp.AudioRate) + noise*random.NormFloat64())
	}
	return audio
}

func TestCheck(t *testing.T) {
	for _, test := range []struct {
		name            string
		audio           []float32
		output, refusal string
	}{
		{"clean", synthesise(1.5, 1000, 0.5, 0.016), "1000.0 Hz tone, 99.8 % of the power, 1.5 s\n", ""},
		{"retuned", slices.Concat(synthesise(2, 440, 0.5, 0), synthesise(1, 1000, 0.5, 0)), "1000.0 Hz", ""},
		{"wrong", synthesise(1, 1002, 0.5, 0), "1002.0 Hz", "wrong tone"},
		{"noisy", synthesise(1, 1000, 0.5, 0.15), "1000.0 Hz", "not clean"},
		{"noise", synthesise(1, 0, 0, 0.2), "", "not clean"},
		{"silence", synthesise(1, 0, 0, 0), "", "silent"},
		{"offset", slices.Repeat([]float32{0.5}, dsp.AudioRate), "", "silent"},
		{"short", synthesise(0.99, 1000, 0.5, 0), "", "too short"},
	} {
		t.Run(test.name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "audio.wav")
			recorder, err := wav.NewRecorder(path, dsp.AudioRate)
			if err != nil {
				t.Fatal(err)
			}
			if err := errors.Join(recorder.Write(test.audio), recorder.Close()); err != nil {
				t.Fatal(err)
			}
			var output strings.Builder
			err = check(&output, path, 1000)
			if (err == nil) != (test.refusal == "") || err != nil && !strings.Contains(err.Error(), test.refusal) {
				t.Errorf("got error %v, want %q", err, test.refusal)
			}
			if !strings.HasPrefix(output.String(), test.output) {
				t.Errorf("printed %q, want %q", output.String(), test.output)
			}
		})
	}
}
