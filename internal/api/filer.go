package api

import (
	"math"
	"path"
	"strconv"
	"time"
)

// A filer's defaults and bounds.
const (
	DefaultMinJobs     = 20
	DefaultMaxJobs     = 1000
	DefaultFilerPeriod = 30 * time.Second
	MinFilerPeriod     = 500 * time.Millisecond
	MaxFilerJobs       = 1_000_000
	MaxLatencyMS       = 3_600_000
)

// The ways to measure a filer under its path.
const (
	SourceProbe    = "probe"
	SourceNFSStats = "nfs_stats"
)

// FilerSources are the values of a filer's source.
var FilerSources = []string{SourceProbe, SourceNFSStats}

// FilerSpec describes shared storage whose jobs are throttled by its latency.
type FilerSpec struct {
	Name           string    `json:"name"`
	Path           *string   `json:"path,omitempty"`
	Source         *string   `json:"source,omitempty"`
	LatencyCommand []string  `json:"latency_command,omitzero"`
	Limits         []float64 `json:"limits,omitzero"`
	MinJobs        *int64    `json:"min_jobs,omitempty"`
	MaxJobs        *int64    `json:"max_jobs,omitempty"`
	Period         *string   `json:"period,omitempty"`
	Preempt        *bool     `json:"preempt,omitempty"`
	Enabled        *bool     `json:"enabled,omitempty"`
}

// LatencyLimits are the borders between a filer's states, in milliseconds.
type LatencyLimits struct{ L1, L2, L3 float64 }

// Target is the latency that the throttle steers to.
func (l LatencyLimits) Target() float64 { return (l.L2 + l.L3) / 2 }

// LatencyLimits returns the limits, or their default.
func (s FilerSpec) LatencyLimits() LatencyLimits {
	if len(s.Limits) != 3 {
		return LatencyLimits{5, 10, 18}
	}
	return LatencyLimits{s.Limits[0], s.Limits[1], s.Limits[2]}
}

// JobRange returns min_jobs and max_jobs. A default gives way to the other bound.
func (s FilerSpec) JobRange() (least, most int) {
	most = int(Value(s.MaxJobs, max(DefaultMaxJobs, Value(s.MinJobs, 0))))
	return int(Value(s.MinJobs, int64(min(DefaultMinJobs, most)))), most
}

// Interval is the time from one sample, and one control cycle, to the next.
func (s FilerSpec) Interval() time.Duration {
	return DurationOr(s.Period, DefaultFilerPeriod)
}

// Preempts reports whether jobs may be suspended.
func (s FilerSpec) Preempts() bool { return Value(s.Preempt, false) }

// Throttles reports whether the filer is enabled.
func (s FilerSpec) Throttles() bool { return Value(s.Enabled, true) }

func (s FilerSpec) check(c *checker) {
	c.name(Path{"name"}, s.Name)
	s.checkSource(c)
	s.checkLimits(c)
	c.count(Path{"min_jobs"}, s.MinJobs, 1, MaxFilerJobs)
	c.count(Path{"max_jobs"}, s.MaxJobs, 1, MaxFilerJobs)
	if least, most := s.JobRange(); least > most && !c.unknown.Cover(Path{"max_jobs"}) {
		c.fail(Path{"min_jobs"}, "min_jobs is %d, which is more than the %d of max_jobs", least, most)
	}
	c.period(s.Period, MinFilerPeriod)
}

func (c *checker) period(text *string, shortest time.Duration) {
	c.duration(Path{"period"}, text)
	if period := DurationOr(text, shortest); period > 0 && period < shortest {
		c.fail(Path{"period"}, "the period is %v, and the shortest is %v", period, shortest)
	}
}

func (s FilerSpec) checkSource(c *checker) {
	c.oneOf(Path{"source"}, s.Source, FilerSources)
	c.optionalCommand(Path{"latency_command"}, s.LatencyCommand)
	if s.Path != nil {
		c.argument(Path{"path"}, *s.Path)
		if !path.IsAbs(*s.Path) {
			c.fail(Path{"path"}, "%.80q is not an absolute path", *s.Path)
		}
	}
	switch {
	case c.unknown.Cover(Path{"path"}) || c.unknown.Cover(Path{"latency_command"}):
	case s.Path == nil && s.LatencyCommand == nil:
		c.fail(Path{"path"}, "set path or latency_command, so that the filer's latency can be measured")
	case s.Path != nil && s.LatencyCommand != nil:
		c.fail(Path{"latency_command"}, "set path or latency_command, not both")
	case s.Path == nil && s.Source != nil:
		c.fail(Path{"source"}, "source says how to measure path; leave it out with latency_command")
	}
}

func (s FilerSpec) checkLimits(c *checker) {
	if s.Limits != nil && len(s.Limits) != 3 {
		c.fail(Path{"limits"}, "give three limits, L1, L2 and L3, not %d", len(s.Limits))
		return
	}
	previous := math.Inf(-1)
	for i, limit := range s.Limits {
		switch at := (Path{"limits", strconv.Itoa(i)}); {
		case c.unknown.Cover(at):
			continue
		case limit < 1 || limit > MaxLatencyMS:
			c.fail(at, "L%d is %v: use from 1.0 to %d ms", i+1, limit, MaxLatencyMS)
		case limit <= previous:
			c.fail(at, "L%d is %v, and must be larger than the %v before it", i+1, limit, previous)
		}
		previous = limit
	}
}

func (c *checker) count(path Path, n *int64, least, most int64) {
	if n != nil && (*n < least || *n > most) {
		c.fail(path, "%d is out of range: use from %d to %d", *n, least, most)
	}
}

func (c *checker) optionalCommand(path Path, command []string) {
	switch {
	case command == nil:
	case len(command) == 0:
		c.fail(path, "the command needs at least a program")
	case command[0] == "":
		c.fail(path.To("0"), "the program's name is empty")
	}
	for i, argument := range command {
		c.argument(path.To(strconv.Itoa(i)), argument)
	}
}
