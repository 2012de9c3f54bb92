package e2e

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/internal/testcomponent"
	"terraform-provider-rh/internal/testproxy"
)

// background is a process whose output a test watches.
type background struct {
	t    *testing.T
	cmd  *exec.Cmd
	file string
}

func inBackground(t *testing.T, cmd *exec.Cmd) background {
	output, err := os.Create(filepath.Join(t.TempDir(), "output"))
	require.NoError(t, err)
	defer output.Close()
	cmd.Stdout, cmd.Stderr = output, output
	require.NoError(t, cmd.Start())
	b := background{t, cmd, output.Name()}
	t.Cleanup(b.kill)
	return b
}

func (b background) kill() {
	_ = b.cmd.Process.Kill() // It may have been killed before.
	_ = b.cmd.Wait()
}

func (b background) await(text string, times int) {
	b.t.Helper()
	eventually(b.t, text, func() bool { return strings.Count(readFile(b.t, b.file), text) >= times })
}

// attached is a running rh-agent attach.
type attached struct {
	background
	namespace, location string
}

func (f *fleet) attach(tokenFile string, environ ...string) attached {
	cmd := f.command("attach", "--listen", "127.0.0.1:0", "--json", "--token-file", tokenFile)
	cmd.Env = append(cmd.Env, environ...)
	a := attached{background: inBackground(f.t, cmd), namespace: f.hub}
	a.await("}", 1)
	var told struct{ Location string }
	require.NoError(f.t, json.Unmarshal([]byte(readFile(f.t, a.file)), &told))
	a.location = told.Location
	return a
}

func (a attached) script(action string) *exec.Cmd {
	return commandIn(a.namespace, testcomponent.Build(a.t), "SCRIPT", a.location, "DO", action, "ON", "src:w_1")
}

func (a attached) run(action string) string {
	output, err := a.script(action).CombinedOutput()
	require.NoError(a.t, err, string(output))
	return string(output)
}

func (r *redhawk) sampling(on string) string {
	return waveform("w", on, r.sad("w", pair, pairLinked()), components(`src = { env = { SAMPLES = "1" } }`))
}

func (r *redhawk) awaitCall(call string) {
	r.t.Helper()
	eventually(r.t, call, func() bool { return strings.Contains(readFile(r.t, r.journal), call) })
	r.calls()
}

const wholePacket = "250000 samples at 7.5"

// The script, the domain and the components each have a loopback of their own.
func TestAScriptsSinkGetsSamplesFromAnotherMachineAndNeverStallsTheSender(t *testing.T) {
	f := newNetworkedFleet(t)
	f.add("a")
	f.add("b")
	r := f.redhawk()
	r.write(r.node("b", 4), r.sampling("b")).apply()
	planner := f.attach(f.tokenFile("planner"))

	script := inBackground(t, planner.script("sink"))
	script.await("sri ramp 0.001 1e+08\n"+wholePacket, 1)

	// The source sends its other port a packet after each megabyte of samples.
	received := func() int {
		count, _ := strconv.Atoi(r.get("w", "sink.received"))
		return count
	}
	require.NoError(t, script.cmd.Process.Signal(syscall.SIGSTOP))
	enough := received() + 40
	eventually(t, "more packets than all buffers hold", func() bool { return received() > enough })
	require.NoError(t, script.cmd.Process.Signal(syscall.SIGCONT))
	planner.await("too slow for w/src.samples", 1)

	f.must("restart", "w", "src")
	script.await("end ramp\nsri ramp 0.001 1e+08\n"+wholePacket, 1)

	r.calls()
	f.agents["b"].crashAndRestart()
	r.awaitCall("src disconnectPort samples")
	script.await("end ramp\nsri ramp 0.001 1e+08\n"+wholePacket, 2)

	script.kill()
	r.awaitCall("src disconnectPort samples")
	inBackground(t, planner.script("sink")).await(wholePacket, 1)
	planner.kill()
	r.awaitCall("src disconnectPort samples")
	r.requireEmptyPlan()
}

func TestAScriptCanDoNoMoreThanItsToken(t *testing.T) {
	f := newFleet(t, "a")
	r := f.redhawk()
	r.write(r.node("a", 4), r.sampling("a")).apply()
	// The name leads nowhere but through the proxy.
	proxy := testproxy.Start(t, map[string]string{"domain.invalid:7421": f.founder.address})
	operator := f.attach(f.tokenFile("operator"), "HTTPS_PROXY="+proxy, "NO_PROXY=", "no_proxy=", "RH_ENDPOINT=domain.invalid:7421")
	planner := f.attach(f.tokenFile("planner"))
	r.calls()

	assert.Equal(t, "sink:w_1\nsrc:w_1\ngain 16\n", planner.run("get"))
	for _, action := range []string{"set", "stop"} {
		assert.Contains(t, planner.run(action), "needs the operator token", action)
	}
	for _, action := range []string{"create", "release", "disconnect"} {
		assert.Contains(t, operator.run(action), "run terraform apply", action)
	}
	assert.Contains(t, operator.run("initialize"), "NO_IMPLEMENT")
	assert.Empty(t, r.calls())
	inBackground(t, operator.script("sink")).await(wholePacket, 1)

	operator.run("set")
	assert.Equal(t, "5", r.get("w", "src.gain"))
	output, err := f.run("attach", "--token-file", f.tokenFile("viewer"), "--listen", "127.0.0.1:0")
	require.Error(t, err)
	assert.Contains(t, output, "needs the planner token")

	teamToken := filepath.Join(t.TempDir(), "token")
	created, err := f.command("token", "create", "team", "--role", "operator", "--prefix", "team-").Output()
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(teamToken, created, 0o600))
	team := f.attach(teamToken)
	assert.Empty(t, team.run("get"))
	listener := inBackground(t, team.script("listen"))
	listener.await("listening", 1)
	r.write(r.node("a", 4), r.sampling("a"), waveform("team-w", "a", r.sad("other", []string{"only Proc"}))).apply()
	assert.Equal(t, "only:team-w_1\n", team.run("get"))
	listener.await("DomainManagementObjectAddedEventType", 1)
	r.write(r.node("a", 4), r.sampling("a")).apply()
	listener.await("DomainManagementObjectRemovedEventType", 1)
}

func TestOneComponentFromTheCommand(t *testing.T) {
	f := newFleet(t, "a")
	r := f.redhawk()
	r.write(r.node("a", 4), waveform("w", "a", r.sad("w", pair, pairLinked()))).apply()
	pids := f.pids()

	assert.Regexp(t, "^IOR:[0-9a-f]+\n$", f.must("ior", "w", "src"))
	assert.NotEqual(t, f.must("ior", "w", "src"), f.must("ior", "w", "src.out"))
	assert.Equal(t, "debug\n", f.must("log-level", "w", "src", "DEBUG"))
	assert.Equal(t, "debug\n", f.must("log-level", "w", "src", "--token-file", f.tokenFile("planner")))
	output, err := f.run("log-level", "w", "src", "off", "--token-file", f.tokenFile("planner"))
	require.Error(t, err)
	assert.Contains(t, output, "needs the operator token")

	r.calls()
	f.must("stop", "w", "sink")
	f.founder.crashAndRestart()
	assert.Contains(t, r.must("plan"), `"sink" = "stopped" ->`)
	assert.Equal(t, []string{"sink stop"}, r.calls())
	assert.Equal(t, pids, f.pids())

	require.NoError(t, syscall.Kill(pids["w.sink"], syscall.SIGKILL))
	eventually(t, "the new process to be connected", func() bool { return strings.Contains(readFile(t, r.journal), "src connectPort") })
	r.awaitFlow("w", "sink")
	assert.NotContains(t, r.calls(), "sink start")

	pids = f.pids()
	r.apply()
	assert.Contains(t, r.calls(), "sink start")
	assert.Equal(t, pids, f.pids())
	f.must("stop", "w", "src")
	f.must("start", "w", "src")
	assert.Equal(t, []string{"src stop", "src start"}, r.calls())
	r.requireEmptyPlan()
}
