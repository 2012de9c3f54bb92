package daemon

import (
	"runtime"
	"runtime/debug"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestMemoryIsReturnedOnlyWhenQuietAndWorthIt(t *testing.T) {
	const mib = 1 << 20
	assert.True(t, worthReturning(heapUse{}, heapUse{allocated: mib, live: 2 * mib, held: 6 * mib}))
	assert.False(t, worthReturning(heapUse{}, heapUse{allocated: 20 * mib, live: 2 * mib, held: 6 * mib}), "the agent is at work")
	assert.False(t, worthReturning(heapUse{}, heapUse{allocated: mib, live: 200 * mib, held: 204 * mib}), "the collection would cost too much")
}

func TestFreedMemoryCountsAsHeldUntilItIsReturned(t *testing.T) {
	const size = 64 << 20
	before := readHeapUse()
	runtime.KeepAlive(make([]byte, size))
	used := readHeapUse()
	debug.FreeOSMemory()
	assert.GreaterOrEqual(t, used.allocated-before.allocated, uint64(size))
	assert.Less(t, readHeapUse().held+size/2, used.held)
}

func TestALargeHeapIsCollectedAtAPaceOfItsOwn(t *testing.T) {
	for mib, want := range map[uint64]int{0: 100, 63: 100, 64: 200, 300: 100, 400: 50, 10_000: 12} {
		assert.Equal(t, want, gcPercentFor(mib<<20), "%d MiB", mib)
	}
}
