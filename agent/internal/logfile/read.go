package logfile

import (
	"bytes"
	"io"
	"os"
	"strings"

	"terraform-provider-rh/internal/api"
)

const (
	tailLines  = 20
	tailBytes  = 2 << 10
	chunkBytes = 256 << 10
)

// Tail returns the last lines that were written after offset, for an error
// message. It hides the values of env first, so that none is cut in two.
func (l Log) Tail(offset int64, env map[string]string) string {
	f, err := os.Open(l.path)
	if err != nil {
		return ""
	}
	defer f.Close()
	_, size := extent(f)
	if size < offset {
		offset = 0 // it has been cut since
	}
	const span = tailBytes + 2*api.MaxArgumentBytes
	raw, _ := io.ReadAll(io.NewSectionReader(f, max(offset, size-span), span))
	text := api.HideValues(string(raw), env)
	lines := strings.Split(strings.TrimRight(strings.ToValidUTF8(text[max(0, len(text)-tailBytes):], "\uFFFD"), "\r\n"), "\n")
	return strings.Join(lines[max(0, len(lines)-tailLines):], "\n")
}

// Read returns what follows a cursor. Without one it begins with the last lines,
// or at the start if that is negative.
func (l Log) Read(after *api.LogCursor, lines int) (api.LogChunk, error) {
	l.dir.mu.Lock()
	defer l.dir.mu.Unlock()
	f, err := os.Open(l.path)
	if err != nil {
		return api.LogChunk{}, err
	}
	defer f.Close()
	first, size := extent(f)
	cut, from := l.dir.cut[l.path], first
	switch {
	case after != nil && after.Epoch == l.dir.epoch:
		from = after.Offset - (cut - after.Cut)
	case after != nil:
		from = after.Offset - cut
	case lines >= 0:
		if from, err = startOfLast(f, lines, first, size); err != nil {
			return api.LogChunk{}, err
		}
	}
	chunk := api.LogChunk{Gap: from < first || from > size}
	if chunk.Gap {
		from = first
	}

	chunk.Text, err = io.ReadAll(io.NewSectionReader(f, from, min(chunkBytes, size-from)))
	if end := bytes.LastIndexByte(chunk.Text, '\n'); from+int64(len(chunk.Text)) < size && end >= 0 {
		chunk.Text = chunk.Text[:end+1]
	}
	chunk.End = api.LogCursor{Offset: from + int64(len(chunk.Text)), Cut: cut, Epoch: l.dir.epoch}
	chunk.Remaining = size - chunk.End.Offset
	return chunk, err
}

func startOfLast(f *os.File, lines int, first, size int64) (int64, error) {
	if lines == 0 {
		return size, nil
	}
	buffer := make([]byte, 32<<10)
	// The line feed at the very end begins no line.
	for end := size - 1; end > first; {
		start := max(first, end-int64(len(buffer)))
		block := buffer[:end-start]
		if _, err := f.ReadAt(block, start); err != nil {
			return 0, err
		}
		for i := bytes.LastIndexByte(block, '\n'); i >= 0; i = bytes.LastIndexByte(block[:i], '\n') {
			if lines--; lines == 0 {
				return start + int64(i) + 1, nil
			}
		}
		end = start
	}
	return first, nil
}
