package node

import (
	"time"

	"terraform-provider-rh/agent/internal/gpp"
	"terraform-provider-rh/agent/internal/host"
	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/agent/internal/process"
	"terraform-provider-rh/internal/api"
)

// meter turns successive samples into loads, and takes the bursts out of those
// that decide something.
type meter struct {
	at         time.Time
	other      *gpp.Window
	gauges     map[string]*gpp.Window
	components map[*process.Process]*componentMeter
}

type componentMeter struct {
	seconds float64
	window  gpp.Window
	memory  steadyMemory
}

// reading is the latest sample of a component.
type reading struct {
	process.Usage
	cores float64
	// steadyCores is its load without bursts, which the domain charges, and nil until it has been read twice.
	steadyCores *float64
	// steadyMB is the memory that the domain charges.
	steadyMB int64
}

func newMeter() *meter {
	m := &meter{other: gpp.QuietWindow(), gauges: map[string]*gpp.Window{}}
	for _, g := range api.Gauges {
		m.gauges[g.Name] = &gpp.Window{}
	}
	m.gauges[api.CPUIdle], m.gauges[api.NICUsage] = gpp.QuietWindow(), gpp.QuietWindow()
	return m
}

func (m *meter) add(now time.Time, sample host.Sample, usages map[*process.Process]process.Usage) (nodeapi.Load, map[*process.Process]reading) {
	load := nodeapi.Load{SystemCores: sample.Cores, Gauges: map[string]float64{}, Errors: sample.Errors}
	for _, g := range api.Gauges {
		if value, ok := sample.Gauges[g.Name]; ok {
			load.Gauges[g.Name] = m.steady(g, value)
		}
	}

	readings := make(map[*process.Process]reading, len(usages))
	components := make(map[*process.Process]*componentMeter, len(usages))
	for p, usage := range usages {
		r, c := reading{Usage: usage}, m.components[p]
		if c == nil {
			c = &componentMeter{}
		} else {
			r.cores = max(0, usage.CPUSeconds-c.seconds) / now.Sub(m.at).Seconds()
			r.steadyCores = new(c.window.Add(r.cores))
		}
		r.steadyMB = c.memory.add(now, usage.MemoryBytes>>20)
		c.seconds, components[p], readings[p] = usage.CPUSeconds, c, r
		load.ComponentCores += r.cores
	}
	load.OtherCores = m.other.Add(max(0, load.SystemCores-load.ComponentCores))
	m.at, m.components = now, components
	return load, readings
}

// forgetRecent drops the samples of a component that is not started, so that they
// do not lower its average once it is.
func (m *meter) forgetRecent(p *process.Process) {
	if c := m.components[p]; c != nil {
		c.window = gpp.Window{}
	}
}

// steady takes the bursts out of a gauge. A window expects values that rise with load,
// so a gauge that falls with load is inverted first.
func (m *meter) steady(g api.Gauge, value float64) float64 {
	window := m.gauges[g.Name]
	switch {
	case g.Ceiling:
		return window.Add(value)
	case g.Name == api.CPUIdle:
		return 100 - window.Add(100-value)
	}
	return -window.Add(-value)
}
