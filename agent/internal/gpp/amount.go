// Package gpp is the capacity rule of a node, named after REDHAWK's general
// purpose processor. The solver, the commit, the usage state and the
// explanations all ask it. It does no I/O and reads no clock.
package gpp

import (
	"fmt"
	"math"
	"strings"
)

// Millicores counts CPU in whole thousandths, so that 18 × 0.1 fits 1.8.
type Millicores int64

// FromCores rounds a number of cores.
func FromCores(cores float64) Millicores { return Millicores(math.Round(cores * 1000)) }

// Optional converts a number of cores that may be absent.
func Optional(cores *float64) *Millicores {
	if cores == nil {
		return nil
	}
	return new(FromCores(*cores))
}

// Cores returns m as a number of cores.
func (m Millicores) Cores() float64 { return float64(m) / 1000 }

// String writes m in cores, with one to three decimals.
func (m Millicores) String() string {
	text := fmt.Sprintf("%.3f", m.Cores())
	return text[:len(text)-2] + strings.TrimRight(text[len(text)-2:], "0")
}

// Amount is a quantity of each thing that a node can run out of. It is too large
// for the compiler to keep in registers, so what the solver does for every node
// works in place.
type Amount struct {
	CPU         Millicores
	MemoryMB    int64
	DiskMB      int64
	NetworkMbps int64
	// Components counts those outside reservations. Only a BUSY node limits it.
	Components int64
}

// Add adds b to a.
func (a *Amount) Add(b *Amount) {
	a.CPU += b.CPU
	a.MemoryMB += b.MemoryMB
	a.DiskMB += b.DiskMB
	a.NetworkMbps += b.NetworkMbps
	a.Components += b.Components
}

// Subtract takes b from a.
func (a *Amount) Subtract(b *Amount) {
	a.CPU -= b.CPU
	a.MemoryMB -= b.MemoryMB
	a.DiskMB -= b.DiskMB
	a.NetworkMbps -= b.NetworkMbps
	a.Components -= b.Components
}

// Covers reports whether cost fits into a.
func (a *Amount) Covers(cost *Amount) bool {
	return cost.CPU <= a.CPU && cost.MemoryMB <= a.MemoryMB && cost.DiskMB <= a.DiskMB &&
		cost.NetworkMbps <= a.NetworkMbps && cost.Components <= a.Components
}

// Copies is how many times cost fits into a, up to most.
func (a *Amount) Copies(cost *Amount, most int64) int64 {
	limit := func(room, each int64) {
		if each > 0 {
			most = min(most, room/each)
		}
	}
	limit(int64(a.CPU), int64(cost.CPU))
	limit(a.MemoryMB, cost.MemoryMB)
	limit(a.DiskMB, cost.DiskMB)
	limit(a.NetworkMbps, cost.NetworkMbps)
	limit(a.Components, cost.Components)
	return most
}

// raise makes each quantity at least b's.
func (a *Amount) raise(b *Amount) {
	a.CPU = max(a.CPU, b.CPU)
	a.MemoryMB = max(a.MemoryMB, b.MemoryMB)
	a.DiskMB = max(a.DiskMB, b.DiskMB)
	a.NetworkMbps = max(a.NetworkMbps, b.NetworkMbps)
	a.Components = max(a.Components, b.Components)
}

// Lower makes each quantity at most b's.
func (a *Amount) Lower(b *Amount) {
	a.CPU = min(a.CPU, b.CPU)
	a.MemoryMB = min(a.MemoryMB, b.MemoryMB)
	a.DiskMB = min(a.DiskMB, b.DiskMB)
	a.NetworkMbps = min(a.NetworkMbps, b.NetworkMbps)
	a.Components = min(a.Components, b.Components)
}

// Plus returns a + b.
func (a Amount) Plus(b Amount) Amount {
	a.Add(&b)
	return a
}

// Minus returns a − b.
func (a Amount) Minus(b Amount) Amount {
	a.Subtract(&b)
	return a
}

// Max returns the greater of each quantity.
func (a Amount) Max(b Amount) Amount {
	a.raise(&b)
	return a
}

// Min returns the lesser of each quantity.
func (a Amount) Min(b Amount) Amount {
	a.Lower(&b)
	return a
}
