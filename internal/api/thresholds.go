package api

import "slices"

// The names of the thresholds, and of the measurements that they limit.
const (
	CPUIdle        = "cpu_idle"
	MemFree        = "mem_free"
	NICUsage       = "nic_usage"
	Threads        = "threads"
	FilesAvailable = "files_available"
	LoadAvg        = "load_avg"
	ShmFree        = "shm_free"
)

// ThresholdOff switches a threshold off. One of 0 makes the node BUSY.
const ThresholdOff = -1

// Thresholds say when a node is BUSY.
type Thresholds struct {
	CPUIdle        *float64 `json:"cpu_idle,omitempty"`
	MemFree        *float64 `json:"mem_free,omitempty"`
	NICUsage       *float64 `json:"nic_usage,omitempty"`
	Threads        *float64 `json:"threads,omitempty"`
	FilesAvailable *float64 `json:"files_available,omitempty"`
	LoadAvg        *float64 `json:"load_avg,omitempty"`
	ShmFree        *float64 `json:"shm_free,omitempty"`
	Ignore         *bool    `json:"ignore,omitempty"`
}

// Gauge describes one measurement and its threshold.
type Gauge struct {
	Name, Unit string
	// Meaning is a noun phrase for what is measured.
	Meaning string
	Default float64
	// Ceiling is set if the threshold is crossed from below.
	Ceiling bool

	most  float64
	field func(Thresholds) *float64
}

// Gauges has REDHAWK's units and defaults, but for load_avg, which is off.
var Gauges = []Gauge{
	{CPUIdle, "%", "idle processor time", 10, false, 100, func(t Thresholds) *float64 { return t.CPUIdle }},
	{MemFree, "MB", "available memory", 10, false, MaxMemoryMB, func(t Thresholds) *float64 { return t.MemFree }},
	{NICUsage, "MB/s", "traffic of the busiest interface", 900, true, MaxMemoryMB, func(t Thresholds) *float64 { return t.NICUsage }},
	{Threads, "%", "share of threads still available", 3, false, 100, func(t Thresholds) *float64 { return t.Threads }},
	{FilesAvailable, "%", "share of file handles still available", 3, false, 100, func(t Thresholds) *float64 { return t.FilesAvailable }},
	{LoadAvg, "%", "one-minute load average against the cores", ThresholdOff, true, 1e6, func(t Thresholds) *float64 { return t.LoadAvg }},
	{ShmFree, "MB", "free space in /dev/shm", 10, false, MaxMemoryMB, func(t Thresholds) *float64 { return t.ShmFree }},
}

// GaugeNamed returns one of Gauges.
func GaugeNamed(name string) Gauge {
	return Gauges[slices.IndexFunc(Gauges, func(g Gauge) bool { return g.Name == name })]
}

// Threshold returns the one that t sets for the gauge, or the default.
func (g Gauge) Threshold(t Thresholds) float64 { return Value(g.field(t), g.Default) }

func (t Thresholds) check(c *checker) {
	for _, g := range Gauges {
		if limit := g.Threshold(t); limit != ThresholdOff && (limit < 0 || limit > g.most) {
			c.fail(Path{"thresholds", g.Name}, "%v is neither from 0 to %.0f %s nor -1 for off", limit, g.most, g.Unit)
		}
	}
}
