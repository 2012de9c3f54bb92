package gpp

import (
	"fmt"
	"strings"

	"terraform-provider-rh/internal/api"
)

const (
	// unlimited is above any sum of valid charges, and can itself be summed over a fleet.
	unlimited = 1 << 45
	// loadStep is the grain in which other processes' load counts. Less is an
	// idle machine's noise, which would make an exact fit a matter of luck.
	loadStep Millicores = 100
)

// Node is the capacity of one machine.
type Node struct {
	Cores    Millicores
	MemoryMB int64
	// Forecast is the charge of a component with no floor and no measurement.
	Forecast Millicores

	thresholds api.Thresholds
	cpuIdle    float64
	ignore     bool
	load       api.Load
}

// NewNode combines what was configured, detected and measured.
func NewNode(spec api.NodeSpec, detected api.Hardware, load api.Load) Node {
	hardware, thresholds := spec.Hardware(detected), api.Value(spec.Thresholds, api.Thresholds{})
	return Node{
		Cores:      FromCores(hardware.CPUCores),
		MemoryMB:   hardware.MemoryMB,
		Forecast:   FromCores(api.Value(spec.ReservedCapacityPerComponent, api.DefaultComponentForecast)),
		thresholds: thresholds,
		cpuIdle:    api.GaugeNamed(api.CPUIdle).Threshold(thresholds),
		ignore:     api.Value(thresholds.Ignore, false),
		load:       load,
	}
}

// Maximum is the most that may be subscribed.
func (n Node) Maximum() Millicores {
	if n.cpuIdle == api.ThresholdOff {
		return n.Cores
	}
	return FromCores(n.Cores.Cores() * (1 - n.cpuIdle/100))
}

// Subscribed is the charges plus the load of other processes.
func (n Node) Subscribed(charged Amount) Millicores {
	if n.cpuIdle == api.ThresholdOff {
		return charged.CPU
	}
	return charged.CPU + FromCores(n.load.OtherCores)/loadStep*loadStep
}

// Free is what is left of the maximum, and negative past it.
func (n Node) Free(charged Amount) Millicores { return n.Maximum() - n.Subscribed(charged) }

// BusyReason says why the node takes no new work, or is empty.
func (n Node) BusyReason(charged Amount) string {
	var reasons []string
	for _, crossing := range n.Crossings() {
		reasons = append(reasons, crossing.Reason)
	}
	if len(reasons) == 0 && !n.ignore && n.Free(charged) < 0 {
		return fmt.Sprintf("%s cores are subscribed, over its maximum of %s", n.Subscribed(charged), n.Maximum())
	}
	return strings.Join(reasons, " and ")
}

// Utilization is REDHAWK's account of the node's cores.
func (n Node) Utilization(charged Amount) api.Utilization {
	return api.Utilization{
		Description: "CPU cores", ComponentLoad: FromCores(n.load.ComponentCores).Cores(), SystemLoad: FromCores(n.load.SystemCores).Cores(),
		Subscribed: n.Subscribed(charged).Cores(), Maximum: n.Maximum().Cores(),
	}
}

// UsageState sums up the node as REDHAWK does.
func (n Node) UsageState(charged Amount, hasComponents bool) api.UsageState {
	switch {
	case n.BusyReason(charged) != "":
		return api.UsageBusy
	case hasComponents:
		return api.UsageActive
	}
	return api.UsageIdle
}

// Limit is the most that the charges on the node may come to after a change,
// given what they are before it. It is never less than that, so a change that
// adds no charge always passes.
func (n Node) Limit(before Amount) Amount {
	if n.BusyReason(before) != "" {
		return before
	}
	limit := Amount{CPU: n.Free(Amount{}), MemoryMB: n.MemoryMB, Components: unlimited}
	if n.ignore {
		limit.CPU = unlimited
	}
	return limit.Max(before)
}

// Holds reports whether the charges are within the node's size.
func (n Node) Holds(charged Amount) bool {
	return (n.ignore || n.Free(charged) >= 0) && charged.MemoryMB <= n.MemoryMB
}
