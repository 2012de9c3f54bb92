package wav

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log"
	"math"
	"os"
	"path/filepath"
	"strings"
)

// Recorder writes audio to a series of files: audio.wav, audio-1.wav and so on.
// It skips names that are taken, and moves to the next when a file is full.
type Recorder struct {
	path    string
	rate    int
	limit   int // samples per file
	file    *os.File
	written int // samples in file
}

// NewRecorder starts a recording at path, or at the first free name after it.
func NewRecorder(path string, rate int) (*Recorder, error) {
	r := &Recorder{path: path, rate: rate, limit: maxSamples}
	if err := r.startFile(); err != nil {
		return nil, err
	}
	return r, nil
}

// Write appends audio, clipped to ±1.
func (r *Recorder) Write(audio []float32) error {
	for len(audio) > 0 {
		if r.written == r.limit {
			if err := r.Close(); err != nil {
				return err
			}
			if err := r.startFile(); err != nil {
				return err
			}
		}
		count := min(len(audio), r.limit-r.written)
		// Samples go first, so the header never promises more than is there,
		// whenever the file is read or the process is killed.
		if err := r.writeAt(headerSize+r.written*sampleSize, quantise(audio[:count])); err != nil {
			return err
		}
		r.written += count
		if err := r.writeAt(0, newHeader(r.rate, r.written)); err != nil {
			return err
		}
		audio = audio[count:]
	}
	return nil
}

// Close flushes the current file to disk and closes it.
func (r *Recorder) Close() error {
	return errors.Join(r.file.Sync(), r.file.Close())
}

func (r *Recorder) startFile() error {
	file, err := createUnused(r.path)
	if err != nil {
		return err
	}
	r.file, r.written = file, 0
	if err := r.writeAt(0, newHeader(r.rate, 0)); err != nil {
		// On a full disk, every restart would otherwise leave an empty file.
		return errors.Join(err, file.Close(), os.Remove(file.Name()))
	}
	log.Printf("recording to %s", file.Name())
	return nil
}

func (r *Recorder) writeAt(offset int, data any) error {
	return binary.Write(io.NewOffsetWriter(r.file, int64(offset)), binary.LittleEndian, data)
}

func createUnused(path string) (*os.File, error) {
	extension := filepath.Ext(path)
	stem := strings.TrimSuffix(path, extension)
	for n := 1; ; n++ {
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
		if !errors.Is(err, fs.ErrExist) {
			return file, err
		}
		path = fmt.Sprintf("%s-%d%s", stem, n, extension)
	}
}

func quantise(audio []float32) []int16 {
	pcm := make([]int16, len(audio))
	for i, sample := range audio {
		if value := float64(sample); !math.IsNaN(value) {
			pcm[i] = int16(math.Round(max(-1, min(1, value)) * fullScale))
		}
	}
	return pcm
}
