package supervise

import (
	"slices"
	"time"

	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/property"
)

// lateCall is how long a call without an answer may still take effect, in a device that answers other calls.
const lateCall = 10 * time.Second

// effect is what a device shows of a call.
type effect int

const (
	effectUnknown effect = iota
	effectSeen
	effectAbsent
)

func (d DeviceReading) lists(tunerID string) bool {
	return slices.ContainsFunc(d.Tuners, func(t api.TunerStatus) bool { return slices.Contains(t.AllocationIDs, tunerID) })
}

// compare returns an allocation as a reading of its device shows it.
func (m *Machine) compare(a Allocated, reading DeviceReading) Allocated {
	if a.Since.After(m.env.Now) { // The clock has been set back.
		a.Since = m.env.Now.UTC()
	}
	if a.Call == None {
		// Somebody else has released it, or its controller.
		if a.Serial != 0 && a.TunerID != "" && reading.Tuners != nil && !reading.lists(a.TunerID) {
			return Allocated{Allocation: a.Allocation, Object: a.Object}
		}
		return a
	}
	switch seen := effectOf(a, reading); {
	case seen == effectSeen:
		return m.tookEffect(a)
	case m.env.Now.Before(a.Since.Add(lateCall)):
		return a
	case seen == effectAbsent:
		a.Call, a.Before = None, nil
		return a
	}
	// To ask again could take a capacity twice, and to release it could give back what was never taken.
	m.warnOfLeak(a, "a reply was lost and the device does not show that capacity")
	return Allocated{
		Allocation: a.Allocation, Object: a.Object, Uncertain: a.Call == Allocate,
		Refusal: "did not answer, and does not show whether it has made the allocation. It is not asked again until it restarts",
	}
}

// effectOf looks for a tuner's id in the device's status. Other allocations are not listed anywhere,
// but a capacity that can be read has moved by just the amount, or not at all.
func effectOf(a Allocated, reading DeviceReading) effect {
	if a.TunerID != "" && reading.Tuners != nil {
		if reading.lists(a.TunerID) == (a.Call == Allocate) {
			return effectSeen
		}
		return effectAbsent
	}
	result := effectUnknown
	for _, p := range a.Properties {
		amount, _ := property.Amount(p)
		before, wasRead := a.Before[p.ID]
		now, isRead := reading.Capacities[p.ID]
		taken := before - now
		if a.Call == Deallocate {
			taken = -taken
		}
		switch {
		case !wasRead || !isRead || amount == 0:
		case taken == 0:
			result = effectAbsent
		case taken/amount > 0.999 && taken/amount < 1.001: // A float has few digits.
			return effectSeen
		default:
			return effectUnknown
		}
	}
	return result
}
