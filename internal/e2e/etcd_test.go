package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/testetcd"
)

// holder returns an agent, yet to be started, that holds the domain in etcd.
func (f *fleet) holder(name string, etcd *testetcd.Cluster, flags ...string) *agent {
	a := f.prepare(name)
	a.args = append([]string{"--name", name, "--etcd", strings.Join(etcd.URLs, ",")}, flags...)
	f.holders = append(f.holders, a)
	return a
}

var turnLine = regexp.MustCompile(`msg="(not )?leading the domain"`)

// leader waits for an agent that runs, and whose log says that it holds the domain.
func (f *fleet) leader() *agent {
	leader := f.founder
	if f.holders != nil {
		eventually(f.t, "a leader", func() bool {
			i := slices.IndexFunc(f.holders, func(a *agent) bool {
				turns := turnLine.FindAllStringSubmatch(a.log()[a.logStart:], -1)
				return a.cmd != nil && len(turns) > 0 && turns[len(turns)-1][1] == ""
			})
			leader = f.holders[max(i, 0)]
			return i >= 0
		})
	}
	return leader
}

// awaitContact returns once the named nodes are in contact.
func (f *fleet) awaitContact(names ...string) {
	f.t.Helper()
	eventually(f.t, "contact with "+strings.Join(names, ", "), func() bool {
		var status api.Status
		output, _ := f.run("status", "--json")
		_ = json.Unmarshal([]byte(output), &status) // an error lists no nodes
		heard := slices.DeleteFunc(status.Nodes, func(n api.NodeStatus) bool { return !n.Connected || n.Down || !slices.Contains(names, n.Name) })
		return len(heard) == len(names)
	})
}

func TestTheDomainOutlivesItsLeadersMachine(t *testing.T) {
	f := newFleet(t)
	etcd := testetcd.Start(t, testetcd.Options{TLS: true})
	password := filepath.Join(t.TempDir(), "password")
	require.NoError(t, os.WriteFile(password, []byte("sesame\n"), 0o600))
	etcd.RequireUser("rh", "sesame", "/radio/")
	access := []string{
		"--etcd-ca-file", etcd.CAFile, "--etcd-cert-file", etcd.CertFile, "--etcd-key-file", etcd.KeyFile,
		"--etcd-user", "rh", "--etcd-password-file", password, "--etcd-prefix", "/radio/",
	}
	f.holder("first", etcd, access...).start()
	// It is told only of the first, and learns of the second.
	f.add("a")
	second := f.holder("second", etcd, access...)
	second.start()
	eventually(t, "a to learn", func() bool {
		return strings.Contains(readFile(t, filepath.Join(f.agents["a"].dir, "agent.json")), second.address)
	})

	w := f.workspace()
	// Longer than a request to etcd may be.
	w.file("app/taps", strings.Repeat("0123456789abcdef", 256<<10))
	moving := func(on string) string { return waveform("moving", on, components(idle("c", `source = "app"`))) }
	nodes := node("a", 4) + "\n" + node("second", 4)
	w.write(nodes, sized("staying", "a", 1), moving("a")).apply()
	before := f.pids()
	planned, _ := w.write(nodes, sized("staying", "a", 1), moving("a"), sized("saved", "a second", 3)).save()

	tokens := readFile(t, f.tokenFile("operator"))
	w.env[1] = "RH_TOKEN_FILE=" + filepath.Join(second.dir, "operator.token")
	killed := time.Now()
	f.founder.stop(syscall.SIGKILL)
	require.NoError(t, os.RemoveAll(f.founder.dir))
	f.founder = second
	f.must("events", "--follow=false")
	t.Log("the new leader served after", time.Since(killed))
	assert.Equal(t, tokens, readFile(t, f.tokenFile("operator")))

	w.applySaved()
	assert.Equal(t, planned.placements(), f.whereRunning())
	assert.Subset(t, f.pids(), before)

	w.write(nodes, sized("staying", "a", 1), moving("second")).apply()
	assert.Equal(t, readFile(t, filepath.Join(w.dir, "app", "taps")), readFile(t, filepath.Join(f.workDir("second", "moving", "c"), "taps")))
	w.destroy()
	assert.Empty(t, f.allProcesses())
}

func TestALeaderThatWakesUpDeposedPassesCallsOn(t *testing.T) {
	f := newFleet(t)
	etcd := testetcd.Start(t, testetcd.Options{})
	first, second := f.holder("first", etcd), f.holder("second", etcd)
	first.start()
	second.start()
	w := f.workspace()
	w.write(node("second", 4), sized("old", "second", 3)).apply()

	require.NoError(t, first.cmd.Process.Signal(syscall.SIGSTOP))
	w.write(node("second", 4), sized("new", "second", 1), sized("old", "second", 3)).apply()
	before := f.pids()
	require.NoError(t, first.cmd.Process.Signal(syscall.SIGCONT))

	// By its own records there is still room.
	w.env[0] = "RH_ENDPOINT=https://" + first.address
	assert.Contains(t, w.write(node("second", 4), sized("new", "second", 1), sized("old", "second", 3), sized("third", "second", 0.5)).fails("plan"), "Cannot place waveform")
	assert.Same(t, second, f.leader())
	assert.Equal(t, before, f.pids())
}
