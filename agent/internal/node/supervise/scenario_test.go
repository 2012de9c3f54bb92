package supervise_test

import (
	"flag"
	"os"
	"path/filepath"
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

// play returns the transcript of some commands, or nothing if the last is "quietly".
func (s *scenario) play(commands string) []string {
	before := len(s.transcript)
	commands, quiet := strings.CutSuffix(commands, ", quietly")
	for command := range strings.SplitSeq(commands, ", ") {
		verb, argument, _ := strings.Cut(command, " ")
		s.do(verb, argument)
		s.run(0, s.faults)
	}
	if quiet {
		return nil
	}
	return s.transcript[before:]
}

func (s *scenario) do(verb, argument string) {
	a, action := &s.assignment, Action(argument)
	switch verb {
	// These change the domain's orders, which "assign" then delivers.
	case "restart":
		a.Policy.Restart = argument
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
	case "tombstone":
		s.tombstone = true
		s.deliver()

	// These happen on the node.
	case "wait":
		duration, err := time.ParseDuration(argument)
		require.NoError(s.t, err)
		s.run(duration, s.faults)
	case "exit":
		status, err := strconv.Atoi(argument)
		require.NoError(s.t, err)
		s.kill(Exit{Success: status == 0, Cause: "exited with status " + argument})
	case "ready":
		s.step(PeerReady{ID: argument})
	case "give-up-asking":
		s.env.Asked = true
		s.step(Tick{})
	case "cut-off":
		s.cutOff, s.env.LastContact = true, s.env.Now
	case "crash":
		s.agent = agent{}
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
	case "heal":
		s.diskFull = false
		clear(s.hung)
		clear(s.outcomes)
	default:
		s.t.Fatalf("unknown command %q", verb)
	}
}
