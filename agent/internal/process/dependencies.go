package process

import (
	"fmt"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
)

const maxPipeUsersNamed = 5

// systemdCgroup finds a process's cgroup in the hierarchy that systemd keeps its units in:
// the one named for it with cgroup v1, or else that of v2, which the kernel lists last.
var systemdCgroup = regexp.MustCompile(`(?m)^(?:\d+:name=systemd|0:):(.*)$`)

// Dependencies lists, as clauses, what a process has from whoever started it and would not
// have after a restart by the agent.
func (t *Table) Dependencies(pid int) []string {
	var dependencies []string
	open := openFiles(pid)
	for fd, stream := range []string{"reads its standard input from", "writes its standard output to", "writes its standard error to"} {
		switch target := open[fmt.Sprint(fd)]; {
		case target == "" || target == os.DevNull || fd == 2 && target == open["1"]:
		case strings.HasPrefix(target, "pipe:"):
			dependencies = append(dependencies, stream+" a pipe"+t.otherEnds(pid, target))
		case strings.HasPrefix(target, "socket:"):
			dependencies = append(dependencies, stream+" a socket")
		case strings.HasPrefix(target, "/dev/pts/") || strings.HasPrefix(target, "/dev/tty"):
			dependencies = append(dependencies, stream+" the terminal "+target+", whose closing may end it")
		default:
			dependencies = append(dependencies, stream+" "+target)
		}
	}
	for fd, target := range open {
		if strings.HasPrefix(target, "pipe:") && !slices.Contains([]string{open["0"], open["1"], open["2"]}, target) {
			if others := t.otherEnds(pid, target); others != "" {
				dependencies = append(dependencies, "has a pipe on descriptor "+fd+others)
			}
		}
	}
	if unit := serviceOf(pid); unit != "" && unit != serviceOf(os.Getpid()) {
		dependencies = append(dependencies, "belongs to the systemd unit "+unit+", which may end it, or start a second one when it ends")
	}
	slices.Sort(dependencies)
	return dependencies
}

func serviceOf(pid int) string {
	membership, _ := os.ReadFile(procFile(pid, "cgroup"))
	return serviceIn(string(membership))
}

// serviceIn returns the service that the text of /proc/PID/cgroup names, or "". The innermost unit
// counts, so a terminal's scope below a user's manager is no service, and a service's own subgroup is part of it.
func serviceIn(membership string) string {
	match := systemdCgroup.FindStringSubmatch(membership)
	if match == nil {
		return ""
	}
	for _, name := range slices.Backward(strings.Split(match[1], "/")) {
		switch path.Ext(name) {
		case ".service":
			return name
		case ".scope", ".slice":
			return ""
		}
	}
	return ""
}

// otherEnds names the processes at a pipe that would not restart with this one.
func (t *Table) otherEnds(pid int, pipe string) string {
	if t.pipeUsers == nil {
		t.pipeUsers = map[string][]int{}
		for other := range t.stats {
			for _, target := range openFiles(other) {
				if strings.HasPrefix(target, "pipe:") {
					t.pipeUsers[target] = append(t.pipeUsers[target], other)
				}
			}
		}
	}
	var others []string
	for _, other := range slices.Compact(slices.Sorted(slices.Values(t.pipeUsers[pipe]))) {
		if other != pid && !slices.Contains(t.Ancestors(other), pid) {
			others = append(others, fmt.Sprint(other))
		}
	}
	if others == nil {
		return ""
	}
	if len(others) > maxPipeUsersNamed {
		others = append(others[:maxPipeUsersNamed], "...")
	}
	return " whose closing may end pid " + strings.Join(others, ", ")
}

// openFiles returns what each descriptor of a process refers to.
func openFiles(pid int) map[string]string {
	open := map[string]string{}
	names, _ := listNames(procFile(pid, "fd"))
	for _, fd := range names {
		open[fd], _ = os.Readlink(procFile(pid, "fd/"+fd))
	}
	return open
}
