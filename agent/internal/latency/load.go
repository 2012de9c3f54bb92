package latency

import (
	"math"
	"sync"
	"sync/atomic"

	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/agent/internal/process"
)

// loadWeight is that of the newest sample. It smooths over some seconds, as jobs read and write in bursts.
const loadWeight = 0.05

// JobLoads measures the load that each job puts on each filer. Linux counts no I/O by both process
// and mount, so it samples how many of the job's threads are waiting for the filer. On average
// that is the job's calls a second times their latency. The zero value is ready for use.
type JobLoads struct {
	sampling atomic.Bool
	mu       sync.Mutex
	loads    map[*process.Process]filerLoads
}

// filerLoads has an entry, by name, for each filer that a job has ever been seen to wait for.
type filerLoads map[string]float64

// Sample looks at the jobs once. paths has those of the filers, by name. It works in the background,
// and on one sample at a time, since a process that is stuck in a mount can hold up a look at it.
func (j *JobLoads) Sample(jobs []*process.Process, paths map[string]string) {
	j.mu.Lock()
	before := j.loads
	j.mu.Unlock()
	if len(jobs)+len(before) == 0 {
		return
	}
	busy := j.sampling.Swap(true)
	if busy {
		return
	}
	go func() {
		defer j.sampling.Store(false)
		// Without the table all paths count as local, and the other reasons decide who is suspended.
		mounts, _ := readMounts("/proc")
		loads := make(map[*process.Process]filerLoads, len(jobs))
		for _, job := range jobs {
			loads[job] = before[job].with(job.FileWaits(), mounts, paths)
		}
		j.mu.Lock()
		defer j.mu.Unlock()
		j.loads = loads
	}()
}

// Of returns a job's loads by filer, without those that round to nothing.
func (j *JobLoads) Of(job *process.Process) map[string]float64 {
	j.mu.Lock()
	defer j.mu.Unlock()
	var rounded map[string]float64
	for name, load := range j.loads[job] {
		if load < 0.01 {
			continue
		}
		if rounded == nil {
			rounded = map[string]float64{}
		}
		rounded[name] = math.Round(load*100) / 100
	}
	return rounded
}

// with returns the loads after one more sample.
func (before filerLoads) with(waits []process.FileWait, mounts mountTable, paths map[string]string) filerLoads {
	after := filerLoads{}
	for name, load := range before {
		after[name] = (1 - loadWeight) * load
	}
	for _, wait := range waits {
		load := loadWeight * wait.Threads
		// NFS sends what is left of a file's writes when it is closed, and by then the file has no name.
		if wait.Closing {
			for name := range before {
				after[name] += load
			}
			continue
		}
		server := mounts.serverOf(wait.Path)
		if server == "" {
			continue
		}
		after[nodeapi.AnyFiler] += load
		for name, path := range paths {
			// A path that seems local may be a link to any of the mounts.
			if own := mounts.serverOf(path); own == server || own == "" {
				after[name] += load
			}
		}
	}
	return after
}
