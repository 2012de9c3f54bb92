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
	// MemoryBytes leaves out the page cache, and counts shared pages once. Only Measure sets it.
	MemoryBytes int64
	// Paused is set if one of them has been stopped, other than by a debugger.
	Paused bool
}

// Measure returns the usage as of the last Scan, and whether the component has run
// since the last call. Only one goroutine may call it.
func (p *Process) Measure(now time.Time) (usage Usage, changed bool) {
	p.tracker.mu.Lock()
	members, changed := p.members, p.changed
	p.changed = false
	p.tracker.mu.Unlock()

	if changed {
		p.usage = p.usageOf(members)
	}
	p.usage.MemoryBytes = p.memory.read(members, now)
	return p.usage, changed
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
	if seconds, ok := p.cgroupSeconds(); ok {
		u.CPUSeconds = seconds
	}
	return u
}

func (p *Process) cgroupSeconds() (float64, bool) {
	group := p.tracker.cgroups.current(p.instance)
	p.tracker.mu.Lock()
	defer p.tracker.mu.Unlock()
	if len(p.members) == 0 {
		return 0, false
	}
	return group.cpuSeconds(&p.cgroupFile)
}

// OpenFiles counts the open files of the processes that the last sample found. That
// takes too long to be a part of every sample.
func (p *Process) OpenFiles() int {
	files := 0
	for _, member := range p.sampled() {
		names, _ := listNames(procFile(member.PID, "fd"))
		files += len(names)
	}
	return files
}
