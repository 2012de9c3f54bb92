package api

import (
	"math"
	"slices"
)

// ApplicationUtilization stands, in a filter of components, for their sum.
const ApplicationUtilization = "application utilization"

// MetricNames lists what a filter of metrics can hold.
var MetricNames = []string{"cores", "memory", "processes", "threads", "files", "valid", "shared", "componenthost"}

// Usage is what all the processes of a component use.
type Usage struct {
	Cores     float64 `json:"cores"`
	MemoryMB  float64 `json:"memory_mb"`
	Processes int     `json:"processes"`
	Threads   int     `json:"threads"`
	Files     int     `json:"files"`
}

// Plus returns the sum.
func (u Usage) Plus(o Usage) Usage {
	return Usage{u.Cores + o.Cores, u.MemoryMB + o.MemoryMB, u.Processes + o.Processes, u.Threads + o.Threads, u.Files + o.Files}
}

// Metrics are REDHAWK's. One is nil if it was filtered out, or is not valid.
type Metrics struct {
	Cores         *float64 `json:"cores,omitempty"`
	Memory        *float64 `json:"memory,omitempty"`
	Processes     *int     `json:"processes,omitempty"`
	Threads       *int     `json:"threads,omitempty"`
	Files         *int     `json:"files,omitempty"`
	Valid         *bool    `json:"valid,omitempty"`
	Shared        *bool    `json:"shared,omitempty"`
	ComponentHost *string  `json:"componenthost,omitempty"`
}

// MetricsFilter picks components and metrics. An empty list means all.
type MetricsFilter struct {
	Components []string
	Metrics    []string
	// References adds those of components and external ports. A viewer gets none.
	References bool
}

// Wants reports whether the filter lets a component through.
func (f MetricsFilter) Wants(component string) bool {
	return len(f.Components) == 0 || slices.Contains(f.Components, component)
}

// Apply returns the wanted metrics of a usage, which is nil if it could not be
// measured. host is the component whose process it is, or "" for a sum.
func (f MetricsFilter) Apply(usage *Usage, host string, shared bool) Metrics {
	m := Metrics{Valid: wanted(f, "valid", usage != nil)}
	if usage == nil {
		return m
	}
	m.Cores, m.Memory = wanted(f, "cores", thousandths(usage.Cores)), wanted(f, "memory", thousandths(usage.MemoryMB))
	m.Processes, m.Threads, m.Files = wanted(f, "processes", usage.Processes), wanted(f, "threads", usage.Threads), wanted(f, "files", usage.Files)
	if host != "" {
		m.Shared, m.ComponentHost = wanted(f, "shared", shared), wanted(f, "componenthost", host)
	}
	return m
}

func thousandths(x float64) float64 { return math.Round(x*1000) / 1000 }

func wanted[T any](f MetricsFilter, name string, value T) *T {
	if len(f.Metrics) > 0 && !slices.Contains(f.Metrics, name) {
		return nil
	}
	return &value
}

// WaveformMetrics is a waveform at this moment.
type WaveformMetrics struct {
	ID                     string                      `json:"id"`
	Name                   string                      `json:"name"`
	Status                 WaveformStatus              `json:"status"`
	Troubles               []Trouble                   `json:"troubles,omitempty"`
	Components             map[string]ComponentMetrics `json:"components"`
	ApplicationUtilization *Metrics                    `json:"application_utilization,omitempty"`
	// ExternalPorts holds references by external name.
	ExternalPorts map[string]string `json:"external_ports,omitempty"`
}

// ComponentMetrics is a component at this moment.
type ComponentMetrics struct {
	Node string `json:"node"`
	InstanceStatus
	// UptimeSeconds is the age of its process, or nil if it is not known to have one.
	UptimeSeconds *int64 `json:"uptime_seconds,omitempty"`
	// Tuners are what it holds of radios and devices.
	Tuners []TunerGrant `json:"tuners,omitempty"`
	Metrics
}
