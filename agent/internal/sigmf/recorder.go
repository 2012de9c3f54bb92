package sigmf

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"time"

	"golang.org/x/time/rate"

	"terraform-provider-rh/agent/internal/redhawk/bulkio"
	"terraform-provider-rh/internal/api"
)

// maxStreams bounds those that are open at once, since each has a file open.
const maxStreams = 512

// Options say what to record, and where.
type Options struct {
	// Name is the base name of the first recording, which replaces another only with Overwrite.
	// Later ones add -2, -3 and so on, and pass over names that are taken.
	Name      string
	Overwrite bool
	// Raw, in place of a Name, gets the bare samples of one stream.
	Raw io.Writer
	// Stream, if set, is the only one to record.
	Stream string
	// Samples, if set, is how many to record of each stream. Framed data is rounded up to whole frames.
	Samples int64
	// Follow waits for more streams when all have ended.
	Follow bool

	Description, Program string
	// Say tells the user a sentence.
	Say func(format string, arguments ...any)
}

// Recorder writes a recording for each stream, and another whenever a stream's format changes.
type Recorder struct {
	Options
	streams map[string]*stream
	// begun counts the names that have been used or passed over.
	begun    int
	finished []Summary
	// ignored is set once the user has been told of a stream that is not recorded.
	ignored, rounded, failed bool
	gapWarnings              rate.Sometimes
}

type stream struct {
	sri       *bulkio.SRI
	described json.RawMessage
	// recording is nil before the first sample, and once the stream has all that are wanted.
	recording *recording
	samples   int64
	full      bool
}

// NewRecorder creates no file before a sample comes.
func NewRecorder(o Options) *Recorder {
	return &Recorder{Options: o, streams: map[string]*stream{}, gapWarnings: rate.Sometimes{First: 3, Interval: 5 * time.Second}}
}

// Record reads a tap until the streams have ended or have all their samples, or there is an error.
func (r *Recorder) Record(tap io.Reader) error {
	for !r.done() {
		f, err := bulkio.ReadFrame(tap)
		if err != nil {
			return fmt.Errorf("%w: %w", ErrBroken, err)
		}
		if err := r.add(f); err != nil {
			return err
		}
	}
	return nil
}

// ErrBroken is a tap that cannot be read any more.
var ErrBroken = errors.New("the tap has broken off, as when an agent or the network is lost")

func (r *Recorder) done() bool {
	var full bool
	for _, s := range r.streams {
		if s.recording != nil {
			return false
		}
		full = full || s.full
	}
	return len(r.finished) > 0 && (full || !r.Follow)
}

func (r *Recorder) add(f bulkio.Frame) error {
	switch {
	case f.Note != nil && f.Note.Final:
		return errors.New("the tap has ended: " + f.Note.Text)
	case f.Note != nil:
		r.Say("%s", f.Note.Text)
	case f.Gap != nil:
		r.addGap(f)
	case len(r.streams) > maxStreams:
		return fmt.Errorf("the port has more than %d streams at once; pick one with --stream", maxStreams)
	case f.SRI != nil && r.wants(f.SRI.StreamID):
		s := r.stream(f.SRI.StreamID)
		s.sri, s.described = f.SRI, describe(f.SRI)
	case f.Packet != nil && r.wants(f.Packet.StreamID):
		return r.addPacket(f.Type, f.Packet)
	}
	return nil
}

func (r *Recorder) wants(id string) bool {
	wanted := r.Stream == "" || r.Stream == id
	if !wanted && !r.ignored {
		r.ignored = true
		r.Say("only stream %q is recorded, and the port has others, such as %q", r.Stream, id)
	}
	return wanted
}

func (r *Recorder) stream(id string) *stream {
	if r.streams[id] == nil {
		sri := bulkio.DefaultSRI(id)
		r.streams[id] = &stream{sri: sri, described: describe(sri)}
	}
	return r.streams[id]
}

func (r *Recorder) addGap(f bulkio.Frame) {
	for id, s := range r.streams {
		if s.recording == nil || id != f.Gap.StreamID && f.Gap.Paused == 0 {
			continue
		}
		lost := int64(f.Gap.Bytes)
		if f.Type == bulkio.Bit {
			lost *= 8
		}
		s.recording.missing.samples += lost / s.recording.sampleSize
		s.recording.missing.paused += f.Gap.Paused
	}
	if s := r.streams[f.Gap.StreamID]; f.Gap.Bytes > 0 && s != nil && s.samples == 0 {
		r.warn("the reader was too slow: %d bytes of stream %q were dropped before its first sample", f.Gap.Bytes, f.Gap.StreamID)
	}
}

// warn is for what may happen many times a second.
func (r *Recorder) warn(format string, arguments ...any) {
	r.gapWarnings.Do(func() { r.Say(format, arguments...) })
}

func (r *Recorder) addPacket(t bulkio.Type, p *bulkio.Packet) error {
	s := r.stream(p.StreamID)
	size, data := int64(s.sri.SampleSize(t)), t.Numbers(p)
	count := int64(len(data)) / size
	if count > 0 && !s.full {
		if r.Samples > 0 {
			frame := max(1, int64(s.sri.Subsize))
			left := ((r.Samples-s.samples-1)/frame + 1) * frame
			count = min(count, left)
		}
		if err := r.write(s, t, p.Time, data[:count*size]); err != nil {
			r.failed = true
			return err
		}
		s.samples += count
		s.full = r.Samples > 0 && s.samples >= r.Samples
	}
	if p.EOS && s.recording != nil {
		s.recording.markGap(time.Time{})
		s.recording.annotate("end of stream", "")
	}
	if p.EOS && !s.full {
		delete(r.streams, p.StreamID)
	}
	if p.EOS || s.full {
		return r.finish(s)
	}
	return nil
}

func (r *Recorder) write(s *stream, t bulkio.Type, stamp bulkio.Time, data []byte) error {
	f := formatOf(t, s.sri)
	if current := s.recording; current != nil && (current.meta.Global.format != f || current.meta.entries() >= maxEntries) {
		if r.Raw != nil {
			return fmt.Errorf("the stream has changed to %s, which bare samples cannot show; record it to a file", f)
		}
		if err := r.finish(s); err != nil {
			return err
		}
	}
	if s.recording == nil {
		if err := r.begin(s, t, f); err != nil {
			return err
		}
	}
	if convert(t, data) && !r.rounded {
		r.rounded = true
		r.Say("SigMF has no integers of 64 bits, so they are recorded as doubles, which round those beyond 2^53")
	}
	return s.recording.write(s, stamp, data)
}

func (f format) String() string {
	text := f.Datatype
	if f.SampleRate > 0 {
		text += " at " + api.FormatSampleRate(f.SampleRate)
	}
	if f.Subsize > 0 {
		text += fmt.Sprintf(" in frames of %d", f.Subsize)
	}
	return text
}

func (r *Recorder) begin(s *stream, t bulkio.Type, f format) error {
	id := s.sri.StreamID
	next := &recording{
		Summary:    Summary{Stream: id, Datatype: f.Datatype, SampleRate: f.SampleRate},
		sampleSize: int64(s.sri.SampleSize(t)), data: r.Raw, say: r.warn,
		meta: metadata{Annotations: []annotation{}, Global: global{
			format: f, Version: specVersion, Description: r.Description, Recorder: r.Program, StreamID: id, PortType: t,
			Extensions: []extension{{Name: "redhawk", Version: "1.0.0", Optional: true}},
		}},
	}
	if r.Raw != nil {
		r.Stream, s.recording = id, next
		r.Say("writing stream %q: %s", id, f)
		return nil
	}
	created, err := r.createNext()
	if err != nil {
		return err
	}
	next.Name, next.files, next.data, s.recording = created.name, created, created.data, next
	r.Say("recording stream %q to %s: %s", id, created.name+DataExtension, f)
	return nil
}

func (r *Recorder) createNext() (*files, error) {
	for {
		r.begun++
		if r.begun == 1 {
			return createFiles(r.Name, r.Overwrite)
		}
		created, err := createFiles(fmt.Sprintf("%s-%d", r.Name, r.begun), false)
		if !errors.Is(err, fs.ErrExist) {
			return created, err
		}
	}
}

func (r *Recorder) finish(s *stream) error {
	ending := s.recording
	if ending == nil {
		return nil
	}
	s.recording = nil
	err := ending.finish(r.failed)
	if ending.Samples > 0 {
		r.finished = append(r.finished, ending.Summary)
	}
	return err
}

// Close completes the recordings that are open, and describes all that were made.
func (r *Recorder) Close() (made []Summary, err error) {
	for _, s := range api.Sorted(r.streams) {
		err = errors.Join(err, r.finish(s))
	}
	return r.finished, err
}
