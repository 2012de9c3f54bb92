package wav

import (
	"encoding/binary"
	"fmt"
	"io"
	"os"
)

// Tail is the end of a recording.
type Tail struct {
	Audio        []float32
	Rate         int
	TotalSeconds float64 // of the whole recording
}

// ReadTail returns up to the last seconds of a Recorder's file, which may
// still be growing.
func ReadTail(path string, seconds int) (Tail, error) {
	file, err := os.Open(path)
	if err != nil {
		return Tail{}, err
	}
	defer func() { _ = file.Close() }()

	var h header
	if err := binary.Read(file, binary.LittleEndian, &h); err != nil {
		return Tail{}, fmt.Errorf("%s: reading the WAV header: %w", path, err)
	}
	rate, total := int(h.Rate), int(h.DataSize/sampleSize)
	want := newHeader(rate, total)
	want.RIFFSize = h.RIFFSize // may be caught in mid-update, and is not needed
	if h != want || rate <= 0 {
		return Tail{}, fmt.Errorf("%s: not a plain 16-bit mono WAV file", path)
	}
	// A copy taken during recording can be shorter than its header says.
	info, err := file.Stat()
	if err != nil {
		return Tail{}, err
	}
	total = int(min(int64(total), max(info.Size()-headerSize, 0)/sampleSize))

	pcm := make([]int16, min(total, seconds*rate))
	if _, err := file.Seek(headerSize+int64(total-len(pcm))*sampleSize, io.SeekStart); err != nil {
		return Tail{}, err
	}
	if err := binary.Read(file, binary.LittleEndian, pcm); err != nil {
		return Tail{}, fmt.Errorf("%s: reading samples: %w", path, err)
	}
	audio := make([]float32, len(pcm))
	for i, sample := range pcm {
		audio[i] = float32(sample) / fullScale
	}
	return Tail{Audio: audio, Rate: rate, TotalSeconds: float64(total) / float64(rate)}, nil
}
