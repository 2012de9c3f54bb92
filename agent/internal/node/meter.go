package node

import (
	"maps"
	"math"
	"time"

	"terraform-provider-rh/agent/internal/gpp"
	"terraform-provider-rh/agent/internal/host"
	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/agent/internal/process"
	"terraform-provider-rh/internal/api"
)

// meter turns the machine's successive samples into loads, and takes the bursts out of those
// that decide something.
type meter struct {
	other  *gpp.Window
	gauges map[string]*gpp.Window
}

// componentMeter does the same for one launch of a component.
type componentMeter struct {
	process *process.Process
	// at is the time of the latest sample, and seconds the processor time in it.
	at      time.Time
	seconds float64
	window  gpp.Window
	memory  steadyMemory
}

// reading is the latest sample of a component.
type reading struct {
	process.Usage
	cores float64
	// steadyCores is its load without bursts, which the domain charges. hasLoad is set once it has been read twice.
	steadyCores float64
	hasLoad     bool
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

func (m *meter) add(sample host.Sample, componentCores float64) nodeapi.Load {
	load := nodeapi.Load{SystemCores: sample.Cores, ComponentCores: componentCores, Gauges: map[string]float64{}, Errors: sample.Errors}
	for _, g := range api.Gauges {
		if value, ok := sample.Gauges[g.Name]; ok {
			load.Gauges[g.Name] = m.steady(g, value)
		}
	}
	load.OtherCores = m.other.Add(max(0, load.SystemCores-load.ComponentCores))
	return load
}

func (c *componentMeter) add(now time.Time, usage process.Usage) reading {
	r := reading{Usage: usage, hasLoad: !c.at.IsZero(), steadyMB: c.memory.add(now, usage.MemoryBytes>>20)}
	if r.hasLoad {
		r.cores = max(0, usage.CPUSeconds-c.seconds) / now.Sub(c.at).Seconds()
		r.steadyCores = c.window.Add(r.cores)
	}
	c.at, c.seconds = now, usage.CPUSeconds
	return r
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

// A measurement is reported at once if it has moved by more than a tenth,
// and by more than the least step for its kind. Smaller moves are mostly noise.
const (
	noticeablePart = 0.1
	// A component's and the machine's steps are in cores, and a gauge's is in its own unit.
	componentStep, machineStep, gaugeStep = 0.05, 0.1, 1
)

func moved(from, to, leastStep float64) bool {
	return math.Abs(to-from) > max(leastStep, noticeablePart*from)
}

// isNews reports whether the domain should hear of a reading at once, given the one that it has. The
// state of a paused component depends on the time too, so that always counts.
func (r *reading) isNews(reported *reading) bool {
	return r.Paused || reported.Paused || r.hasLoad != reported.hasLoad || r.steadyMB != reported.steadyMB ||
		moved(reported.steadyCores, r.steadyCores, componentStep)
}

// loadIsNews is isNews for the machine.
func loadIsNews(load, reported nodeapi.Load) bool {
	sameGauges := maps.EqualFunc(reported.Gauges, load.Gauges, func(from, to float64) bool { return !moved(from, to, gaugeStep) })
	sameDisk := api.Value(load.Disk, api.Storage{}).State == api.Value(reported.Disk, api.Storage{}).State
	return !sameGauges || !sameDisk || !maps.Equal(load.Errors, reported.Errors) ||
		moved(reported.OtherCores, load.OtherCores, machineStep) || moved(reported.ComponentCores, load.ComponentCores, machineStep)
}
