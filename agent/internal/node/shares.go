package node

import (
	"fmt"
	"time"

	"terraform-provider-rh/agent/internal/node/supervise"
	"terraform-provider-rh/agent/internal/process"
	"terraform-provider-rh/internal/api"
)

const (
	// peakHold is how long a component stays charged for memory that it has given back.
	peakHold = 10 * time.Second
	// A change of less than one part in memoryGrain is not followed.
	memoryGrain = 50
	// overMemoryPause is the least time between two events about an instance that is over its memory_mb.
	overMemoryPause = 10 * time.Minute
)

// steadyMemory is the memory that a component is charged. It rises at once, since memory cannot be taken
// back as CPU can. It falls late and ignores small changes, so that plans do not flap.
type steadyMemory struct {
	mb int64
	// confirmed is when a sample last came near mb.
	confirmed time.Time
}

func (s *steadyMemory) add(now time.Time, mb int64) int64 {
	grain := s.mb / memoryGrain
	if mb > s.mb+grain || mb < s.mb-grain && now.Sub(s.confirmed) >= peakHold {
		s.mb = mb
	}
	if mb >= s.mb-grain {
		s.confirmed = now
	}
	return s.mb
}

// overMemory is whether an instance uses more than its memory_mb, and when that was last told.
type overMemory struct {
	over bool
	told time.Time
}

// enforceShare holds an instance to its floors and limits, by its latest sample.
func (in *instance) enforceShare(now time.Time, p *process.Process, r *supervise.Record, read reading) {
	// It goes over at once, and comes back under only when its charge does.
	usedMB, floor, was := read.MemoryBytes>>20, r.Share.MemoryMB, &in.overMemory
	over := floor > 0 && (usedMB > floor || was.over && read.steadyMB > floor)
	if over && !was.over && now.Sub(was.told) >= overMemoryPause {
		was.told = now
		in.node.emit(r.Event(api.EventOverMemory, fmt.Sprintf("uses %d MB, over its memory_mb of %d, and is the first to be killed if memory runs out", usedMB, floor)))
	}
	was.over = over
	err := p.Enforce(r.Share, read.MemoryBytes, over)
	if err != nil {
		in.node.logAbout(*r, "cannot apply the component's floors and limits", "error", err)
	}
}
