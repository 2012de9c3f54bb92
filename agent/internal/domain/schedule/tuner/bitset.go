package tuner

import (
	"iter"
	"math/bits"
)

// bitset is a set of slots. All those of one Matcher have the same length.
type bitset []uint64

func newBitset(size int) bitset { return make(bitset, (size+63)/64) }

func (b bitset) has(i int) bool { return b[i/64]&(1<<(i%64)) != 0 }
func (b bitset) add(i int)      { b[i/64] |= 1 << (i % 64) }
func (b bitset) remove(i int)   { b[i/64] &^= 1 << (i % 64) }

func (b bitset) addAll(other bitset) {
	for w := range b {
		b[w] |= other[w]
	}
}

// setToBoth makes b the intersection of two sets.
func (b bitset) setToBoth(one, other bitset) {
	for w := range b {
		b[w] = one[w] & other[w]
	}
}

// firstShared returns the lowest slot that is in both sets, or none.
func (b bitset) firstShared(other bitset) int {
	for w := range b {
		if both := b[w] & other[w]; both != 0 {
			return w*64 + bits.TrailingZeros64(both)
		}
	}
	return none
}

func (b bitset) count() (count int) {
	for _, word := range b {
		count += bits.OnesCount64(word)
	}
	return count
}

// all ranges over the slots in rising order.
func (b bitset) all() iter.Seq[int] {
	return func(yield func(int) bool) {
		for w, word := range b {
			for ; word != 0; word &= word - 1 {
				if !yield(w*64 + bits.TrailingZeros64(word)) {
					return
				}
			}
		}
	}
}

func (b bitset) hasAnyBelow(limit int) bool {
	first := b.firstShared(b)
	return first != none && first < limit
}
