package health

import (
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	osexec "os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/procfs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"terraform-provider-rh/agent/internal/logkeeper"
	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/agent/internal/node/driver"
	"terraform-provider-rh/agent/internal/node/driver/exec"
	"terraform-provider-rh/agent/internal/node/flow"
	"terraform-provider-rh/agent/internal/node/supervise"
	"terraform-provider-rh/agent/internal/process"
	"terraform-provider-rh/agent/internal/process/sandbox"
)

// component is an instance whose process is a shell, with a child that has the files given to start.
type component struct {
	*testing.T
	*Checker
	record supervise.Record
	run    driver.Run
}

// watched is as much of a run as a check uses.
type watched struct {
	driver.Run
	process *process.Process
}

func (w watched) Process() *process.Process { return w.process }

func start(t *testing.T, check model.Check, files ...*os.File) *component {
	shell := osexec.Command("sh", "-c", "exec 9<&0; cat <&9 & exec 3<&- 4<&-; echo; wait")
	input, err := shell.StdinPipe()
	require.NoError(t, err)
	output, err := shell.StdoutPipe()
	require.NoError(t, err)
	shell.ExtraFiles = files
	require.NoError(t, shell.Start())
	t.Cleanup(func() { _ = input.Close(); _ = shell.Wait() })
	_, err = output.Read(make([]byte, 1))
	require.NoError(t, err)
	stat, err := procfs.NewProc(shell.Process.Pid)
	require.NoError(t, err)
	fields, err := stat.Stat()
	require.NoError(t, err)

	account := process.Account{UID: os.Geteuid(), GID: os.Getegid()}
	d := exec.Driver{Node: driver.Node{Account: account, Tracker: process.NewTracker(account), Inherited: func(string) map[string]string { return nil }}}
	d.Sandbox = func(supervise.Record) *sandbox.Sandbox { return nil }
	keeper := logkeeper.NewClient(t.TempDir(), slog.New(slog.DiscardHandler))
	c := &component{T: t, Checker: NewChecker(d, &flow.Meter{}, keeper, account)}
	if check.Timeout == 0 {
		check.Timeout = time.Minute
	}
	c.record.Assignment = model.Assignment{ID: rand.Text(), Env: map[string]string{}, Policy: model.Policy{Health: check}}
	c.record.Status.WorkDir = t.TempDir()
	c.run = watched{process: d.Tracker.Attach(process.Identity{PID: fields.PID, Start: fields.Starttime}, c.record.ID, "")}
	require.NoError(t, c.BeginRun(c.record))
	t.Cleanup(c.EndRun)
	return c
}

func (c *component) check() supervise.Done { return c.Check(c.Context(), c.record, c.run) }

// awaitCause waits for a check to fail with that cause, or with "" to pass.
func (c *component) awaitCause(cause string) {
	c.Helper()
	require.EventuallyWithT(c, func(t *assert.CollectT) { assert.Equal(t, cause, c.check().Cause) }, time.Minute, 5*time.Millisecond)
}

func listen(t *testing.T, address string) (*net.TCPListener, int) {
	listener, err := net.Listen("tcp", address)
	if err != nil && strings.HasPrefix(address, "[") {
		t.Skip("This machine has no IPv6.")
	}
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	return listener.(*net.TCPListener), listener.Addr().(*net.TCPAddr).Port
}

func fileOf(t *testing.T, socket interface{ File() (*os.File, error) }) *os.File {
	file, err := socket.File()
	require.NoError(t, err)
	t.Cleanup(func() { _ = file.Close() })
	return file
}

func TestATCPCheckFindsTheListenerOfAChildWithoutConnecting(t *testing.T) {
	for _, address := range []string{"127.0.0.1:0", "[::1]:0"} {
		listener, port := listen(t, address)
		assert.Empty(t, start(t, model.Check{Port: port}, fileOf(t, listener)).check().Cause)

		peer, err := net.Dial("tcp", listener.Addr().String())
		require.NoError(t, err)
		first, err := listener.Accept()
		require.NoError(t, err)
		assert.Equal(t, peer.LocalAddr().String(), first.RemoteAddr().String())
		_, _ = peer.Close(), first.Close()
	}
}

func TestATCPCheckPassesWhileTheOnePeerIsConnected(t *testing.T) {
	listener, port := listen(t, "127.0.0.1:0")
	peer, err := net.Dial("tcp", listener.Addr().String())
	require.NoError(t, err)
	defer peer.Close()
	accepted, err := listener.AcceptTCP()
	require.NoError(t, err)
	defer accepted.Close()
	require.NoError(t, listener.Close())
	assert.Empty(t, start(t, model.Check{Port: port}, fileOf(t, accepted)).check().Cause)
}

func TestATCPCheckFailsOnAPortThatIsFreeOrAnothers(t *testing.T) {
	listener, port := listen(t, "127.0.0.1:0")
	c := start(t, model.Check{Port: port})
	assert.Equal(t, fmt.Sprintf("port %d is held by a process that is not the component's", port), c.check().Cause)
	require.NoError(t, listener.Close())
	c.awaitCause(fmt.Sprint("nothing listens on port ", port))
}

func TestANamedPortMustBeListenedOnForEachOfItsConnections(t *testing.T) {
	first, _ := listen(t, "127.0.0.1:0")
	second, port := listen(t, "127.0.0.1:0")
	c := start(t, model.Check{PortVariable: "RH_PORT_IN"}, fileOf(t, first))
	c.record.Env["RH_PORT_IN_0"] = first.Addr().String()
	assert.Empty(t, c.check().Cause)
	c.record.Env["RH_PORT_IN_1"] = second.Addr().String()
	assert.Contains(t, c.check().Cause, strconv.Itoa(port))
}

func TestAnHTTPCheckGoesByTheStatus(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		status, err := strconv.Atoi(r.URL.Path[1:])
		if err != nil {
			<-r.Context().Done()
			return
		}
		w.Header().Set("Location", "/500")
		w.WriteHeader(status)
	}))
	c := start(t, model.Check{URL: "http://$(RH_PORT_IN)/$(RH_PROP_PATH)?key=secret"})
	c.record.Env["RH_PORT_IN"] = server.Listener.Addr().String()
	for path, cause := range map[string]string{"204": "", "302": "", "404": "its URL answered with status 404", "%": "its URL is not valid once the variables are expanded"} {
		c.record.Env["RH_PROP_PATH"] = path
		assert.Equal(t, cause, c.check().Cause)
	}
	c.record.Env["RH_PROP_PATH"] = "hang"
	c.record.Policy.Health.Timeout = 10 * time.Millisecond
	assert.Equal(t, "the check took more than 10ms", c.check().Cause)

	server.Close()
	c.record.Policy.Health.Timeout = time.Minute
	cause := c.check().Cause
	assert.Contains(t, cause, "connection refused")
	assert.NotContains(t, cause, "secret")
}

func TestACommandHasTheComponentsVariablesAndDirectory(t *testing.T) {
	c := start(t, model.Check{Command: []string{"sh", "-c", `test -e "$0" || { echo "no $0 for $KEY" >&2; exit 3; }`, "$(RH_PROP_FILE)"}})
	c.record.Env["RH_PROP_FILE"], c.record.Env["KEY"] = "up", "hunter2"
	done := c.check()
	assert.Equal(t, []string{"its command exited with status 3", "no up for hunter2"}, []string{done.Cause, done.Output})
	require.NoError(t, os.WriteFile(filepath.Join(c.record.Status.WorkDir, "up"), nil, 0o644))
	assert.Equal(t, supervise.Done{}, c.check())

	c.record.Policy.Health.Command = []string{"no-such-check"}
	assert.Equal(t, `"no-such-check" is not on its PATH`, c.check().Cause)
}

func TestACommandLeavesNoProcess(t *testing.T) {
	// One child stays in the process group without the variables, and one leaves it with them.
	const children = `env -i sh -c 'echo $$ > a; exec sleep 3600' & setsid sh -c 'echo $$ > b; exec sleep 3600' >/dev/null 2>&1 &
		until test -s a -a -s b; do sleep 0.01; done; echo > begun; `
	for _, end := range []string{"exit 0", "sleep 3600"} {
		c := start(t, model.Check{Command: []string{"sh", "-c", children + end}})
		read := func(name string) string {
			content, _ := os.ReadFile(filepath.Join(c.record.Status.WorkDir, name))
			return string(content)
		}
		ctx, cancel := context.WithCancel(t.Context())
		result := make(chan supervise.Done)
		go func() { result <- c.Check(ctx, c.record, c.run) }()
		require.Eventually(t, func() bool { return read("begun") != "" }, time.Minute, 5*time.Millisecond)
		if end != "exit 0" {
			cancel()
		}
		assert.Equal(t, end == "exit 0", (<-result).Outcome == supervise.OK)
		cancel()
		for _, child := range []string{"a", "b"} {
			require.Eventually(t, func() bool {
				arguments, _ := os.ReadFile("/proc/" + strings.TrimSpace(read(child)) + "/cmdline") // A zombie has none.
				return len(arguments) == 0
			}, time.Minute, 5*time.Millisecond)
		}
	}
}

func TestACommandThatHangsTimesOut(t *testing.T) {
	c := start(t, model.Check{Command: []string{"sleep", "3600"}, Timeout: 10 * time.Millisecond})
	assert.Equal(t, "the check took more than 10ms", c.check().Cause)
}

func (c *component) send(message string) {
	socket, err := net.Dial("unixgram", c.record.NotifySocket())
	require.NoError(c, err)
	defer socket.Close()
	_, err = socket.Write([]byte(message))
	require.NoError(c, err)
}

func TestNotifyGivesReadinessAndThenAWatchdog(t *testing.T) {
	c := start(t, model.Check{Notify: true, Interval: time.Nanosecond})
	c.record.Checks.Unready = true
	c.send("STATUS=tuning\nREADY=10")
	done := c.check()
	assert.Equal(t, []string{"it has not sent READY=1", "STATUS=tuning"}, []string{done.Cause, done.Output})
	c.send("STATUS=tuned\nREADY=1\n")
	c.awaitCause("")

	c.record.Checks.Unready = false
	assert.Equal(t, supervise.Done{}, c.check(), "A program that never sends WATCHDOG=1 has no watchdog.")
	c.send("WATCHDOG=1")
	c.awaitCause("it has not sent WATCHDOG=1 within 1ns")
	c.record.Checks.WatchdogPeriod = time.Hour
	assert.Equal(t, supervise.Done{WatchdogArmed: true}, c.check(), "It keeps the period that it was told at its launch.")
	c.send("WATCHDOG=trigger")
	c.awaitCause("it has sent WATCHDOG=trigger")
}

func TestNotifyIgnoresOtherUsers(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("Only root can send as another user.")
	}
	c := start(t, model.Check{Notify: true})
	c.record.Checks.Unready = true
	socket, err := unix.Socket(unix.AF_UNIX, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	require.NoError(t, err)
	defer unix.Close(socket)
	sender := unix.UnixCredentials(&unix.Ucred{Pid: int32(os.Getpid()), Uid: 12345, Gid: 12345})
	require.NoError(t, unix.Sendmsg(socket, []byte("READY=1"), sender, &unix.SockaddrUnix{Name: c.record.NotifySocket()}, 0))
	assert.Equal(t, "it has not sent READY=1", c.check().Cause)
}
