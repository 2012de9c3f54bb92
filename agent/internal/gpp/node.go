package gpp

import (
	"fmt"
	"strings"

	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/internal/api"
)

const (
	// unlimited is above any sum of valid charges, and can itself be summed over a fleet.
	unlimited = 1 << 45
	// loadStep is the grain in which other processes' load counts. Less is an
	// idle machine's noise, which would make an exact fit a matter of luck.
	loadStep Millicores = 100
)

// Node is the capacity of one machine under one load. It does not change once
// it is made, so it may be shared between goroutines.
type Node struct {
	// Forecast is the charge of a component with no floor and no measurement.
	Forecast Millicores

	// limit is the most that may be charged while the node is not BUSY.
	limit Amount
	// foreign is the load of other processes, as far as it counts.
	maximum, foreign Millicores
	crossings        []Crossing

	MemoryMB, DiskMB, NetworkMbps int64
	componentLoad, systemLoad     Millicores
}

// NewNode combines what was configured, detected and measured.
func NewNode(spec api.NodeSpec, detected api.Hardware, load nodeapi.Load) *Node {
	hardware, thresholds := spec.Hardware(detected), api.Value(spec.Thresholds, api.Thresholds{})
	n := &Node{
		Forecast: FromCores(api.Value(spec.ReservedCapacityPerComponent, api.DefaultComponentForecast)),
		MemoryMB: hardware.MemoryMB, DiskMB: hardware.DiskMB, NetworkMbps: hardware.NetworkMbps,
		maximum: FromCores(hardware.CPUCores), componentLoad: FromCores(load.ComponentCores), systemLoad: FromCores(load.SystemCores),
	}
	if idle := api.GaugeNamed(api.CPUIdle).Threshold(thresholds); idle != api.ThresholdOff {
		n.maximum = FromCores(n.maximum.Cores() * (1 - idle/100))
		n.foreign = FromCores(load.OtherCores) / loadStep * loadStep
	}
	n.limit = Amount{unlimited, n.MemoryMB, n.DiskMB, n.NetworkMbps, unlimited}
	if !api.Value(thresholds.Ignore, false) {
		n.limit.CPU, n.crossings = n.maximum-n.foreign, crossings(thresholds, load.Gauges)
	}
	return n
}

// Maximum is the most that may be subscribed.
func (n *Node) Maximum() Millicores { return n.maximum }

// Subscribed is the charges plus the load of other processes.
func (n *Node) Subscribed(charged Amount) Millicores { return charged.CPU + n.foreign }

// Crossings lists the thresholds that are crossed. The caller must not change the list.
func (n *Node) Crossings() []Crossing { return n.crossings }

func (n *Node) busy(charged Millicores) bool { return len(n.crossings) > 0 || charged > n.limit.CPU }

// BusyReason says why the node takes no new work, or is empty.
func (n *Node) BusyReason(charged Amount) string {
	var reasons []string
	for _, crossing := range n.crossings {
		reasons = append(reasons, crossing.Reason)
	}
	if len(reasons) == 0 && n.busy(charged.CPU) {
		return fmt.Sprintf("%s cores are subscribed, over its maximum of %s", n.Subscribed(charged), n.maximum)
	}
	return strings.Join(reasons, " and ")
}

// Utilization is REDHAWK's account of the node's cores.
func (n *Node) Utilization(charged Amount) api.Utilization {
	return api.Utilization{
		Description: "CPU cores", ComponentLoad: n.componentLoad.Cores(), SystemLoad: n.systemLoad.Cores(),
		Subscribed: n.Subscribed(charged).Cores(), Maximum: n.maximum.Cores(),
	}
}

// UsageState sums up the node as REDHAWK does.
func (n *Node) UsageState(charged Amount, hasComponents bool) api.UsageState {
	switch {
	case n.busy(charged.CPU):
		return api.UsageBusy
	case hasComponents:
		return api.UsageActive
	}
	return api.UsageIdle
}

// Limit is the most that the charges on the node may come to after a change,
// given what they are before it. It is never less than that, so a change that
// adds no charge always passes.
func (n *Node) Limit(before Amount) Amount {
	n.raiseToLimit(&before)
	return before
}

func (n *Node) raiseToLimit(charged *Amount) {
	if !n.busy(charged.CPU) {
		charged.raise(&n.limit)
	}
}

// Room sets room to what the Limit leaves beside others, for a change that gives
// up held. It returns the cores that others leave of the maximum, which differ
// from room's where the node is BUSY or makes no CPU test.
func (n *Node) Room(room *Amount, others, held *Ledger) (free Millicores) {
	var pooledBefore, pooledByOthers Millicores
	if others.pools != nil || held.pools != nil {
		pooledBefore, pooledByOthers = pooled(others.pools, held.pools), pooled(others.pools, nil)
	}
	*room = others.own
	room.Add(&held.own)
	room.CPU += pooledBefore
	n.raiseToLimit(room)
	room.Subtract(&others.own)
	room.CPU -= pooledByOthers
	return n.maximum - n.foreign - others.own.CPU - pooledByOthers
}

// Holds reports whether the charges are within the node's size.
func (n *Node) Holds(charged Amount) bool { return n.limit.Covers(&charged) }
