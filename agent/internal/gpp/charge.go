package gpp

import "maps"

// Component is what decides the charge of one component.
type Component struct {
	Floor *Millicores
	// Measured is nil until the component has been started and sampled.
	Measured *Millicores
	MemoryMB int64
}

// cpu is the greater of the component's load and its floor. With neither, the
// forecast stands in.
func (c Component) cpu(forecast Millicores) Millicores {
	switch {
	case c.Floor != nil && c.Measured != nil:
		return max(*c.Floor, *c.Measured)
	case c.Floor != nil:
		return *c.Floor
	case c.Measured != nil:
		return *c.Measured
	}
	return forecast
}

// Group is a collocation, or a component on its own.
type Group struct {
	Members []Component
	// At most one of Floor and Reservation is set.
	Floor       *Millicores
	Reservation string
}

// Charge returns what g costs on n.
func (n Node) Charge(g Group) Ledger {
	forecast := n.Forecast
	if g.Floor != nil || g.Reservation != "" {
		forecast = 0 // the group's floor is the forecast for all its members
	}
	var sum Amount
	for _, member := range g.Members {
		sum = sum.Plus(Amount{member.cpu(forecast), member.MemoryMB, 1})
	}
	if g.Reservation != "" {
		return Ledger{own: Amount{MemoryMB: sum.MemoryMB}, pools: map[string]pool{g.Reservation: {drawn: sum.CPU}}}
	}
	if g.Floor != nil {
		sum.CPU = max(sum.CPU, *g.Floor)
	}
	return Ledger{own: sum}
}

// Reserve returns the charge of a reservation itself.
func Reserve(name string, floor Millicores) Ledger {
	return Ledger{pools: map[string]pool{name: {floor: floor}}}
}

// Ledger is a sum of charges on one node. Reservations are kept apart in it,
// because several waveforms can draw on one.
type Ledger struct {
	own   Amount
	pools map[string]pool
}

type pool struct{ floor, drawn Millicores }

// Plus returns the charges of both.
func (l Ledger) Plus(other Ledger) Ledger {
	return Ledger{l.own.Plus(other.own), mergePools(l, other, func(a, b pool) pool {
		return pool{a.floor + b.floor, a.drawn + b.drawn}
	})}
}

// Max returns what must be held for two versions of a waveform, of which only
// one runs at a time.
func (l Ledger) Max(other Ledger) Ledger {
	return Ledger{l.own.Max(other.own), mergePools(l, other, func(a, b pool) pool {
		return pool{max(a.floor, b.floor), max(a.drawn, b.drawn)}
	})}
}

func mergePools(a, b Ledger, merge func(a, b pool) pool) map[string]pool {
	if len(b.pools) == 0 {
		return a.pools
	}
	merged := maps.Clone(b.pools)
	for name, p := range a.pools {
		merged[name] = merge(p, merged[name])
	}
	return merged
}

// Total charges each reservation the greater of its floor and what is drawn on it.
func (l Ledger) Total() Amount {
	total := l.own
	for _, p := range l.pools {
		total.CPU += max(p.floor, p.drawn)
	}
	return total
}
