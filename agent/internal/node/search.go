package node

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

	"terraform-provider-rh/agent/internal/process"
	"terraform-provider-rh/agent/internal/redhawk/sca"
	"terraform-provider-rh/internal/api"
)

var (
	interpreter = regexp.MustCompile(`^(python[0-9.]*|perl|ruby|node|octave|(ba|da|z|k|c|tc|fi)?sh)$`)
	// inlineCode is an option after which an interpreter is not given a file.
	inlineCode = regexp.MustCompile(`^-[a-zA-Z]*[cemE]$`)
	// scaffolding is what people run their programs from, and REDHAWK's managers.
	scaffolding = regexp.MustCompile(`^(-.*|tmux.*|screen|SCREEN|sshd.*|systemd|\(sd-pam\)|dbus-.*|sudo|su|login|nodeBooter|DomainManager|DeviceManager|omniNames|omniEvents)$`)
)

func (n *Node) census() (*process.Census, error) {
	return n.tracker.Census(func(instance string) string {
		r, _ := n.snapshotOf(instance)
		return r.Component + " of waveform " + r.Waveform
	})
}

// search only reads.
func (n *Node) search(ctx context.Context, q api.Search) ([]api.Sighting, error) {
	census, err := n.census()
	switch {
	case err != nil:
		return nil, err
	case q.PIDs != nil:
		return n.sightPIDs(census, q.PIDs), nil
	case q.Application != "":
		return n.sightApplications(ctx, census, q), nil
	}
	return append(n.sightApplications(ctx, census, q), n.sightPrograms(census)...), nil
}

func (n *Node) sighting(census *process.Census, s process.Stranger) api.Sighting {
	return api.Sighting{
		ProcessID: api.ProcessID{Boot: n.Facts.Machine, PID: s.PID, Start: s.Start}, Name: programName(s.Arguments), Refusal: census.Refusal(s.PID),
	}
}

func (n *Node) sightPIDs(census *process.Census, pids []int) []api.Sighting {
	var sightings []api.Sighting
	descendants := map[int][]process.Stranger{}
	for _, s := range census.All() {
		for _, ancestor := range census.Ancestors(s.PID) {
			descendants[ancestor] = append(descendants[ancestor], s)
		}
	}
	for _, pid := range pids {
		s := census.Stranger(pid)
		sighting := n.sighting(census, s)
		sighting.Ancestors = census.Ancestors(pid)
		if i := slices.IndexFunc(sighting.Ancestors, func(ancestor int) bool { return slices.Contains(pids, ancestor) }); i >= 0 {
			sighting.Refusal = cmp.Or(sighting.Refusal, fmt.Sprintf("was started by pid %d, and is a part of that component. List only one of the two", sighting.Ancestors[i]))
		}
		if isRedhawk(s) || slices.ContainsFunc(descendants[pid], isRedhawk) {
			sighting.Refusal = cmp.Or(sighting.Refusal, "is or has started a component or device of a REDHAWK domain. Import each application as redhawk/APPLICATION")
		}
		if sighting.Refusal == "" {
			sighting.Refusal = n.describe(&sighting, s)
			sighting.Risks = slices.Concat(sighting.Risks, census.Ties(pid), kin(census.Stranger(s.Parent), descendants[pid]))
		}
		sightings = append(sightings, sighting)
	}
	return sightings
}

func isRedhawk(s process.Stranger) bool {
	return sca.Arguments(s.Arguments) != nil || slices.Contains(s.Arguments, "DEVICE_MGR_IOR")
}

// kin tells of the processes around one that bear on its restart.
func kin(parent process.Stranger, descendants []process.Stranger) (clauses []string) {
	if parent.PID > 1 && len(parent.Arguments) > 0 && !isSession(parent) {
		clauses = append(clauses, fmt.Sprintf("was started by pid %d (%s), which may start another when it ends", parent.PID, programName(parent.Arguments)))
	}
	if len(descendants) > 0 {
		clauses = append(clauses, fmt.Sprintf("has %d descendants, such as pid %d (%s), which end with it", len(descendants), descendants[0].PID, programName(descendants[0].Arguments)))
	}
	return clauses
}

// isSession reports whether a process is one that people start their programs from.
func isSession(s process.Stranger) bool {
	program := filepath.Base(s.Arguments[0])
	return scaffolding.MatchString(program) || interpreter.MatchString(program) && !slices.ContainsFunc(s.Arguments[1:], isOperand)
}

// describe adds what would start the process again, or says why it cannot.
func (n *Node) describe(sighting *api.Sighting, s process.Stranger) (refusal string) {
	recipe, err := s.Recipe(n.Account)
	if err != nil {
		return "cannot be read: " + err.Error()
	}
	if !utf8.ValidString(strings.Join(recipe.Command, " ") + recipe.Dir) {
		return "has an argument or a working directory that is not UTF-8, which Terraform cannot hold"
	}
	for _, argument := range recipe.Command {
		sighting.Command = append(sighting.Command, api.Literal(argument))
	}
	sighting.WorkingDir, sighting.Risks = recipe.Dir, recipe.Flaws
	if script := scriptOf(s.Arguments); script != "" && !filepath.IsAbs(script) {
		if _, err := os.Stat(filepath.Join(recipe.Dir, script)); errors.Is(err, fs.ErrNotExist) {
			sighting.Risks = append(sighting.Risks, "runs "+script+", which is not in its working directory")
		}
	}
	sighting.Setup = api.Setup{RTPrio: recipe.RTPrio, Memlock: recipe.MemlockMB}
	topology := n.currentFacts().Topology
	if cpus := recipe.CPUs.Within(topology.CPUs); len(cpus) > 0 && !slices.Equal(cpus, topology.UsualCPUs) && !slices.Equal(cpus, topology.CPUs) {
		sighting.Setup.Affinity = &api.Affinity{Class: api.AffinityCPU, Value: cpus.String()}
	}
	return ""
}

// sightPrograms guesses at what a user would import: the topmost of their processes
// that are neither a session nor a part of REDHAWK.
func (n *Node) sightPrograms(census *process.Census) []api.Sighting {
	var sightings []api.Sighting
	covered := map[int]bool{}
	for _, s := range census.All() {
		sighting := n.sighting(census, s)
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
