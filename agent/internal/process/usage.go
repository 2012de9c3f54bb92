package process

import (
	"os"
	"time"
)

// Usage is what all the processes of a component use.
type Usage struct {
	// CPUSeconds is the processor time so far.
	CPUSeconds         float64
	ResidentBytes      int64
	Processes, Threads int
	// Paused is set if one of them has been stopped, other than by a debugger.
	Paused bool
}

// Measure returns the usage of every component that has a process.
func (t *Tracker) Measure() (map[*Process]Usage, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	err := t.scan(time.Since(t.lastFullScan) > fullScanEvery)
	usages := make(map[*Process]Usage, len(t.byInstance))
	for _, p := range t.byInstance {
		if err == nil && len(p.members) > 0 {
			usages[p] = p.usageOf(p.members)
		}
	}
	return usages, err
}

// Usage measures one component without waiting for the next sample.
func (p *Process) Usage() Usage {
	members, _ := p.tracker.members(p)
	return p.usageOf(members)
}

func (p *Process) usageOf(members []stat) Usage {
	u := Usage{Processes: len(members)}
	for _, member := range members {
		u.CPUSeconds += float64(member.ticks) / ticksPerSecond
		u.ResidentBytes += member.residentPages * int64(os.Getpagesize())
		u.Threads += member.threads
		u.Paused = u.Paused || member.state == 'T'
	}
	// A cgroup also remembers the time of orphans that have ended.
	if seconds, ok := p.cgroup.cpuSeconds(); ok {
		u.CPUSeconds = seconds
	}
	return u
}

// OpenFiles counts the open files of the processes that the last sample found. That
// takes too long to be a part of every sample.
func (p *Process) OpenFiles() int {
	p.tracker.mu.Lock()
	members := p.members
	p.tracker.mu.Unlock()
	files := 0
	for _, member := range members {
		names, _ := listNames(procFile(member.PID, "fd"))
		files += len(names)
	}
	return files
}
