package wav

import (
	"math"
	"os"
	"slices"
	"testing"
)

const testRate = 8

// record writes to audio.wav and leaves it open, as a running recorder does.
func record(t *testing.T, limit int, blocks ...[]float32) {
	t.Helper()
	recorder, err := NewRecorder("audio.wav", testRate)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := recorder.Close(); err != nil {
			t.Error(err)
		}
	})
	recorder.limit = limit
	for _, block := range blocks {
		if err := recorder.Write(block); err != nil {
			t.Fatal(err)
		}
	}
}

func expect(t *testing.T, path string, want ...float32) Tail {
	t.Helper()
	tail, err := ReadTail(path, 1)
	near := func(a, b float32) bool { return math.Abs(float64(a-b)) < 1.0/fullScale }
	if err != nil || !slices.EqualFunc(tail.Audio, want, near) {
		t.Errorf("%s: got %v, %v; want %v", path, tail.Audio, err, want)
	}
	return tail
}

func TestRoundTripWhileRecording(t *testing.T) {
	t.Chdir(t.TempDir())
	record(t, maxSamples, []float32{0.25, -0.5}, []float32{3, -3, float32(math.NaN())})
	expect(t, "audio.wav", 0.25, -0.5, 1, -1, 0)
}

func TestRecordingsAreNeverOverwritten(t *testing.T) {
	t.Chdir(t.TempDir())
	record(t, maxSamples, []float32{0.1})
	record(t, maxSamples)
	record(t, maxSamples, []float32{0.3})
	expect(t, "audio.wav", 0.1)
	expect(t, "audio-1.wav")
	expect(t, "audio-2.wav", 0.3)
}

func TestFullFileRollsOverWithoutLoss(t *testing.T) {
	t.Chdir(t.TempDir())
	record(t, 2, []float32{0.1}, []float32{0.2, 0.3, 0.4, 0.5})
	expect(t, "audio.wav", 0.1, 0.2)
	expect(t, "audio-1.wav", 0.3, 0.4)
	expect(t, "audio-2.wav", 0.5)
}

func TestReadTailReturnsTheEndOfATruncatedFile(t *testing.T) {
	t.Chdir(t.TempDir())
	record(t, maxSamples, make([]float32, 11), []float32{0.5, 1})
	if err := os.Truncate("audio.wav", headerSize+12*sampleSize+1); err != nil {
		t.Fatal(err)
	}
	if tail := expect(t, "audio.wav", 0, 0, 0, 0, 0, 0, 0, 0.5); tail.TotalSeconds != 1.5 {
		t.Errorf("got %g s, want 1.5", tail.TotalSeconds)
	}
}

func TestReadTailRefusesOtherFiles(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, size := range []int{0, 10, 100} {
		if err := os.WriteFile("other", make([]byte, size), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := ReadTail("other", 1); err == nil {
			t.Errorf("accepted %d zero bytes", size)
		}
	}
}
