package sigmf

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"time"

	"terraform-provider-rh/agent/internal/redhawk/bulkio"
)

const (
	// A time stamp that is further than this, and than half a sample, from where the samples
	// before it lead begins a new capture. Those from a computer's clock get more room.
	stampTolerance    = time.Microsecond
	cpuStampTolerance = 10 * time.Millisecond
	// maxEntries bounds the captures and annotations of a recording. The stream then goes on in the next.
	maxEntries = 100_000
)

// Summary describes a recording that is complete.
type Summary struct {
	// Name is the path of its files without their extensions, or empty for one that went to a writer.
	Name       string  `json:"name"`
	Stream     string  `json:"stream"`
	Datatype   string  `json:"datatype"`
	SampleRate float64 `json:"sample_rate,omitempty"`
	Samples    int64   `json:"samples"`
	Gaps       int     `json:"gaps"`
	// Dropped counts the samples in the gaps. Estimated is set if some were sent while the port was disconnected.
	Dropped   int64 `json:"dropped"`
	Estimated bool  `json:"estimated,omitempty"`
}

// gap is what has been lost since the last sample that was written.
type gap struct {
	samples int64
	paused  time.Duration
}

// recording has the samples of one stream, for as long as their format stays the same.
type recording struct {
	Summary
	meta       metadata
	sampleSize int64
	// files is nil if only the samples are wanted.
	files *files
	data  io.Writer
	say   func(format string, arguments ...any)

	// The rest is of the latest capture. began is zero if its time is not known.
	sri     json.RawMessage
	rate    float64
	began   time.Time
	start   int64
	missing gap
}

// write appends samples, which begin a capture unless they continue the one before.
func (r *recording) write(s *stream, stamp bulkio.Time, data []byte) error {
	now := stamp.UTC()
	if r.missing != (gap{}) || !bytes.Equal(s.described, r.sri) || r.jumps(stamp) {
		r.markGap(now)
		c := capture{SampleStart: r.Samples, GlobalIndex: r.Samples + r.Dropped, Frequency: frequencyOf(s.sri)}
		if !now.IsZero() {
			c.Datetime = now.Format(time.RFC3339Nano)
		}
		if !bytes.Equal(s.described, r.sri) {
			c.SRI = s.described
		}
		r.meta.Captures = append(r.meta.Captures, c)
		r.sri, r.rate, r.began, r.start = s.described, samplesPerSecond(s.sri), now, r.Samples
	}
	if r.files == nil {
		r.meta = metadata{Global: r.meta.Global}
	} else if err := r.files.saveSoon(&r.meta); err != nil {
		return err
	}
	written, err := r.data.Write(data)
	r.Samples += int64(written) / r.sampleSize
	return err
}

// lateness is by how many seconds a time is later than the samples so far lead one to expect.
func (r *recording) lateness(now time.Time) (seconds float64, known bool) {
	if now.IsZero() || r.began.IsZero() || r.rate == 0 {
		return 0, false
	}
	return now.Sub(r.began).Seconds() - float64(r.Samples-r.start)/r.rate, true
}

func (r *recording) jumps(stamp bulkio.Time) bool {
	late, known := r.lateness(stamp.UTC())
	if !known {
		return r.began.IsZero() && !stamp.UTC().IsZero()
	}
	tolerance := stampTolerance
	if stamp.FromCPU() {
		tolerance = cpuStampTolerance
	}
	return math.Abs(late) > max(tolerance.Seconds(), 0.5/r.rate)
}

// markGap notes what is missing before a sample of that time, which may be zero. What a port sent while
// it was disconnected was not counted, so it is worked out from the time stamps, or else from the pause's length.
func (r *recording) markGap(next time.Time) {
	if r.missing == (gap{}) {
		return
	}
	dropped := r.missing.samples
	comment := fmt.Sprintf("%d samples were dropped", dropped)
	if paused := r.missing.paused; paused > 0 {
		estimate := float64(dropped) + paused.Seconds()*r.rate
		if late, known := r.lateness(next); known && late*r.rate >= float64(dropped) {
			estimate = late * r.rate
		}
		const absurd = 1 << 45 // An SRI or a time stamp can hold any number, and the sum must not overflow.
		dropped, r.Estimated = int64(math.Round(min(estimate, absurd))), true
		comment = fmt.Sprintf("about %d samples were dropped, and the port was disconnected for %s", dropped, paused.Round(time.Millisecond))
	}
	r.Gaps, r.Dropped, r.missing = r.Gaps+1, r.Dropped+dropped, gap{}
	r.annotate("gap", comment)
	r.say("the reader was too slow for stream %q: after sample %d, %s", r.Stream, r.Samples, comment)
}

func (r *recording) annotate(label, comment string) {
	r.meta.Annotations = append(r.meta.Annotations, annotation{SampleStart: r.Samples, Label: label, Comment: comment})
}

// finish completes the files. If a write has failed, it cuts off the part of a frame that it left.
func (r *recording) finish(failed bool) (err error) {
	r.markGap(time.Time{})
	unit := int64(1)
	if failed {
		unit = max(1, r.meta.Global.Subsize)
	}
	if r.files != nil {
		r.Samples, err = r.files.finish(&r.meta, r.Samples, unit, r.sampleSize)
	}
	return err
}
