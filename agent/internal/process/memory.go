package process

import (
	"errors"
	"io/fs"
	"os"
	"strconv"
	"strings"
	"time"
)

const (
	megabyte = 1 << 20
	// remeasureEvery bounds the age of a measurement, since a neighbour's exit changes a share of common pages unseen.
	remeasureEvery = 5 * time.Minute
	// sharedTolerance is how much possibly shared memory is left out rather than looked into.
	sharedTolerance = 2 * megabyte
	// After a measurement the next waits for so many times as long as it took, but no longer than longestPause.
	pauseFactor  = 20
	longestPause = 5 * time.Second
)

// memoryMeter measures the memory of one component, and does so only when the counts that
// every sample reads anyway show that it may have changed.
type memoryMeter struct {
	bytes int64
	// These are as they were at the last measurement.
	residentPages, faults int64
	at, notBefore         time.Time
}

func (m *memoryMeter) read(members []stat, now time.Time) int64 {
	var pages, faults int64
	for _, member := range members {
		pages, faults = pages+member.residentPages, faults+member.faults
	}
	// Faults count too, as a write to a page that a fork has shared takes memory and leaves the resident size as it was.
	changedPages := max(pages-m.residentPages, m.residentPages-pages, faults-m.faults, m.faults-faults)
	due := changedPages*int64(os.Getpagesize()) >= megabyte || now.Sub(m.at) >= remeasureEvery
	if due && !now.Before(m.notBefore) {
		began := time.Now()
		m.bytes, m.residentPages, m.faults, m.at = memoryOf(members), pages, faults, now
		m.notBefore = now.Add(min(pauseFactor*time.Since(began), longestPause))
	}
	return m.bytes
}

// memoryOf returns the memory that some processes hold and that the kernel cannot just drop: all but
// the page cache. A page that several processes share counts once.
func memoryOf(members []stat) int64 {
	var largest, atMost int64
	mappedFiles := make([]int64, len(members))
	for i, member := range members {
		status, _ := readSizes(member.PID, "status")
		private := status["RssAnon"] + status["VmSwap"]
		largest, atMost, mappedFiles[i] = max(largest, private), atMost+private+status["RssShmem"], status["RssFile"]
	}
	if atMost-largest <= sharedTolerance {
		return largest
	}
	// To tell what is shared, the kernel has to walk all their pages.
	var sum int64
	for i, member := range members {
		sizes, err := readSizes(member.PID, "smaps_rollup")
		if errors.Is(err, fs.ErrNotExist) { // Linux has it since 4.14.
			sizes, _ = readSizes(member.PID, "smaps")
		}
		if anonymous, split := sizes["Pss_Anon"]; split {
			sum += anonymous + sizes["Pss_Shmem"] + sizes["SwapPss"]
		} else { // Before Linux 5.3 this is the best that never counts too much.
			sum += max(sizes["Pss"]-mappedFiles[i], 0) + sizes["SwapPss"]
		}
	}
	return max(sum, largest)
}

// readSizes adds up, by name and in bytes, the lines like "RssAnon: 12 kB" in a file of a process.
func readSizes(pid int, file string) (map[string]int64, error) {
	text, err := os.ReadFile(procFile(pid, file))
	sizes := map[string]int64{}
	for line := range strings.Lines(string(text)) {
		if entry, isSize := strings.CutSuffix(line, " kB\n"); isSize {
			name, number, _ := strings.Cut(entry, ":")
			kilobytes, _ := strconv.ParseInt(strings.TrimSpace(number), 10, 64)
			sizes[name] += kilobytes << 10
		}
	}
	return sizes, err
}
