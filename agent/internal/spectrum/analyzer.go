// Package spectrum turns the streams of a BulkIO port into spectra, on the port's node, so that only those travel.
package spectrum

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"terraform-provider-rh/agent/internal/redhawk/bulkio"
	"terraform-provider-rh/internal/api"
)

const (
	// Patience is how long an Analyzer waits for its viewer to ask again. Then it ends, so that a stalled viewer costs the sender nothing.
	Patience   = 2 * time.Second
	maxStreams = 32
)

// Report has a Line for each stream that has sent samples since the Report before.
type Report struct {
	Lines []Line `json:"lines"`
	Note  string `json:"note,omitempty"`
	// Ended is set in the last one, whose Note says why.
	Ended bool `json:"ended,omitempty"`
}

// Analyzer keeps the latest samples of each stream. It transforms them when it is asked, and so never in the sender's time.
type Analyzer struct {
	mu      sync.Mutex
	streams map[string]*stream
	note    bulkio.Note
}

type stream struct {
	portType bulkio.Type
	sri      *bulkio.SRI
	// latest ends with the newest sample, and fresh counts those that have come since the last Report.
	latest []byte
	fresh  int
	ended  bool
}

// NewAnalyzer returns one without streams.
func NewAnalyzer() *Analyzer { return &Analyzer{streams: map[string]*stream{}} }

// Add takes an SRI, a Packet or a Note.
func (a *Analyzer) Add(f bulkio.Frame) {
	a.mu.Lock()
	defer a.mu.Unlock()
	switch {
	case a.note.Final:
	case f.Note != nil:
		a.note = *f.Note
	case f.SRI != nil:
		s := a.stream(f.Type, f.SRI.StreamID)
		if f.SRI.Mode != s.sri.Mode || f.SRI.XDelta != s.sri.XDelta || f.SRI.Subsize != s.sri.Subsize {
			s.latest, s.fresh = nil, 0
		}
		s.sri, s.ended = f.SRI, false
	default:
		a.stream(f.Type, f.Packet.StreamID).add(f.Packet)
	}
}

// stream returns one that is not kept if there are too many.
func (a *Analyzer) stream(t bulkio.Type, id string) *stream {
	s := a.streams[id]
	if s != nil {
		return s
	}
	s = &stream{portType: t, sri: bulkio.DefaultSRI(id)}
	if len(a.streams) < maxStreams {
		a.streams[id] = s
	} else {
		a.note.Text = fmt.Sprintf("only %d of the port's streams are shown", maxStreams)
	}
	return s
}

func (s *stream) add(p *bulkio.Packet) {
	size, data := s.sri.SampleSize(s.portType), s.portType.Numbers(p)
	data = data[:len(data)/size*size]
	s.fresh, s.ended = s.fresh+len(data)/size, p.EOS
	keep := s.wanted() * size
	s.latest = last(append(s.latest, last(data, keep)...), keep)
}

func last(data []byte, count int) []byte { return data[max(0, len(data)-count):] }

// Ended reports whether it has been given a final Note.
func (a *Analyzer) Ended() bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.note.Final
}

// Report returns the spectra of what has come since it was last called.
func (a *Analyzer) Report() Report {
	a.mu.Lock()
	report := Report{Lines: []Line{}, Note: a.note.Text, Ended: a.note.Final}
	var changed []stream
	for id, s := range api.Sorted(a.streams) {
		if s.fresh > 0 {
			changed = append(changed, stream{portType: s.portType, sri: s.sri, latest: slices.Clone(s.latest), fresh: s.fresh})
		}
		s.fresh = 0
		if s.ended {
			delete(a.streams, id)
		}
	}
	a.mu.Unlock()
	for _, s := range changed {
		if line := s.line(); len(line.Values) > 0 {
			report.Lines = append(report.Lines, line)
		}
	}
	return report
}

// Answer writes a Report for each byte that it reads. It returns nil after the last.
func (a *Analyzer) Answer(viewer io.ReadWriter) error {
	stalled := time.AfterFunc(Patience, func() {
		a.Add(bulkio.Frame{Note: &bulkio.Note{Text: "the viewer has stopped asking", Final: true}})
	})
	defer stalled.Stop()
	for {
		if _, err := io.ReadFull(viewer, make([]byte, 1)); err != nil {
			return err
		}
		stalled.Reset(Patience)
		report := a.Report()
		if err := json.NewEncoder(viewer).Encode(report); err != nil || report.Ended {
			return err
		}
	}
}
