// Package wav writes 16-bit mono WAV files that stay valid while they grow,
// and reads them back.
package wav

import "math"

const (
	headerSize = 44
	sampleSize = 2
	fullScale  = math.MaxInt16
	// maxSamples keeps a file under 2 GiB. The format allows 4, but some
	// players read its sizes as signed.
	maxSamples = (math.MaxInt32 - headerSize) / sampleSize
)

// header is the canonical PCM header, in file order.
type header struct {
	RIFF          [4]byte
	RIFFSize      uint32
	WAVEFormat    [8]byte
	FormatSize    uint32
	Encoding      uint16
	Channels      uint16
	Rate          uint32
	ByteRate      uint32
	FrameSize     uint16
	BitsPerSample uint16
	Data          [4]byte
	DataSize      uint32
}

func newHeader(rate, samples int) header {
	return header{
		RIFF:          [4]byte([]byte("RIFF")),
		RIFFSize:      uint32(headerSize - 8 + samples*sampleSize),
		WAVEFormat:    [8]byte([]byte("WAVEfmt ")),
		FormatSize:    16,
		Encoding:      1, // integer PCM
		Channels:      1,
		Rate:          uint32(rate),
		ByteRate:      uint32(rate * sampleSize),
		FrameSize:     sampleSize,
		BitsPerSample: 8 * sampleSize,
		Data:          [4]byte([]byte("data")),
		DataSize:      uint32(samples * sampleSize),
	}
}
