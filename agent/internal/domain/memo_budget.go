package domain

import (
	"maps"
	"math/bits"
	"slices"
)

const (
	maxMemoBytes = 128 << 20
	// memoStorageDivisor limits the memos to that part of a small disk or etcd quota.
	memoStorageDivisor = 16
)

func (d *Core) memoBudget() int64 {
	if d.storage.SizeBytes == 0 {
		return maxMemoBytes
	}
	return min(maxMemoBytes, d.storage.SizeBytes/memoStorageDivisor)
}

// trimMemos keeps the memos within their budget. The newest one does not count, so that
// even one that is larger than the budget is kept, and pushes out no other.
//
// It sorts them into classes by size, and takes the oldest from the class that holds the
// most bytes. So a flood of previews pushes out its own memos, and few of any other size.
func (d *Core) trimMemos(newest *memo) {
	budget := d.memoBudget()
	if d.memoBytes-newest.size <= budget {
		return
	}
	var classes [64][]*memo
	var classBytes [64]int64
	for _, m := range slices.Backward(d.newestFirst(maps.Keys(d.memos.rows))) {
		if m != newest {
			class := bits.Len64(uint64(m.size))
			classes[class] = append(classes[class], m)
			classBytes[class] += m.size
		}
	}
	// Freeing a tenth more spares the next previews this work.
	for d.memoBytes-newest.size > budget*9/10 {
		class := slices.Index(classBytes[:], slices.Max(classBytes[:]))
		oldest := classes[class][0]
		classes[class] = classes[class][1:]
		classBytes[class] -= oldest.size
		d.memos.delete(oldest.key())
	}
}
