package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"terraform-provider-rh/internal/api"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const day = 24 * time.Hour

func TestARotatedTokenStopsWorking(t *testing.T) {
	f := newFleet(t, "a", "b")
	old := map[string]string{}
	for _, role := range []string{"join", "operator"} {
		old[role] = filepath.Join(t.TempDir(), role)
		require.NoError(t, os.WriteFile(old[role], []byte(readFile(t, f.tokenFile(role))), 0o600))
		printed := f.must("rotate", role)
		assert.Equal(t, strings.TrimSpace(readFile(t, f.tokenFile(role))), strings.TrimSpace(printed))
	}
	f.founder.crashAndRestart()

	output, _ := f.run("status", "--token-file", old["operator"])
	assert.Contains(t, output, "the token is wrong")
	output, _ = f.run("serve", "--data-dir", t.TempDir(), "--listen", "127.0.0.1:0", "--name", "c", "--join", f.endpoint(), "--token-file", old["join"])
	assert.Contains(t, output, "the token is wrong")
	f.add("c")
	f.awaitContact("a", "b", "c")
}

func TestCertificatesRenewThemselves(t *testing.T) {
	f := newFleet(t)
	f.prepare("a").withClock().start()
	f.add("b")
	b, w := f.agents["b"], f.workspace()
	w.write(node("b", 4), sized("w", "b", 1)).apply()
	before, membership := f.pids(), filepath.Join(b.dir, "agent.json")
	first := readFile(t, membership)

	// It is due, then long expired, and then from the future.
	for i, skew := range []time.Duration{31 * day, 400 * day, 0} {
		b.stop(syscall.SIGTERM)
		f.founder.skew(skew)
		b.start()
		eventually(t, "the renewal", func() bool { return strings.Count(b.log(), "certificate was renewed") > i })
		w.write(node("b", float64(5+i)), sized("w", "b", 1), sized("probe", "b", float64(1+i)), waveform("new"+string(rune('a'+i)), "b", components(idle("c")))).apply()
	}
	assert.Subset(t, f.pids(), before)

	b.stop(syscall.SIGTERM)
	require.NoError(t, os.WriteFile(membership, []byte(first), 0o600))
	b.args = nil
	b.start()
	eventually(t, "the old key to be refused", func() bool { return strings.Contains(b.log(), "the domain has forgotten this agent") })
}

func TestAJumpOfTheDomainsClockLosesNoNode(t *testing.T) {
	f := newFleet(t)
	f.prepare("a", "--down-after", "5s").withClock().start()
	f.add("b")
	f.awaitContact("a", "b")
	f.founder.skew(400 * day)
	eventually(t, "the renewal", func() bool { return strings.Contains(f.agents["b"].log(), "certificate was renewed") })
	assert.Empty(t, f.events(api.EventNodeDown))
}

func TestAForgottenNodeIsLockedOut(t *testing.T) {
	f := newFleet(t, "a", "b")
	b := f.agents["b"]
	output, _ := f.run("forget", "b")
	assert.Contains(t, output, "--force")
	output, _ = f.run("forget", "a", "--force")
	assert.Contains(t, output, "holds the domain")
	f.must("forget", "b", "--force")
	f.must("forget", "b")
	eventually(t, "b to be refused", func() bool { return strings.Contains(b.log(), "the domain has forgotten this agent") })
	f.founder.crashAndRestart()
	joining := b.args
	b.args = nil
	b.crashAndRestart()
	eventually(t, "b to be refused again", func() bool { return strings.Contains(b.log()[b.logStart:], "the domain has forgotten this agent") })
	assert.Len(t, f.status().Nodes, 1)

	b.args = joining
	b.crashAndRestart()
	f.awaitContact("a", "b")
}
