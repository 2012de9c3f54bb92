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

// Amount is a quantity of each thing that a node can run out of.
type Amount struct {
	CPU      Millicores
	MemoryMB int64
	// Components counts those outside reservations. Only a BUSY node limits it.
	Components int64
}

// Plus returns a + b.
func (a Amount) Plus(b Amount) Amount {
	return Amount{a.CPU + b.CPU, a.MemoryMB + b.MemoryMB, a.Components + b.Components}
}

// Minus returns a − b.
func (a Amount) Minus(b Amount) Amount {
	return Amount{a.CPU - b.CPU, a.MemoryMB - b.MemoryMB, a.Components - b.Components}
}

// Max returns the greater of each quantity.
func (a Amount) Max(b Amount) Amount {
	return Amount{max(a.CPU, b.CPU), max(a.MemoryMB, b.MemoryMB), max(a.Components, b.Components)}
}

// Min returns the lesser of each quantity.
func (a Amount) Min(b Amount) Amount {
	return Amount{min(a.CPU, b.CPU), min(a.MemoryMB, b.MemoryMB), min(a.Components, b.Components)}
}

// Within reports whether a fits into room.
func (a Amount) Within(room Amount) bool {
	return a.CPU <= room.CPU && a.MemoryMB <= room.MemoryMB && a.Components <= room.Components
}
