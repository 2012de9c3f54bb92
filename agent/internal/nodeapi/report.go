package nodeapi

import (
	"encoding/json"
	"time"

	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/internal/api"
)

// Report is all that a node has, sent on every change and at the intervals that the Receipt gives.
type Report struct {
	// Facts is nil if the domain has them already.
	Facts      *model.Facts     `json:"facts,omitempty"`
	Load       Load             `json:"load"`
	Instances  []InstanceReport `json:"instances"`
	Ended      []Ended          `json:"ended,omitempty"`
	Samples    []LatencySample  `json:"samples,omitempty"`
	SeatCounts []SeatCount      `json:"seat_counts,omitempty"`
	// Events are repeated until a report with them has been accepted.
	Events []api.Event `json:"events,omitempty"`
	Made   Moment      `json:"made,omitzero"`
	// Unchanged names the instances that are left out of Instances, as they are the same as in the report that was made
	// at Since. Only a report on a line may have any.
	Unchanged []string `json:"unchanged,omitempty"`
	Since     Moment   `json:"since,omitzero"`
	// OnLine is set by the domain if the report came on a line, so that heartbeats can follow it.
	OnLine bool `json:"-"`
}

// Receipt answers a Report.
type Receipt struct {
	// ReportEvery lets a node report only one in so many samples. A change it reports at once.
	ReportEvery int `json:"report_every"`
	// QuietEvery is after how many samples a node reports though it has nothing new. It counts only if it is more than ReportEvery.
	QuietEvery int `json:"quiet_every,omitempty"`
	// HeartbeatEvery is how often a node on a line is to send a heartbeat while it sends no report.
	HeartbeatEvery time.Duration `json:"heartbeat_every,omitempty"`
}

// Moment orders a machine's reports, whatever becomes of its agent or its wall clock.
type Moment struct {
	Boot string `json:"boot"`
	// BootNumber is higher with each boot. Release 0.1.0 does not send it.
	BootNumber int64         `json:"boot_number,omitempty"`
	Uptime     time.Duration `json:"uptime"`
}

// Before reports whether m is known to be the earlier.
func (m Moment) Before(other Moment) bool {
	if m.Boot != other.Boot {
		return m.BootNumber < other.BootNumber
	}
	return m.Uptime < other.Uptime
}

// Load is what a node measured.
type Load struct {
	// SystemCores and ComponentCores are the latest load of all processes, and of
	// the node's components.
	SystemCores    float64 `json:"system_cores"`
	ComponentCores float64 `json:"component_cores"`
	// OtherCores is the load of all but the components, with bursts taken out.
	OtherCores float64 `json:"other_cores"`
	// Gauges holds each measurement by name, with bursts taken out. One that
	// failed is in Errors, and one that needs a second sample in neither.
	Gauges map[string]float64 `json:"gauges,omitempty"`
	Errors map[string]string  `json:"errors,omitempty"`
	// Disk is that of the data directory.
	Disk *api.Storage `json:"disk,omitempty"`
}

// InstanceReport is one instance in a Report.
type InstanceReport struct {
	ID        string `json:"id"`
	Waveform  string `json:"waveform"`
	Component string `json:"component"`
	api.InstanceStatus
	// Goal is the highest that the node has been given for it.
	Goal model.Goal `json:"goal,omitempty"`
	// Cores is the load of its processes, or nil until it has been sampled.
	Cores    *float64        `json:"cores,omitempty"`
	Recovery json.RawMessage `json:"keepsake,omitempty"`
	// MemoryMB is what its processes hold apart from the page cache, with dips and small changes taken out.
	MemoryMB int64 `json:"memory_mb,omitempty"`
	// FilerLoads is how many of a job's threads have lately been waiting for each filer, by its name or AnyFiler.
	FilerLoads map[string]float64 `json:"filer_loads,omitempty"`
	// Allocations is set for a FRONTEND device, and for an instance that has been given allocations.
	Allocations *model.AllocationReport `json:"allocations,omitempty"`
	// TakenPorts are those of NewPorts that were not free.
	TakenPorts []int `json:"taken_ports,omitempty"`
}

// AnyFiler stands in FilerLoads for all network file systems together. It serves for a filer without a path.
const AnyFiler = "*"

// Ended acknowledges a tombstone: no process of that instance is left.
type Ended struct {
	ID string `json:"id"`
	// KeptDir is the working directory, if the component left files in it.
	KeptDir string `json:"kept_dir,omitempty"`
	// Killed is set if it outlasted its stop_timeout.
	Killed bool `json:"killed,omitempty"`
}

// LatencySample is one node's latest measurement of one filer. At most one of
// the last four fields is set, and none if there was no traffic to measure.
type LatencySample struct {
	Filer string `json:"filer"`
	// Series is drawn anew whenever Sequence starts again, as after a restart.
	Series   string `json:"series"`
	Sequence uint64 `json:"sequence"`

	Milliseconds *float64 `json:"milliseconds,omitempty"`
	Hung         bool     `json:"hung,omitempty"`
	// Absent is set on a node that does not have the filer's path.
	Absent bool   `json:"absent,omitempty"`
	Error  string `json:"error,omitempty"`
}
