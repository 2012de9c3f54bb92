package logfile

import (
	"bytes"
	"context"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/wait"
)

const (
	tailLines   = 20
	tailBytes   = 2 << 10
	chunkBytes  = 256 << 10
	chunkStamps = 4096
	// followPeriod is how often a log that is followed is looked at.
	followPeriod = 100 * time.Millisecond
)

// End returns the offset at which the next output will be.
func (l Log) End() int64 {
	s, err := l.snapshot()
	if err != nil {
		return 0
	}
	defer s.close()
	return s.end()
}

// Tail returns the last lines that were written after offset, for an error
// message. It hides the values of env first, so that none is cut in two.
func (l Log) Tail(offset int64, env map[string]string) string {
	s, err := l.snapshot()
	if err != nil {
		return ""
	}
	defer s.close()
	if s.end() < offset {
		offset = 0 // it has been cut since
	}
	const span = tailBytes + 2*api.MaxArgumentBytes
	raw, _ := s.text(max(offset, s.end()-span), s.end())
	text := api.HideValues(string(raw), env)
	lines := strings.Split(strings.TrimRight(strings.ToValidUTF8(text[max(0, len(text)-tailBytes):], "\uFFFD"), "\r\n"), "\n")
	return strings.Join(lines[max(0, len(lines)-tailLines):], "\n")
}

// Follow is Read, but waits for something new until ctx ends. It looks only at the sizes and times
// of the files meanwhile, since a node may have a thousand quiet logs that are being followed.
func (l Log) Follow(ctx context.Context, q api.LogQuery) (api.LogChunk, error) {
	for {
		before := l.version()
		chunk, err := l.Read(q)
		if err != nil || len(chunk.Text)+len(chunk.Stamps) > 0 {
			return chunk, err
		}
		for l.version() == before {
			// All followers wake at the same moments, which costs the process one wake-up.
			if !wait.For(ctx, followPeriod-time.Duration(time.Now().UnixNano())%followPeriod) {
				return chunk, nil
			}
		}
	}
}

type fileVersion struct {
	inode    uint64
	size     int64
	modified unix.Timespec
}

// version changes with each write to the newer segment or its index, and with each rotation.
func (l Log) version() (v [2]fileVersion) {
	for i, path := range []string{l.path, l.path + indexSuffix} {
		var stat unix.Stat_t
		_ = unix.Stat(path, &stat) // A file that is not there has zeros.
		v[i] = fileVersion{stat.Ino, stat.Size, stat.Mtim}
	}
	return v
}

// Read returns the chunk that a query's After, Lines and Times ask for.
func (l Log) Read(q api.LogQuery) (api.LogChunk, error) {
	l.dir.trimming.RLock()
	defer l.dir.trimming.RUnlock()
	s, err := l.snapshot()
	if err != nil {
		return api.LogChunk{}, err
	}
	defer s.close()
	from := api.LogCursor{Offset: s.first(), Cut: l.dir.cut[l.path], Epoch: l.dir.epoch}
	switch after := q.After; {
	case after != nil && after.Epoch == from.Epoch:
		from.Offset, from.Marks = after.Offset-(from.Cut-after.Cut), after.Marks
	case after != nil:
		from.Offset, from.Marks = after.Offset-from.Cut, after.Marks
	case q.Lines >= 0:
		from.Offset, err = s.startOfLast(q.Lines)
		if err != nil {
			return api.LogChunk{}, err
		}
		if q.Times {
			s.limitMarks(&from, q.Lines)
		}
	}
	chunk := api.LogChunk{Gap: from.Offset < s.first() || from.Offset > s.end()}
	if chunk.Gap {
		from.Offset, from.Marks = s.first(), 0
	}

	chunk.Text, err = s.text(from.Offset, from.Offset+chunkBytes)
	if end := bytes.LastIndexByte(chunk.Text, '\n'); from.Offset+int64(len(chunk.Text)) < s.end() && end >= 0 {
		chunk.Text = chunk.Text[:end+1]
	}
	chunk.End = from
	if q.Times {
		s.addStamps(&chunk, from)
	}
	chunk.End.Offset += int64(len(chunk.Text))
	chunk.Remaining = s.end() - chunk.End.Offset
	return chunk, err
}

// addStamps gives a chunk its times and marks, and shortens it if those are too many.
func (s snapshot) addStamps(chunk *api.LogChunk, from api.LogCursor) {
	// marks counts those at the place of the latest one.
	var marks, markedAt int
	for e := range s.entries(from.Offset) {
		if e.offset > from.Offset+int64(len(chunk.Text)) {
			break
		}
		stamp := api.LogStamp{At: int(max(e.offset-from.Offset, 0)), Time: time.UnixMicro(e.micros).UTC(), Mark: e.mark}
		if len(chunk.Stamps) == chunkStamps {
			chunk.Text, chunk.MoreStamps = chunk.Text[:stamp.At], true
			break
		}
		if e.offset < from.Offset {
			chunk.Stamps = nil
		} else if e.mark != "" {
			if stamp.At != markedAt {
				marks, markedAt = 0, stamp.At
			}
			marks++
		}
		alreadyRead := e.offset < from.Offset || stamp.At == 0 && marks <= from.Marks
		if e.mark == "" || !alreadyRead {
			chunk.Stamps = append(chunk.Stamps, stamp)
		}
	}
	// A time with no output after it belongs to the next chunk.
	chunk.Stamps = slices.DeleteFunc(chunk.Stamps, func(stamp api.LogStamp) bool { return stamp.Mark == "" && stamp.At == len(chunk.Text) })
	chunk.End.Marks = 0
	if markedAt == len(chunk.Text) {
		chunk.End.Marks = marks
	}
}

// limitMarks moves the start of the last lines on until no more than two marks for each are
// left, or a component that keeps crashing without a word would have all its launches shown.
func (s snapshot) limitMarks(from *api.LogCursor, lines int) {
	var offsets []int64
	for e := range s.entries(from.Offset) {
		if e.mark != "" && e.offset >= from.Offset {
			offsets = append(offsets, e.offset)
		}
	}
	if surplus := len(offsets) - 2*min(lines, len(offsets)); surplus > 0 {
		from.Offset = offsets[surplus-1]
		from.Marks = surplus - slices.Index(offsets, from.Offset)
	}
}

func (s snapshot) startOfLast(lines int) (int64, error) {
	if lines == 0 {
		return s.end(), nil
	}
	// The line feed at the very end begins no line.
	for end := s.end() - 1; end > s.first(); {
		start := max(s.first(), end-32<<10)
		block, err := s.text(start, end)
		if err != nil {
			return 0, err
		}
		for i := bytes.LastIndexByte(block, '\n'); i >= 0; i = bytes.LastIndexByte(block[:i], '\n') {
			lines--
			if lines == 0 {
				return start + int64(i) + 1, nil
			}
		}
		end = start
	}
	return s.first(), nil
}
