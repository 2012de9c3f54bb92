package inventory

import (
	"encoding/binary"
	"unique"
)

// Likeness is equal for states that meet the same requests at the same Score, so
// long as those have no Holding. Names, device paths, holders and the numbers of
// the held units play no part in it.
type Likeness struct{ tree, usage unique.Handle[string] }

// Likeness lets the like nodes of a fleet share one answer.
func (s *State) Likeness() Likeness { return s.likeness }

// shape is all that a search reads of the tree.
func (t *Tree) shape() unique.Handle[string] {
	var b []byte
	for n := range t.providers {
		p := &t.providers[n]
		flags := bit(p.accelerator != "") | bit(t.absent(n))<<1 | bit(p.content.Unknown)<<2 | bit(p.content.Accelerator != "")<<3 | bit(p.content.Failed)<<4
		b = appendNumbers(b, int64(p.parent), int64(flags), int64(len(p.traits)), int64(len(p.pools)))
		for _, trait := range p.traits {
			b = appendText(b, trait)
		}
		for _, i := range p.pools {
			pool := &t.pools[i]
			b = appendNumbers(appendText(b, pool.class), int64(bit(pool.exclusive)), pool.least, pool.most, pool.step)
		}
	}
	return unique.Make(string(b))
}

func (u usage) shape() unique.Handle[string] {
	b := appendNumbers(make([]byte, 0, 256), u.free...)
	for _, l := range u.loads {
		b = appendNumbers(b, int64(l.own), int64(l.exclusive), int64(l.beneath), int64(l.accelerated))
	}
	return unique.Make(string(b))
}

func appendNumbers(b []byte, numbers ...int64) []byte {
	for _, number := range numbers {
		b = binary.AppendVarint(b, number)
	}
	return b
}

func appendText(b []byte, text string) []byte {
	return append(appendNumbers(b, int64(len(text))), text...)
}
