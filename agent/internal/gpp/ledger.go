package gpp

import "maps"

// Ledger is a sum of charges on one node. Reservations are kept apart in it,
// because several waveforms can draw on one. No method changes a Ledger, so
// copies may be shared between goroutines.
type Ledger struct {
	own Amount
	// pools has no empty pool and is nil without any, so that equal sums are equal values.
	pools map[string]pool
}

type pool struct{ floor, drawn Millicores }

func onePool(name string, p pool) map[string]pool {
	if p == (pool{}) {
		return nil
	}
	return map[string]pool{name: p}
}

// Plus returns the charges of both.
func (l Ledger) Plus(other Ledger) Ledger {
	return Ledger{l.own.Plus(other.own), mergePools(l.pools, other.pools, func(a, b pool) pool {
		return pool{a.floor + b.floor, a.drawn + b.drawn}
	})}
}

// Max returns what must be held for two versions of a waveform, of which only
// one runs at a time.
func (l Ledger) Max(other Ledger) Ledger {
	return Ledger{l.own.Max(other.own), mergePools(l.pools, other.pools, func(a, b pool) pool {
		return pool{max(a.floor, b.floor), max(a.drawn, b.drawn)}
	})}
}

func mergePools(a, b map[string]pool, merge func(a, b pool) pool) map[string]pool {
	if len(b) == 0 {
		return a
	}
	merged := make(map[string]pool, len(a))
	maps.Copy(merged, a)
	for name, p := range b {
		merged[name] = merge(a[name], p)
	}
	return merged
}

// Total charges each reservation the greater of its floor and what is drawn on it.
func (l Ledger) Total() Amount {
	l.own.CPU += pooled(l.pools, nil)
	return l.own
}

// CPUInUse leaves out the part of each reservation that nothing draws on.
func (l Ledger) CPUInUse() Millicores {
	for _, p := range l.pools {
		l.own.CPU += p.drawn
	}
	return l.own.CPU
}

// pooled is the charge of the reservations in the sum of two ledgers.
func pooled(a, b map[string]pool) (cpu Millicores) {
	for name, p := range a {
		cpu += max(p.floor+b[name].floor, p.drawn+b[name].drawn)
	}
	for name, p := range b {
		if _, counted := a[name]; !counted {
			cpu += max(p.floor, p.drawn)
		}
	}
	return cpu
}
