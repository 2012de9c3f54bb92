package sandbox

import (
	"math"
	"slices"
	"sync"

	"golang.org/x/sys/unix"
)

// A fork copies every descriptor of its parent, and the agent has some for each component. So
// that a launch does not get slower with their number, the child shares the agent's table at
// first, and then copies only its beginning, where its own three streams have been put.

// lowSlots holds sets of descriptors with low numbers, one for each stream of a child. They are taken
// at the agent's start, for Probe. While a set is not in use, it has copies of the agent's input.
var lowSlots = sync.OnceValue(func() chan []uintptr {
	slots := make(chan []uintptr, cap(turns))
	for range cap(slots) {
		var set []uintptr
		for range 3 {
			fd, err := unix.FcntlInt(0, unix.F_DUPFD_CLOEXEC, 0)
			if err != nil {
				return slots
			}
			set = append(set, uintptr(fd))
		}
		slots <- set
	}
	return slots
})

// lowCopies returns copies of the streams with low numbers, and the function that closes them. If
// children that hang have all the slots, it returns the streams themselves.
func lowCopies(streams []uintptr) (copies []uintptr, release func()) {
	var set []uintptr
	select {
	case set = <-lowSlots():
	default:
		return streams, func() {}
	}
	release = func() {
		for _, slot := range set {
			_ = unix.Dup3(0, int(slot), unix.O_CLOEXEC) // Both are open.
		}
		lowSlots() <- set
	}
	for i, stream := range streams {
		err := unix.Dup3(int(stream), int(set[i]), unix.O_CLOEXEC)
		if err != nil {
			return streams, release
		}
	}
	return set[:len(streams)], release
}

// copyOnly follows the clone, and has the child copy no descriptor above those that it needs.
func (c *script) copyOnly(needed []uintptr) {
	highest := slices.Max(append(needed, uintptr(unix.Stderr)))
	c.add(unix.SYS_CLOSE_RANGE, highest+1, math.MaxUint32, unix.CLOSE_RANGE_UNSHARE)
}
