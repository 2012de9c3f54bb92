package core_test

import (
	"cmp"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/internal/api"
)

var update = flag.Bool("update", false, "rewrite the transcripts in testdata")

// A scenario is a text file. Lines that begin with "> " are commands, lines that begin with
// "#" are comments, and all others are what the commands printed. See scenario.do for the commands.
func TestScenarios(t *testing.T) {
	forEachScenario(t, func(t *testing.T, path, recorded string) {
		transcript := play(t, recorded).transcript.String()
		if *update {
			require.NoError(t, os.WriteFile(path, []byte(transcript), 0o644))
			return
		}
		assert.Equal(t, recorded, transcript, "if the change is intended, run this test with -update")
	})
}

func TestTheSameInputsGiveTheSameOutputsByteForByte(t *testing.T) {
	forEachScenario(t, func(t *testing.T, _, script string) {
		requireRepeatable(t, script)
	})
	for seed := range uint64(10) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) { requireRepeatable(t, randomScript(seed)) })
	}
}

func requireRepeatable(t *testing.T, script string) {
	first := play(t, script)
	for range 3 { // Each run walks the maps in another order.
		again := play(t, script)
		require.Equal(t, first.transcript.String(), again.transcript.String())
		require.Equal(t, first.trace.String(), again.trace.String())
	}
}

// randomScript has several waveforms roll out, queue and lose their nodes at the same time.
func randomScript(seed uint64) string {
	random := rand.New(rand.NewPCG(seed, 0))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	lines := []string{"join a 6", "join b 6", "join c 4", "latency 1", `apply license l {"total": 3}`, `apply reservation r {"cpu_cores": 1}`,
		`apply filer f {"path": "/data", "period": "1s", "preempt": true, "min_jobs": 1, "max_jobs": 4}`}
	for range 80 {
		node, name := pick("a", "b", "c"), pick("v", "w", "x", "y")
		waveform := fmt.Sprintf(`waveform %s {%s"components": {"c": {"command": [%q], "cpu_cores": %s, "replicas": %s%s}, "d": {"command": ["run"]}}}`, name,
			pick("", `"strategy": "spread", `, `"on_node_loss": "replace", `, `"started": false, `), pick("run", "run", "other", "crash", "hang"), pick("0.5", "1", "3"), pick("1", "3"),
			pick("", `, "restart": "never", "licenses": {"l": 1}`, `, "restart": "never", "filers": ["f"]`))
		lines = append(lines, pick(
			"apply "+waveform, "apply "+waveform, "apply "+waveform, "plan "+pick("p ", "q ")+waveform, "wait "+pick("1", "12", "31"), "heal "+node, "status",
			pick("apply waveform "+name, "cut "+node, "finish "+name+"/c[0]", "latency "+pick("1", "500"), "restart", "apply node "+node+pick(" {}", ` {"drain": true}`, ` {"fenced": true}`)),
		))
	}
	return "> " + strings.Join(lines, "\n> ") + "\n"
}

func forEachScenario(t *testing.T, test func(t *testing.T, path, recorded string)) {
	paths, err := filepath.Glob("testdata/*.txt")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		recorded, err := os.ReadFile(path)
		require.NoError(t, err)
		t.Run(filepath.Base(path), func(t *testing.T) { test(t, path, string(recorded)) })
	}
}

// scenario plays the users and the nodes of one domain.
type scenario struct {
	*driver
	transcript strings.Builder
	nodes      map[string]*scriptedNode
	// finished holds the jobs that have ended, as "WAVEFORM/COMPONENT".
	finished  map[string]bool
	latency   *float64
	lastEvent uint64
	// changes counts those submitted, and unfinished has the keys of those under way.
	changes    int
	unfinished []string
	saved      disk
	// refreshed is the waveform that the next reapply starts from, or nil.
	refreshed *api.Resource
}

func (s *scenario) run(script string) {
	s.nodes, s.finished = map[string]*scriptedNode{}, map[string]bool{}
	for line := range strings.Lines(script) {
		command, isCommand := strings.CutPrefix(line, "> ")
		if isCommand || strings.HasPrefix(line, "#") {
			s.transcript.WriteString(line)
		}
		if isCommand {
			s.do(cut(strings.TrimSpace(command)))
			s.exchange()
			s.transcript.WriteString("\n")
		}
	}
}

func cut(text string) (first, rest string) {
	first, rest, _ = strings.Cut(text, " ")
	return first, rest
}

func (s *scenario) do(command, arguments string) {
	first, rest := cut(arguments)
	switch command {
	case "join": // NODE CORES [GAP IN ISOLATION], which also gets an rh_node
		cores, gap := cut(rest)
		s.nodes[first] = newScriptedNode(first, s.number(cores))
		if gap != "" {
			s.nodes[first].facts.IsolationGaps = []string{gap}
		}
		s.join(first, s.nodes[first].facts)
		s.exchange()
		s.apply(s.proposal("node " + first + " {}"))
	case "plan": // RUN KIND NAME [JSON], where no JSON means a destroy
		s.plan(first, s.proposal(rest))
	case "apply": // KIND NAME [JSON]
		s.apply(s.proposal(arguments))
	case "reclaim": // waveform NAME JSON, which is applied to what the domain has lost of it
		p := s.proposal(arguments)
		p.Reclaim = "claim"
		s.apply(p)
	case "update": // DISPLACED waveform NAME JSON, from a state that has these parts elsewhere than the domain, as {"c":"a"}
		p := s.proposal(rest)
		s.decode(first, &p.Displaced)
		s.apply(p)
	case "whatif": // JSON
		var question api.Question
		s.decode(arguments, &question)
		verdict, err := s.whatIf(question)
		require.NoError(s, err)
		s.print("fits=%t moves=%d %v %s", verdict.Fits, verdict.Moves, verdict.Placements, verdict.Reason)
		for name, radios := range api.Sorted(verdict.TunerPlacements) {
			s.print("tuners of %s: %s", name, api.FormatPairs(radios))
		}
	case "wait": // SECONDS
		for range int(s.number(first)) {
			s.tick(time.Second)
			s.exchange()
		}
	case "cut", "heal": // NODE
		s.nodes[first].cutOff = command == "cut"
	case "old": // NODE, whose agent is then that of release 0.1.0
		s.nodes[first].facts.Protocol = 0
	case "unplug": // NODE [PATH...], which are all the devices that it then lacks
		s.nodes[first].facts.AbsentDevices = strings.Fields(rest)
	case "unplug-radio": // NODE ARGS
		s.nodes[first].facts.Radios = map[string]model.RadioFacts{rest: {Absent: true}}
	case "holdings": // WAVEFORM
		for part, holding := range api.Sorted(s.core.State.Waveforms.Rows[first].Current.Holdings) {
			s.print("%s holds %s", part, holding)
		}
	case "finish": // WAVEFORM/COMPONENT
		s.finished[first] = true
	case "revive": // WAVEFORM/COMPONENT, whose next instance does not finish
		delete(s.finished, first)
	case "refresh": // WAVEFORM
		s.refresh(first)
	case "reapply": // WAVEFORM
		s.reapply(first)
	case "break", "mend": // NODE WAVEFORM/PART, which then keeps crashing there, or no longer does
		s.nodes[first].failures.broken[rest] = command == "break"
	case "exit": // NODE WAVEFORM/PART: it exits with 0, and is restarted at once
		s.nodes[first].failures.lastExit[rest] = s.core.State.Now
	case "crash": // NODE WAVEFORM/PART, once
		s.nodes[first].failures.crashing[rest] = true
	case "rerun": // WAVEFORM [COMPONENT]
		s.rerun(first, rest, nil)
	case "start", "stop": // WAVEFORM [COMPONENT]
		s.rerun(first, rest, new(command == "start"))
	case "latency": // MILLISECONDS, which all nodes measure of all filers
		s.latency = new(s.number(first))
	case "seats": // NODE NUMBER or NODE ERROR, which is what every free_command then gives there
		s.nodes[first].seats = rest
	case "writes": // fail or work
		s.writesFail = first == "fail"
	case "backup":
		s.saved = maps.Clone(s.disk)
	case "restore":
		s.disk, s.lastEvent = maps.Clone(s.saved), 0
		mark := state.RestoreMark("")
		s.disk[mark.Table+"/"+mark.Key] = mark.Value
		s.restart()
		s.newEvents()
	case "restart": // [SECONDS], by which the new leader's clock is behind
		s.clock = s.clock.Add(-time.Duration(s.number(cmp.Or(first, "0"))) * time.Second)
		s.restart()
	case "sad": // NAME JSON, which is applied as a waveform of REDHAWK components
		s.apply(asREDHAWK(s.proposal("waveform " + arguments)))
	case "hold": // NODE [PROTOCOL/PORT]..., which are then all that other programs hold there
		s.hold(first, rest)
	case "addresses":
		s.printAddresses()
	case "status":
		s.printStatus()
	default:
		s.Fatalf("there is no command %q", command)
	}
}

func (s *scenario) print(format string, args ...any) {
	for line := range strings.Lines(fmt.Sprintf(format, args...)) {
		s.transcript.WriteString(strings.TrimRight("  "+line, " \n") + "\n")
	}
}

func (s *scenario) number(text string) float64 {
	number, err := strconv.ParseFloat(text, 64)
	require.NoError(s, err)
	return number
}

func (s *scenario) decode(text string, value any) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.DisallowUnknownFields()
	require.NoError(s, decoder.Decode(value), text)
}

func (s *scenario) proposal(text string) api.Proposal {
	kind, text := cut(text)
	name, spec := cut(text)
	existing, _ := s.core.Read(api.Kind(kind), name) // One that does not exist has the zero Ref.
	p := api.Proposal{Kind: api.Kind(kind), Name: name, Prior: existing.Ref}
	if spec != "" {
		s.decode(fmt.Sprintf(`{%q: {"name": %q}, %[1]q: %[3]s}`, kind, name, spec), &p.Spec)
	}
	return p
}

func (s *scenario) plan(run string, p api.Proposal) (api.Preview, bool) {
	if problems := p.Validate(nil); problems != nil {
		s.print("invalid: %s", problems[0].Message)
		return api.Preview{}, false
	}
	request := api.PreviewRequest{Proposal: p, Run: run, Applying: new(false)}
	s.probePorts(request)
	preview, err := s.preview(request)
	if s.refused(err) {
		return preview, false
	}
	if preview.Placement != nil {
		s.print("plan: %s", api.FormatPairs(preview.Placement))
	}
	if radios := preview.Holdings.TunerPlacement(); len(radios) > 0 {
		s.print("tuners: %s", api.FormatPairs(radios))
	}
	s.printWarnings(preview.Warnings)
	return preview, true
}

func (s *scenario) apply(p api.Proposal) {
	s.changes++
	key := fmt.Sprint("change", s.changes)
	preview, planned := s.plan(key, p)
	change := api.Change{Proposal: p, Placement: preview.Placement, Holdings: preview.Holdings, Revisions: preview.Revisions, Timeout: 30 * time.Second}
	read, _ := s.core.Read(p.Kind, p.Name) // One that does not exist has nothing to repair.
	change.Repair = api.RepairsIn(read.Revisions)
	if planned && !s.refused(s.submit(key, change)) {
		s.unfinished = append(s.unfinished, key)
	}
}

func (s *scenario) refused(err error) bool {
	refusal, ok := errors.AsType[*api.Error](err)
	if ok {
		s.print("refused (%s): %s", refusal.Code, refusal.Message)
	} else if err != nil {
		s.print("error: %v", err)
	}
	return err != nil
}

func (s *scenario) printWarnings(warnings []api.Warning) {
	for _, w := range warnings {
		s.print("warning: %s: %s", w.Summary, w.Message)
	}
}

// exchange lets the nodes fetch their assignments and report, until nothing more happens.
func (s *scenario) exchange() {
	for busy := true; busy; {
		busy = false
		for name, n := range api.Sorted(s.nodes) {
			for _, event := range s.newEvents() {
				s.print("event: %s", event)
			}
			if n.cutOff {
				continue
			}
			unheard := s.core.State.Unheard[name]
			work, woken := s.assignments(name)
			if woken {
				n.obey(work)
			}
			report, news := n.report(s.clock, s.finished, s.latency)
			for _, line := range news {
				s.print("%s: %s", name, line)
			}
			s.refused(s.report(name, report))
			busy = busy || news != nil || unheard && !s.writesFail
		}
	}
	for _, event := range s.newEvents() {
		s.print("event: %s", event)
	}
	s.unfinished = slices.DeleteFunc(s.unfinished, func(key string) bool {
		o, _ := s.core.Operation(key)
		if o.Done && o.Failure != nil {
			s.print("%s failed: %s", key, o.Failure.Message)
		} else if o.Done {
			s.print("%s is done", key)
		}
		s.printWarnings(o.Warnings)
		return o.Done
	})
}

// answerOnceAndFallSilent lets a node obey its next assignments and report on them. It is then
// cut off until the domain has marked it down.
func (s *scenario) answerOnceAndFallSilent(name string) {
	work, _ := s.assignments(name)
	s.nodes[name].obey(work)
	s.reportWithoutFetching(name)
	s.do("cut", name)
	s.do("wait", "15")
}

func (s *scenario) reportWithoutFetching(name string) {
	report, _ := s.nodes[name].report(s.clock, s.finished, s.latency)
	require.NoError(s, s.report(name, report))
}

func (s *scenario) newEvents() (messages []string) {
	for _, event := range s.core.Events(s.lastEvent) {
		messages, s.lastEvent = append(messages, event.Message), event.Sequence
	}
	return messages
}

func (s *scenario) printStatus() {
	status := s.core.Status()
	s.print("%s", status.Problem)
	for _, n := range status.Nodes {
		s.print("node %s: %s, %.1f cores subscribed, down=%t retired=%t unmanaged=%d", n.Name, n.UsageState, n.Utilization.Subscribed, n.Down, n.Retired, len(n.Unmanaged))
	}
	for _, r := range status.Reservations {
		s.print("reservation %s on %s, retired=%t, used by %v", r.Name, r.Node, r.Retired, r.Users)
	}
	for _, f := range status.Filers {
		s.print("filer %s: %s, %d running, %d queued, %d suspended: %v", f.Name, f.State, f.Running, f.Queued, f.Suspended, f.Jobs)
	}
	for _, l := range status.Licenses {
		s.print("license %s: %d of %d, held by %v, with %v queued", l.Name, l.Used, l.Total, l.Holders, l.Queued)
		if l.Free != nil || l.Problem != "" {
			s.print("  %d free, %d pending %s", api.Value(l.Free, 0), api.Value(l.Pending, 0), l.Problem)
		}
	}
	for _, r := range status.Radios {
		s.print("radio %s on %s %s", r.Name, r.Node, r.Problem)
		for _, h := range r.Holders {
			s.print("  %s has %s at %s", h.Holder, h.Tuner, api.FormatHertz(h.CenterFrequency))
		}
	}
	for _, w := range status.Waveforms {
		s.print("waveform %s: %s %s", w.Name, w.Status, w.Rollout)
		var lines []string
		for _, c := range w.Components {
			if c.Outgoing {
				c.State += " (outgoing)"
			}
			lines = append(lines, fmt.Sprintf("  %s on %s: %s %s\n", c.Name, c.Node, c.State, c.Cause))
		}
		slices.Sort(lines) // Two instances of one component come in the order of their ids.
		s.print("%s", strings.Join(lines, ""))
	}
}
