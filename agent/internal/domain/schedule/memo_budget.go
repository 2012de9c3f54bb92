package schedule

import (
	"maps"
	"math/bits"
	"slices"

	"terraform-provider-rh/agent/internal/domain/state"
)

const (
	maxMemoBytes = 128 << 20
	// MemoStorageDivisor limits the memos to that part of a small disk or etcd quota.
	MemoStorageDivisor = 16
)

func (sch *Scheduler) memoBudget() int64 {
	if sch.Storage.SizeBytes == 0 {
		return maxMemoBytes
	}
	return min(maxMemoBytes, sch.Storage.SizeBytes/MemoStorageDivisor)
}

// trimMemos keeps the memos within their budget. The newest one does not count, so that
// even one that is larger than the budget is kept, and pushes out no other.
//
// It sorts them into classes by size, and takes the oldest from the class that holds the
// most bytes. So a flood of previews pushes out its own memos, and few of any other size.
func (sch *Scheduler) trimMemos(newest *state.Memo) {
	budget := sch.memoBudget()
	if sch.MemoBytes-newest.Size <= budget {
		return
	}
	var classes [64][]*state.Memo
	var classBytes [64]int64
	for _, m := range slices.Backward(sch.newestFirst(maps.Keys(sch.Memos.Rows))) {
		if m != newest {
			class := bits.Len64(uint64(m.Size))
			classes[class] = append(classes[class], m)
			classBytes[class] += m.Size
		}
	}
	// Freeing a tenth more spares the next previews this work.
	for sch.MemoBytes-newest.Size > budget*9/10 {
		class := slices.Index(classBytes[:], slices.Max(classBytes[:]))
		oldest := classes[class][0]
		classes[class] = classes[class][1:]
		classBytes[class] -= oldest.Size
		sch.Memos.Delete(oldest.Key())
	}
}
