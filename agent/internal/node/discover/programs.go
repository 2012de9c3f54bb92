// Package discover finds the programs and REDHAWK applications on a machine that
// could be imported. It changes nothing about them.
package discover

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/agent/internal/process"
	"terraform-provider-rh/agent/internal/redhawk/sca"
	"terraform-provider-rh/internal/api"
)

var (
	interpreter = regexp.MustCompile(`^(python[0-9.]*|perl|ruby|node|octave|(ba|da|z|k|c|tc|fi)?sh)$`)
	// inlineCode is an option after which an interpreter is not given a file.
	inlineCode = regexp.MustCompile(`^-[a-zA-Z]*[cemE]$`)
	// launchers matches what people run their programs from, and REDHAWK's managers.
	launchers = regexp.MustCompile(`^(-.*|tmux.*|screen|SCREEN|sshd.*|systemd|\(sd-pam\)|dbus-.*|sudo|su|login|nodeBooter|DomainManager|DeviceManager|omniNames|omniEvents)$`)
)

// Node is the machine to search.
type Node struct {
	Boot      string
	Account   process.Account
	Topology  model.Topology
	Processes *process.Table
}

// Search returns what could be imported, and why the rest of what was asked for cannot.
func (n Node) Search(ctx context.Context, q nodeapi.Search) []api.Sighting {
	switch {
	case q.PIDs != nil:
		return n.findPIDs(q.PIDs)
	case q.Application != "":
		return n.findApplications(ctx, q)
	}
	return append(n.findApplications(ctx, q), n.findPrograms()...)
}

func (n Node) sighting(s process.Entry) api.Sighting {
	return api.Sighting{
		ProcessID: api.ProcessID{Boot: n.Boot, PID: s.PID, Start: s.Start}, Name: programName(s.Arguments), Refusal: n.Processes.Refusal(s.PID),
	}
}

func (n Node) findPIDs(pids []int) []api.Sighting {
	var sightings []api.Sighting
	descendants := map[int][]process.Entry{}
	for _, s := range n.Processes.All() {
		for _, ancestor := range n.Processes.Ancestors(s.PID) {
			descendants[ancestor] = append(descendants[ancestor], s)
		}
	}
	for _, pid := range pids {
		s := n.Processes.Entry(pid)
		sighting := n.sighting(s)
		sighting.Ancestors = n.Processes.Ancestors(pid)
		if i := slices.IndexFunc(sighting.Ancestors, func(ancestor int) bool { return slices.Contains(pids, ancestor) }); i >= 0 {
			sighting.Refusal = cmp.Or(sighting.Refusal, fmt.Sprintf("was started by pid %d, and is a part of that component. List only one of the two", sighting.Ancestors[i]))
		}
		if isRedhawk(s) || slices.ContainsFunc(descendants[pid], isRedhawk) {
			sighting.Refusal = cmp.Or(sighting.Refusal, "is or has started a component or device of a REDHAWK domain. Import each application or DeviceManager as redhawk/NAME")
		}
		if sighting.Refusal == "" {
			sighting.Refusal = n.describe(&sighting, s)
			sighting.Risks = slices.Concat(sighting.Risks, n.Processes.Dependencies(pid), relativeRisks(n.Processes.Entry(s.Parent), descendants[pid]))
		}
		sightings = append(sightings, sighting)
	}
	return sightings
}

func isRedhawk(s process.Entry) bool {
	return sca.Arguments(s.Arguments) != nil || slices.Contains(s.Arguments, "DEVICE_MGR_IOR")
}

// relativeRisks says how the parent and the descendants of a process affect its restart.
func relativeRisks(parent process.Entry, descendants []process.Entry) (clauses []string) {
	if parent.PID > 1 && len(parent.Arguments) > 0 && !isSession(parent) {
		clauses = append(clauses, fmt.Sprintf("was started by pid %d (%s), which may start another when it ends", parent.PID, programName(parent.Arguments)))
	}
	if len(descendants) > 0 {
		clauses = append(clauses, fmt.Sprintf("has %d descendants, such as pid %d (%s), which end with it", len(descendants), descendants[0].PID, programName(descendants[0].Arguments)))
	}
	return clauses
}

// isSession reports whether a process is one that people start their programs from.
func isSession(s process.Entry) bool {
	program := filepath.Base(s.Arguments[0])
	return launchers.MatchString(program) || interpreter.MatchString(program) && !slices.ContainsFunc(s.Arguments[1:], isOperand)
}

// describe adds what would start the process again, or says why it cannot.
func (n Node) describe(sighting *api.Sighting, s process.Entry) (refusal string) {
	invocation, err := s.Invocation(n.Account)
	if err != nil {
		return "cannot be read: " + err.Error()
	}
	if !utf8.ValidString(strings.Join(invocation.Command, " ") + invocation.Dir) {
		return "has an argument or a working directory that is not UTF-8, which Terraform cannot hold"
	}
	for _, argument := range invocation.Command {
		sighting.Command = append(sighting.Command, api.Literal(argument))
	}
	sighting.WorkingDir, sighting.Risks = invocation.Dir, invocation.Risks
	if script := scriptOf(s.Arguments); script != "" && !filepath.IsAbs(script) {
		if _, err := os.Stat(filepath.Join(invocation.Dir, script)); errors.Is(err, fs.ErrNotExist) {
			sighting.Risks = append(sighting.Risks, "runs "+script+", which is not in its working directory")
		}
	}
	sighting.Setup = api.Setup{RTPrio: invocation.RTPrio, Memlock: invocation.MemlockMB}
	topology := n.Topology
	if cpus := invocation.CPUs.Within(topology.CPUs); len(cpus) > 0 && !slices.Equal(cpus, topology.UsualCPUs) && !slices.Equal(cpus, topology.CPUs) {
		sighting.Setup.Affinity = &api.Affinity{Class: api.AffinityCPU, Value: cpus.String()}
	}
	return ""
}

// findPrograms guesses at what a user would import: the topmost of their processes
// that are neither a session nor a part of REDHAWK.
func (n Node) findPrograms() []api.Sighting {
	var sightings []api.Sighting
	covered := map[int]bool{}
	for _, s := range n.Processes.All() {
		sighting := n.sighting(s)
		switch {
		case covered[s.Parent], isRedhawk(s):
			covered[s.PID] = true
		case sighting.Refusal != "", isSession(s):
		default:
			covered[s.PID], sighting.Command = true, s.Arguments
			sightings = append(sightings, sighting)
		}
	}
	return sightings
}

func isOperand(argument string) bool { return !strings.HasPrefix(argument, "-") }

// scriptOf returns the file that an interpreter runs, or "".
func scriptOf(arguments []string) string {
	if len(arguments) == 0 || !interpreter.MatchString(filepath.Base(arguments[0])) {
		return ""
	}
	i := slices.IndexFunc(arguments[1:], isOperand)
	if i < 0 || slices.ContainsFunc(arguments[1:i+1], inlineCode.MatchString) {
		return ""
	}
	return arguments[i+1]
}

// programName prefers a script's name to its interpreter's.
func programName(arguments []string) string {
	if len(arguments) == 0 {
		return ""
	}
	first, _, _ := strings.Cut(cmp.Or(scriptOf(arguments), arguments[0]), ": ")
	return strings.TrimSuffix(filepath.Base(first), filepath.Ext(first))
}
