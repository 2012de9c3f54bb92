package gpp

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/internal/api"
)

func cores(n float64) *Millicores { return new(FromCores(n)) }

func machine(count float64, thresholds api.Thresholds, load nodeapi.Load) *Node {
	return NewNode(api.NodeSpec{Thresholds: &thresholds}, api.Hardware{CPUCores: count, MemoryMB: 1000, DiskMB: 500, NetworkMbps: 100}, load)
}

func TestMillicoresPrintAsCores(t *testing.T) {
	for m, text := range map[Millicores]string{0: "0.0", 3000: "3.0", 1400: "1.4", 250: "0.25", 1: "0.001", 10_000: "10.0"} {
		assert.Equal(t, text, m.String())
	}
}

func TestCharges(t *testing.T) {
	for name, test := range map[string]struct {
		group Group
		want  Millicores
	}{
		"the forecast until sampled":       {Group{Members: []Component{{}}}, 100},
		"a floor replaces the forecast":    {Group{Members: []Component{{Floor: cores(0.05)}}}, 50},
		"a sample replaces the forecast":   {Group{Members: []Component{{Measured: cores(0.02)}}}, 20},
		"load under the floor":             {Group{Members: []Component{{Floor: cores(1), Measured: cores(0.3)}}}, 1000},
		"load over the floor":              {Group{Members: []Component{{Floor: cores(1), Measured: cores(1.3)}}}, 1300},
		"a collocation without a floor":    {Group{Members: []Component{{}, {Floor: cores(1)}}}, 1100},
		"members within the group's floor": {Group{Floor: cores(3), Members: []Component{{}, {Measured: cores(2)}}}, 3000},
		"members past the group's floor":   {Group{Floor: cores(3), Members: []Component{{}, {Floor: cores(2)}, {Measured: cores(2)}}}, 4000},
	} {
		assert.Equal(t, test.want, machine(8, api.Thresholds{}, nodeapi.Load{}).Charge(test.group).Total().CPU, name)
	}
}

func TestWaveformsShareAReservation(t *testing.T) {
	user := machine(8, api.Thresholds{}, nodeapi.Load{}).Charge(Group{Reservation: "r", Members: []Component{{Floor: cores(2), MemoryMB: 10}, {}}})
	assert.Equal(t, Amount{CPU: 3000}, Reserve("r", 3000).Total())
	assert.Equal(t, Amount{CPU: 3000, MemoryMB: 10}, Reserve("r", 3000).Plus(user).Total())
	assert.Equal(t, Amount{CPU: 4000, MemoryMB: 20}, Reserve("r", 3000).Plus(user).Plus(user).Total())
	assert.Equal(t, Amount{CPU: 3000, MemoryMB: 10}, Reserve("r", 3000).Plus(user.Max(user)).Total())
}

func TestEighteenTenthsFitOnePointEight(t *testing.T) {
	n := machine(2, api.Thresholds{}, nodeapi.Load{OtherCores: 0.03})
	var sum Ledger
	for range 18 {
		sum = sum.Plus(n.Charge(Group{Members: []Component{{}}}))
	}
	assert.True(t, n.Holds(sum.Total()))
	assert.False(t, n.Holds(sum.Total().Plus(Amount{CPU: 1})))
}

func TestLimit(t *testing.T) {
	before := Amount{CPU: 2000, MemoryMB: 100, Components: 2}
	open := func(cpu Millicores) Amount { return Amount{cpu, 1000, 500, 100, unlimited} }
	for name, test := range map[string]struct {
		node *Node
		want Amount
		busy string
	}{
		"by default a tenth stays idle":    {machine(8, api.Thresholds{}, nodeapi.Load{}), open(7200), ""},
		"other processes count":            {machine(8, api.Thresholds{}, nodeapi.Load{OtherCores: 1.55}), open(5700), ""},
		"not with cpu_idle off":            {machine(8, api.Thresholds{CPUIdle: new(-1.0)}, nodeapi.Load{OtherCores: 8}), open(8000), ""},
		"ignore makes no CPU test":         {machine(1, api.Thresholds{Ignore: new(true), CPUIdle: new(0.0)}, nodeapi.Load{}), open(unlimited), ""},
		"a threshold of 0":                 {machine(8, api.Thresholds{CPUIdle: new(0.0)}, nodeapi.Load{}), before, "cpu_idle threshold is 0"},
		"a crossed threshold":              {machine(8, api.Thresholds{}, nodeapi.Load{Gauges: map[string]float64{api.MemFree: 9}}), before, "its mem_free is 9.0 MB, under the threshold of 10"},
		"oversubscribed keeps what it has": {machine(2, api.Thresholds{}, nodeapi.Load{}), before, "2.0 cores are subscribed, over its maximum of 1.8"},
	} {
		assert.Equal(t, test.want, test.node.Limit(before), name)
		assert.Contains(t, test.node.BusyReason(before), test.busy, name)
		assert.Equal(t, test.busy != "", test.node.UsageState(before, true) == api.UsageBusy, name)
	}
}

func TestABurstDecidesNothing(t *testing.T) {
	w := QuietWindow()
	for range WindowSize / 2 {
		assert.Zero(t, w.Add(2))
	}
	assert.InDelta(t, 2, w.Add(2), 0, "load that lasts counts")
	assert.Zero(t, w.Add(0), "and stops counting as soon as it ends")
}
