package logfile

import (
	"bytes"
	"errors"
	"io"
	"iter"
	"os"
	"time"
)

// A reader that meets a rotation tries again this often, and this long after.
const (
	rotationTries = 200
	rotationPause = 5 * time.Millisecond
)

var errRotating = errors.New("the log is being rotated")

// snapshot is the segments of a log at one moment, the older first. It takes no lock,
// since a reader that hangs must not hold up the keeper, and through that the components.
type snapshot []segment

func (l Log) snapshot() (snapshot, error) {
	for try := 1; ; try++ {
		s, err := l.trySnapshot()
		if !errors.Is(err, errRotating) {
			return s, err
		}
		if try == rotationTries {
			// The newer file has been removed, or there is no room to make it.
			older, err := openSegment(l.older(), os.O_RDONLY)
			return snapshot{older}, err
		}
		time.Sleep(rotationPause)
	}
}

func (l Log) trySnapshot() (snapshot, error) {
	newer, err := openSegment(l.path, os.O_RDONLY)
	if err != nil {
		if os.IsNotExist(err) && exists(l.older()) {
			err = errRotating
		}
		return nil, err
	}
	s := snapshot{newer}
	older, err := openSegment(l.older(), os.O_RDONLY)
	switch {
	case err != nil:
	case older.first <= newer.first && older.end >= newer.first:
		older.end = newer.first
		s = snapshot{older, newer}
	default: // Someone has changed it, and it no longer leads up to the newer one.
		older.close()
	}

	// A rotation begins by moving the newer file. If that is still in place, the files belong together.
	opened, _ := newer.text.Stat()
	inPlace, _ := os.Stat(l.path)
	if !os.SameFile(opened, inPlace) {
		s.close()
		return nil, errRotating
	}
	return s, nil
}

func (s snapshot) close() {
	for _, part := range s {
		part.close()
	}
}

func (s snapshot) first() int64 { return s[0].first }

func (s snapshot) end() int64 { return s[len(s)-1].end }

// text returns the output between two offsets.
func (s snapshot) text(from, to int64) ([]byte, error) {
	var parts []io.Reader
	for _, part := range s {
		if start, end := max(from, part.first), min(to, part.end); start < end {
			parts = append(parts, io.NewSectionReader(part.text, start-part.base, end-start))
		}
	}
	text := bytes.NewBuffer(make([]byte, 0, max(min(to, s.end())-max(from, s.first()), 0)+bytes.MinRead))
	_, err := text.ReadFrom(io.MultiReader(parts...))
	return text.Bytes(), err
}

// entries ranges over those from an offset on. Some from before it come first, of which the last
// has the time of the output at that offset.
func (s snapshot) entries(offset int64) iter.Seq[entry] {
	return func(yield func(entry) bool) {
		for _, part := range s {
			for e := range part.index.from(part.index.before(offset)) {
				if e.micros != 0 && e.offset <= part.end && !yield(e) {
					return
				}
			}
		}
	}
}
