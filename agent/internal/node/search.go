package node

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"terraform-provider-rh/agent/internal/process"
	"terraform-provider-rh/agent/internal/sca"
	"terraform-provider-rh/internal/api"
)

var (
	interpreter = regexp.MustCompile(`^(python[0-9.]*|perl|ruby|node|octave|(ba|da|z|k|c|tc|fi)?sh)$`)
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
	for _, pid := range pids {
		s := census.Stranger(pid)
		sighting := n.sighting(census, s)
		for _, ancestor := range census.Ancestors(pid) {
			if slices.Contains(pids, ancestor) {
				sighting.Refusal = cmp.Or(sighting.Refusal, fmt.Sprintf("was started by pid %d, and is a part of that component. List only one of the two", ancestor))
			}
		}
		if sca.Arguments(s.Arguments) != nil {
			sighting.Refusal = cmp.Or(sighting.Refusal, "is a REDHAWK component, which could not be restarted from its command line. Import redhawk/APPLICATION")
		}
		if sighting.Refusal == "" {
			sighting.Refusal = n.describe(&sighting, s)
			sighting.Risks = append(sighting.Risks, census.Ties(pid)...)
		}
		sightings = append(sightings, sighting)
	}
	return sightings
}

// describe adds what would start the process again, or says why it cannot.
func (n *Node) describe(sighting *api.Sighting, s process.Stranger) (refusal string) {
	recipe, err := s.Recipe()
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
		switch program := filepath.Base(s.Arguments[0]); {
		case covered[s.Parent], sca.Arguments(s.Arguments) != nil, slices.Contains(s.Arguments, "DEVICE_MGR_IOR"):
			covered[s.PID] = true
		case sighting.Refusal != "", scaffolding.MatchString(program):
		case interpreter.MatchString(program) && !slices.ContainsFunc(s.Arguments[1:], isOperand): // it waits for a person
		default:
			covered[s.PID], sighting.Command = true, s.Arguments
			sightings = append(sightings, sighting)
		}
	}
	return sightings
}

func isOperand(argument string) bool { return !strings.HasPrefix(argument, "-") }

// programName prefers a script's name to its interpreter's.
func programName(arguments []string) string {
	if len(arguments) == 0 {
		return ""
	}
	name := filepath.Base(arguments[0])
	if i := slices.IndexFunc(arguments[1:], isOperand); i >= 0 && interpreter.MatchString(name) && !slices.Contains(arguments[1:i+1], "-c") {
		name = filepath.Base(arguments[i+1])
	}
	return strings.TrimSuffix(name, filepath.Ext(name))
}
