package logview

import (
	"context"
	"math"
	"strings"
	"time"

	"terraform-provider-rh/internal/api"
)

// maxLineBytes is the length from which a line that has not ended is shown in parts.
const maxLineBytes = 1 << 20

// Line is a line of output or a mark. Its Text ends with a line feed unless more of it may follow.
type Line struct {
	Component string
	// Time is when its first byte was written. It is zero for output that has no times.
	Time time.Time
	Text string
	Mark bool
}

// source reads one log, chunk by chunk.
type source struct {
	view  *View
	query api.LogQuery
	// lines have been read and not yet taken. partial is a line that may yet be finished.
	lines   []Line
	partial Line
	// left is how much is still to be read of what the log held at first, however fast it grows.
	left     int64
	caughtUp bool
	// err is why the last read failed.
	err error
}

func (v *View) newSource(component string) *source {
	s := &source{view: v, query: v.Query, left: math.MaxInt64}
	s.query.Component, s.query.Wait = component, false
	return s
}

// read adds the next chunk to lines.
func (s *source) read(ctx context.Context) {
	var chunk api.LogChunk
	chunk, s.err = s.view.Read(ctx, s.query)
	if s.err != nil {
		s.caughtUp = true
		return
	}
	if chunk.Gap {
		s.view.warn("a part of the log of " + s.query.Component + " was cut off before it could be read")
		s.endPartial()
	}
	s.query.After = &chunk.End
	s.left = min(s.left-int64(len(chunk.Text)), chunk.Remaining)
	s.caughtUp = s.left < 0 || s.left == 0 && !chunk.MoreStamps
	s.addChunk(chunk)
}

// LinesOf splits a chunk into its lines and marks.
func LinesOf(chunk api.LogChunk) []Line {
	s := source{view: &View{WholeLines: true}}
	s.addChunk(chunk)
	s.endPartial()
	return s.lines
}

func (s *source) addChunk(chunk api.LogChunk) {
	at, written := 0, time.Time{}
	for _, stamp := range chunk.Stamps {
		next := min(max(stamp.At, at), len(chunk.Text))
		s.addOutput(string(chunk.Text[at:next]), written)
		at, written = next, stamp.Time
		if stamp.Mark != "" {
			s.endPartial()
			s.lines = append(s.lines, Line{Component: s.query.Component, Time: stamp.Time, Text: stamp.Mark + "\n", Mark: true})
			written = time.Time{}
		}
	}
	s.addOutput(string(chunk.Text[at:]), written)
	// Where no other line can come between, text is shown without a wait for the end of its line.
	if !s.view.WholeLines {
		s.takePartial()
	}
}

func (s *source) addOutput(text string, written time.Time) {
	for piece := range strings.Lines(text) {
		if s.partial.Text == "" {
			s.partial = Line{Component: s.query.Component, Time: written}
		}
		s.partial.Text += piece
		if strings.HasSuffix(piece, "\n") {
			s.takePartial()
		} else if len(s.partial.Text) >= maxLineBytes {
			s.endPartial()
		}
	}
}

func (s *source) takePartial() {
	if s.partial.Text != "" {
		s.lines, s.partial = append(s.lines, s.partial), Line{}
	}
}

// endPartial gives up the wait for the rest of a line.
func (s *source) endPartial() {
	if s.partial.Text != "" && s.view.WholeLines {
		s.partial.Text += "\n"
	}
	s.takePartial()
}

// fill reads until there is a line, or all that the log held at first has been read.
func (s *source) fill(ctx context.Context) {
	for len(s.lines) == 0 && !s.caughtUp {
		s.read(ctx)
		if s.caughtUp && !s.view.Query.Wait {
			s.endPartial()
		}
	}
}
