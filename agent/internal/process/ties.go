package process

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
)

const namedSharers = 5

var serviceCgroup = regexp.MustCompile(`(?m)^0::.*/([^/\n]+\.service)$`)

// Ties lists, as clauses, what a process has from whoever started it and would not
// have after a restart by the agent.
func (c *Census) Ties(pid int) []string {
	var ties []string
	open := openFiles(pid)
	for fd, stream := range []string{"reads its standard input from", "writes its standard output to", "writes its standard error to"} {
		switch target := open[fmt.Sprint(fd)]; {
		case target == "" || target == os.DevNull || fd == 2 && target == open["1"]:
		case strings.HasPrefix(target, "pipe:"):
			ties = append(ties, stream+" a pipe"+c.otherEnds(pid, target))
		case strings.HasPrefix(target, "socket:"):
			ties = append(ties, stream+" a socket")
		case strings.HasPrefix(target, "/dev/pts/") || strings.HasPrefix(target, "/dev/tty"):
			ties = append(ties, stream+" the terminal "+target+", whose closing may end it")
		default:
			ties = append(ties, stream+" "+target)
		}
	}
	for fd, target := range open {
		if strings.HasPrefix(target, "pipe:") && !slices.Contains([]string{open["0"], open["1"], open["2"]}, target) {
			if others := c.otherEnds(pid, target); others != "" {
				ties = append(ties, "has a pipe on descriptor "+fd+others)
			}
		}
	}
	if unit := serviceOf(pid); unit != "" && unit != serviceOf(os.Getpid()) {
		ties = append(ties, "belongs to the systemd unit "+unit+", which may end it, or start a second one when it ends")
	}
	slices.Sort(ties)
	return ties
}

func serviceOf(pid int) string {
	membership, _ := os.ReadFile(procFile(pid, "cgroup"))
	if match := serviceCgroup.FindSubmatch(membership); match != nil {
		return string(match[1])
	}
	return ""
}

// otherEnds names the processes at a pipe that would not restart with this one.
func (c *Census) otherEnds(pid int, pipe string) string {
	if c.sharers == nil {
		c.sharers = map[string][]int{}
		for other := range c.stats {
			for _, target := range openFiles(other) {
				if strings.HasPrefix(target, "pipe:") {
					c.sharers[target] = append(c.sharers[target], other)
				}
			}
		}
	}
	var others []string
	for _, other := range slices.Compact(slices.Sorted(slices.Values(c.sharers[pipe]))) {
		if other != pid && !slices.Contains(c.Ancestors(other), pid) {
			others = append(others, fmt.Sprint(other))
		}
	}
	if others == nil {
		return ""
	}
	if len(others) > namedSharers {
		others = append(others[:namedSharers], "...")
	}
	return " whose closing may end pid " + strings.Join(others, ", ")
}

// openFiles is by descriptor.
func openFiles(pid int) map[string]string {
	open := map[string]string{}
	names, _ := listNames(procFile(pid, "fd"))
	for _, fd := range names {
		open[fd], _ = os.Readlink(procFile(pid, "fd/"+fd))
	}
	return open
}
