package supervise_test

import (
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/agent/internal/model"
	. "terraform-provider-rh/agent/internal/node/supervise" //nolint:revive,staticcheck // the tests are about nothing else
	"terraform-provider-rh/internal/api"
)

var update = flag.Bool("update", false, "rewrite the transcripts in testdata")

// TestScenarios runs the files in testdata. A line that starts with "#" begins a scenario in
// a new world, and one with ">" has commands, separated by commas. The indented lines are the
// transcript, in which a phase is in brackets and an action is not. -update rewrites those.
func TestScenarios(t *testing.T) {
	files, _ := filepath.Glob("testdata/*.txt")
	require.NotEmpty(t, files)
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			content, err := os.ReadFile(file)
			require.NoError(t, err)
			var got []string
			var s *scenario
			for line := range strings.SplitSeq(string(content), "\n") {
				if !strings.HasPrefix(line, " ") {
					got = append(got, line)
				}
				if strings.HasPrefix(line, "#") {
					s = &scenario{world: newWorld(t), faults: faults{outcomes: map[Action]Outcome{}, hung: map[Action]bool{}}}
				} else if commands, found := strings.CutPrefix(line, "> "); found {
					got = append(got, s.play(commands)...)
				}
			}
			if *update {
				require.NoError(t, os.WriteFile(file, []byte(strings.Join(got, "\n")), 0o644))
				return
			}
			assert.Equal(t, string(content), strings.Join(got, "\n"))
		})
	}
}

type scenario struct {
	*world
	faults
}

// play returns the transcript of some commands. If the last is "quietly" it returns nothing,
// and if it is "briefly" only the events and the state at the end.
func (s *scenario) play(commands string) []string {
	before := len(s.transcript)
	commands, quiet := strings.CutSuffix(commands, ", quietly")
	commands, brief := strings.CutSuffix(commands, ", briefly")
	for command := range strings.SplitSeq(commands, ", ") {
		verb, argument, _ := strings.Cut(command, " ")
		s.do(verb, argument)
		s.run(0, s.faults)
	}
	if quiet {
		return nil
	}
	if brief {
		events := slices.DeleteFunc(slices.Clone(s.transcript[before:]), func(line string) bool { return !strings.Contains(line, "s event ") })
		s.note("%s", s.shown)
		return append(events, s.transcript[len(s.transcript)-1])
	}
	return s.transcript[before:]
}

func (s *scenario) do(verb, argument string) {
	a, action := &s.assignment, Action(argument)
	switch verb {
	// These change the domain's orders, which "assign" then delivers.
	case "restart":
		a.Policy.Restart = argument
	case "max-restarts":
		a.Policy.MaxRestarts = new(int64(s.number(argument)))
	case "proven":
		a.Policy.Proven = true
	case "settle":
		a.Policy.SettleTime = s.duration(argument)
	case "check":
		a.Policy.Health = model.Check{}
		if argument != "none" {
			a.Policy.Health = model.CheckOf(api.Component{Health: &api.HealthCheck{TCP: new("80")}})
		}
		if argument == "call" {
			a.Policy.Health.Port, a.Policy.Health.Call = 0, true
		}
	case "goal":
		a.Goal = map[string]model.Goal{"fetch": model.GoalFetch, "stage": model.GoalStage, "run": model.GoalRun}[argument]
	case "replaceable":
		a.Policy.Replaceable = true
	case "seen":
		a.Seen = api.State(argument)
	case "adoptable":
		a.Adopt = &model.Adoption{ProcessID: api.ProcessID{Boot: s.env.Boot, PID: 7}}
	case "redhawk":
		a.Launch = &model.Launch{Program: api.Program{Registers: true}}
	case "start", "stop":
		s.control(func(c *model.Control) { c.Started = verb == "start" })
	case "set":
		s.control(func(*model.Control) {})
	case "wire":
		s.control(func(c *model.Control) { c.Wires = []model.Wire{{Provides: model.Plug{Instance: argument}}} })
	case "suspend":
		a.Suspension = suspension(strings.Fields(argument)...)
	case "resume":
		a.Suspension = nil
	case "assign":
		s.deliver()
	case "unlist":
		s.step(Unlisted{})
	case "tombstone":
		s.tombstone = true
		s.deliver()

	// These happen on the node.
	case "wait":
		s.run(s.duration(argument), s.faults)
	case "exit":
		s.kill(Exit{Success: s.number(argument) == 0, Cause: "exited with status " + argument})
	case "unplug":
		s.absent = "device /dev/0"
	case "plug":
		s.absent = ""
	case "pause":
		s.env.Paused = true
	case "call":
		s.stoppedOutside = argument == "stop"
	case "count":
		s.note("%d checks and %d writes since the last count; %d restarts in all", s.checks, s.writes, s.machine.Report(s.env).Restarts)
		s.checks, s.writes = 0, 0
	case "ready":
		s.step(PeerReady{ID: argument})
	case "give-up-asking":
		s.env.Asked = true
		s.step(Tick{})
	case "cut-off":
		s.cutOff, s.env.LastContact = true, s.env.Now
	case "crash":
		s.agent = agent{}
	case "clock-back":
		s.env.Now = s.env.Now.Add(-time.Hour)
	case "shut-down":
		s.shutDown(s.faults)
	case "start-agent":
		s.startAgent()
	case "start-agent-and-shut-down":
		s.loadAgent()
		s.shutDown(s.faults)
	case "reboot":
		s.reboot()

	// These last until "heal".
	case "fill-disk":
		s.diskFull = true
	case "hang":
		s.hung[action] = true
	case "fail":
		s.outcomes[action] = Error
	case "postpone":
		s.outcomes[action] = Later
	case "crash-after":
		s.lifetime = s.duration(argument)
	case "heal":
		s.diskFull, s.lifetime = false, 0
		clear(s.hung)
		clear(s.outcomes)
	default:
		s.t.Fatalf("unknown command %q", verb)
	}
}

func (s *scenario) number(text string) int {
	number, err := strconv.Atoi(text)
	require.NoError(s.t, err)
	return number
}

func (s *scenario) duration(text string) time.Duration {
	duration, err := time.ParseDuration(text)
	require.NoError(s.t, err)
	return duration
}
