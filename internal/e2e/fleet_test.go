package e2e

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/prometheus/procfs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/client"
	"terraform-provider-rh/internal/testnet"
)

// fleet is real agents on loopback. The first founds the domain.
type fleet struct {
	t       *testing.T
	dir     string
	founder *agent
	agents  map[string]*agent
	// hub is the network namespace in which the machines meet, if they have their own.
	hub      string
	machines int
	// holders are the agents that take turns at the domain, if it is in etcd.
	holders []*agent
}

type agent struct {
	t             *testing.T
	dir, address  string
	namespace     string
	args, environ []string
	attributes    *syscall.SysProcAttr
	cmd           *exec.Cmd
	// logStart is where the log of its last start begins.
	logStart int
	// clock is set on one that was given a clock of its own.
	clock *os.File
	// program is set on one that runs another build than this tree's.
	program string
}

func newFleet(t *testing.T, names ...string) *fleet {
	t.Helper()
	acceptance(t)
	return startFleet(t, names...)
}

func startFleet(t *testing.T, names ...string) *fleet {
	t.Helper()
	// Not t.TempDir, which user nobody could not enter.
	dir, err := os.MkdirTemp("", "rh-e2e")
	require.NoError(t, err)
	require.NoError(t, os.Chmod(dir, 0o755))
	dir, err = filepath.EvalSymlinks(dir)
	require.NoError(t, err)
	f := &fleet{t: t, dir: dir, agents: map[string]*agent{}}
	t.Cleanup(f.tearDown)
	for _, name := range names {
		f.add(name)
	}
	return f
}

func (f *fleet) add(name string, flags ...string) {
	f.t.Helper()
	f.prepare(name, flags...).start()
}

// prepare returns an agent that is yet to be started.
func (f *fleet) prepare(name string, flags ...string) *agent {
	a := &agent{t: f.t, dir: filepath.Join(f.dir, name), address: testnet.FreeAddress(f.t), args: append([]string{"--name", name}, flags...)}
	if f.hub != "" {
		a.namespace, a.address = f.plugIn(name)
		a.address += ":7421"
	}
	if f.founder == nil {
		f.founder = a
	} else {
		a.args = append(a.args, "--join", f.endpoint(), "--token-file", f.tokenFile("join"))
	}
	f.agents[name] = a
	return a
}

func (f *fleet) endpoint() string {
	endpoints := "https://" + f.founder.address
	for _, a := range f.holders {
		if a != f.founder {
			endpoints += ",https://" + a.address
		}
	}
	return endpoints
}

func (f *fleet) tokenFile(role string) string { return filepath.Join(f.founder.dir, role+".token") }

func (f *fleet) workDir(node, waveform, component string) string {
	return filepath.Join(f.dir, node, "work", waveform, component)
}

func (a *agent) log() string {
	log, _ := os.ReadFile(a.dir + ".log")
	return string(log)
}

func (a *agent) launch() { a.t.Helper(); a.launchWith((*exec.Cmd).Start) }

func (a *agent) launchWith(start func(*exec.Cmd) error) {
	a.t.Helper()
	a.logStart = len(a.log())
	log, err := os.OpenFile(a.dir+".log", os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	require.NoError(a.t, err)
	defer log.Close()
	a.cmd = agentCommand(a.namespace, slices.Concat([]string{"serve", "--data-dir", a.dir, "--listen", a.address}, a.args)...)
	if a.program != "" {
		a.cmd.Path = a.program
	}
	if a.clock != nil {
		a.useClock()
	}
	a.cmd.Env, a.cmd.Stdout, a.cmd.Stderr = append(a.cmd.Env, a.environ...), log, log
	// The extra file must reach no component, and TestMetrics counts theirs.
	a.cmd.SysProcAttr, a.cmd.ExtraFiles = a.attributes, []*os.File{log}
	require.NoError(a.t, start(a.cmd))
}

func (a *agent) start() {
	a.t.Helper()
	a.launch()
	eventually(a.t, "the agent to serve", func() bool {
		require.NotContains(a.t, a.log()[a.logStart:], "rh-agent: ")
		return strings.Contains(a.log()[a.logStart:], "msg=serving")
	})
}

func (a *agent) stop(signal syscall.Signal) {
	if a.cmd != nil {
		require.NoError(a.t, a.cmd.Process.Signal(signal))
		if err := a.cmd.Wait(); signal != syscall.SIGKILL {
			assert.NoError(a.t, err)
		}
		a.cmd = nil
	}
}

func (a *agent) crashAndRestart() {
	a.stop(syscall.SIGKILL)
	a.start()
}

func agentCommand(namespace string, args ...string) *exec.Cmd {
	cmd := commandIn(namespace, filepath.Join(binDir, "rh-agent"), args...)
	cmd.Env = append(os.Environ(), "GORACE=atexit_sleep_ms=0", "AGENT_SECRET=not for components")
	return cmd
}

// command calls rh-agent as the operator.
func (f *fleet) command(args ...string) *exec.Cmd {
	cmd := agentCommand(f.hub, args...)
	cmd.Env = append(cmd.Env, "RH_ENDPOINT="+f.endpoint(), "RH_TOKEN_FILE="+f.tokenFile("operator"))
	return cmd
}

// operator returns a client of the API that has the operator's token.
func (f *fleet) operator() *client.Client {
	operator, err := client.FromSettings(client.Settings{Endpoint: f.endpoint(), TokenFile: f.tokenFile("operator")})
	require.NoError(f.t, err)
	return operator
}

func (f *fleet) run(args ...string) (string, error) {
	output, err := f.command(args...).CombinedOutput()
	return string(output), err
}

func (f *fleet) must(args ...string) string {
	f.t.Helper()
	output, err := f.run(args...)
	require.NoError(f.t, err, output)
	return output
}

// follow starts a command that keeps printing, and returns a reader of all so far.
func (f *fleet) follow(args ...string) func() string {
	output, err := os.Create(filepath.Join(f.t.TempDir(), "output"))
	require.NoError(f.t, err)
	defer output.Close()
	cmd := f.command(args...)
	cmd.Stdout = output
	require.NoError(f.t, cmd.Start())
	f.t.Cleanup(func() {
		assert.NoError(f.t, cmd.Process.Signal(os.Interrupt))
		assert.NoError(f.t, cmd.Wait())
	})
	return func() string { return readFile(f.t, output.Name()) }
}

func (f *fleet) events(kind api.EventKind) []api.Event {
	var events []api.Event
	for line := range strings.Lines(f.must("events", "--json", "--follow=false")) {
		var event api.Event
		require.NoError(f.t, json.Unmarshal([]byte(line), &event))
		if event.Kind == kind {
			events = append(events, event)
		}
	}
	return events
}

func (f *fleet) status() api.Status {
	f.t.Helper()
	var status api.Status
	require.NoError(f.t, json.Unmarshal([]byte(f.must("status", "--json")), &status))
	return status
}

func (f *fleet) subscribed() map[string]float64 {
	cores := map[string]float64{}
	for _, node := range f.status().Nodes {
		cores[node.Name] = node.Utilization.Subscribed
	}
	return cores
}

// process is a live process of a component, as the kernel tells it.
type process struct {
	pid    int
	leader bool
	// name is "waveform.component", and node that in whose directory it runs.
	name, node string
	env        map[string]string
}

func (f *fleet) allProcesses() []process {
	procs, err := procfs.AllProcs()
	require.NoError(f.t, err)
	home := regexp.MustCompile("^" + regexp.QuoteMeta(f.dir) + "/([^/]+)/work/([^/]+)/([^/]+)$")
	var found []process
	for _, proc := range procs {
		cwd, _ := proc.Cwd()
		if where := home.FindStringSubmatch(cwd); where != nil {
			stat, _ := proc.Stat()
			p := process{pid: proc.PID, leader: stat.Session == proc.PID, name: where[2] + "." + where[3], node: where[1], env: map[string]string{}}
			environ, _ := proc.Environ()
			for _, variable := range environ {
				name, value, _ := strings.Cut(variable, "=")
				p.env[name] = value
			}
			found = append(found, p)
		}
	}
	return found
}

// processes returns each component's first process, and fails if one runs twice.
func (f *fleet) processes() map[string]process {
	f.t.Helper()
	byName := map[string]process{}
	for _, p := range f.allProcesses() {
		if p.leader {
			require.NotContains(f.t, byName, p.name, "a component runs twice")
			byName[p.name] = p
		}
	}
	return byName
}

func (f *fleet) pids() map[string]int {
	pids := map[string]int{}
	for name, p := range f.processes() {
		pids[name] = p.pid
	}
	return pids
}

func (f *fleet) whereRunning() map[string]string {
	nodes := map[string]string{}
	for name, p := range f.processes() {
		nodes[name] = p.node
	}
	return nodes
}

func (f *fleet) tearDown() {
	for name, a := range f.agents {
		a.stop(syscall.SIGTERM)
		assert.NotContains(f.t, a.log(), "DATA RACE")
		assert.NotContains(f.t, a.log(), "panic")
		if f.t.Failed() {
			f.t.Logf("the log of %s:\n%s", name, a.log())
		}
	}
	for _, p := range f.allProcesses() {
		_ = syscall.Kill(p.pid, syscall.SIGKILL)
	}
	for _, a := range f.agents {
		_ = syscall.Unmount(a.dir, syscall.MNT_DETACH) // few have a disk of their own
	}
	assert.NoError(f.t, os.RemoveAll(f.dir))
}
