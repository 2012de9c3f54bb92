//go:build linux

package main

import (
	"context"
	"os"
	"slices"
	"strings"
	"time"

	"terraform-provider-rh/internal/wait"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

func listProcesses() []procfs.Proc {
	all, _ := procfs.AllProcs()
	return slices.DeleteFunc(all, func(p procfs.Proc) bool { return p.PID == os.Getpid() })
}

// census sorts the processes. All that is no component is the supervisor's.
func census() (components, supervising []procfs.Proc) {
	for _, p := range listProcesses() {
		// A zombie has no program.
		switch program, _ := p.Executable(); {
		case strings.HasSuffix(program, "/supervisor"):
			supervising = append(supervising, p)
		case program != "":
			components = append(components, p)
		}
	}
	return components, supervising
}

// memoryUse is in MiB.
type memoryUse struct {
	// pss counts a shared page once, where rss counts it for each process.
	rss, pss float64
	// anonymous is the part of rss that is not mapped from a file: the heap and the stacks.
	anonymous float64
}

// memory adds up the supervisor's processes.
func memory() (sum memoryUse) {
	_, supervising := census()
	for _, p := range supervising {
		sizes, _ := p.ProcSMapsRollup()
		sum.rss += float64(sizes.Rss) / (1 << 20)
		sum.pss += float64(sizes.Pss) / (1 << 20)
		sum.anonymous += float64(sizes.Anonymous) / (1 << 20)
	}
	return sum
}

// cpuTime is what the supervisor's processes have used.
func cpuTime() (sum time.Duration) {
	_, supervising := census()
	for _, p := range supervising {
		sum += cpuTimeOf(p.PID)
	}
	return sum
}

func cpuTimeOf(pid int) time.Duration {
	// The clock of a process's CPU time, as clock_getcpuclockid makes it.
	var used unix.Timespec
	_ = unix.ClockGettime(int32(^pid<<3|2), &used) // one that has ended counts as nothing
	return time.Duration(used.Nano())
}

// cpuPercent watches a process for a time, and returns its share of one core.
func cpuPercent(ctx context.Context, pid int, period time.Duration) float64 {
	began, before := time.Now(), cpuTimeOf(pid)
	wait.For(ctx, period)
	return 100 * float64(cpuTimeOf(pid)-before) / float64(time.Since(began))
}
