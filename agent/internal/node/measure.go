package node

import (
	"context"
	"maps"
	"slices"
	"time"

	"terraform-provider-rh/agent/internal/gpp"
	"terraform-provider-rh/agent/internal/host"
	"terraform-provider-rh/agent/internal/process"
	"terraform-provider-rh/internal/api"
)

const samplePeriod = time.Second

// meter turns successive readings of processor time into loads.
type meter struct {
	at            time.Time
	systemSeconds float64
	system, other gpp.Window
	components    map[process.Identity]*componentMeter
}

type componentMeter struct {
	seconds float64
	window  gpp.Window
}

func (n *Node) keepMeasuring(ctx context.Context) {
	m := &meter{system: gpp.QuietWindow(), other: gpp.QuietWindow()}
	for failing := false; ctx.Err() == nil; pause(ctx, samplePeriod) {
		err := n.measure(m)
		if err != nil && !failing {
			n.Log.Error("cannot measure the load", "error", err)
		}
		failing = err != nil
	}
}

func (n *Node) measure(m *meter) error {
	owners := n.ownersByProcess()
	usage, err := host.Measure()
	var table process.Table
	if err == nil && len(owners) > 0 {
		table, err = process.ReadTable()
	}
	if err != nil {
		return err
	}
	load, cores := m.add(time.Now(), usage, table.CPUSeconds(slices.Collect(maps.Keys(owners))))
	for id, measured := range cores {
		owners[id].setCores(id, measured)
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	n.load = load
	return nil
}

func (n *Node) ownersByProcess() map[process.Identity]*owner {
	n.mu.Lock()
	defer n.mu.Unlock()
	owners := map[process.Identity]*owner{}
	for _, o := range n.owners {
		if id := o.snapshot().Process; id.PID != 0 {
			owners[id] = o
		}
	}
	return owners
}

// add returns the machine's load, and that of each component read twice or more.
func (m *meter) add(now time.Time, usage host.Usage, seconds map[process.Identity]float64) (api.Load, map[process.Identity]float64) {
	load, cores := api.Load{MemFreeMB: &usage.MemFreeMB}, map[process.Identity]float64{}
	elapsed, ours := now.Sub(m.at).Seconds(), 0.0
	components := make(map[process.Identity]*componentMeter, len(seconds))
	for id, total := range seconds {
		c := m.components[id]
		if c == nil {
			c = &componentMeter{}
		} else {
			sample := max(0, total-c.seconds) / elapsed
			cores[id], ours = c.window.Add(sample), ours+sample
		}
		c.seconds, components[id] = total, c
	}
	if !m.at.IsZero() {
		system := max(0, usage.CPUSeconds-m.systemSeconds) / elapsed
		load.SystemCores, load.OtherCores = m.system.Add(system), m.other.Add(max(0, system-ours))
	}
	m.at, m.systemSeconds, m.components = now, usage.CPUSeconds, components
	return load, cores
}
