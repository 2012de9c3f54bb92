package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/testetcd"
)

// saveToken runs a command that prints a token, and returns a file with its standard output.
func (f *fleet) saveToken(args ...string) string {
	f.t.Helper()
	output, err := f.command(args...).Output()
	require.NoError(f.t, err)
	require.Regexp(f.t, `^rh1\.\S+\n$`, string(output))
	return f.tokenIn(string(output))
}

func (f *fleet) tokenIn(text string) string {
	file := filepath.Join(f.t.TempDir(), "token")
	require.NoError(f.t, os.WriteFile(file, []byte(text), 0o600))
	return file
}

// refusal returns what a command that must fail has printed.
func (f *fleet) refusal(args ...string) string {
	f.t.Helper()
	output, err := f.run(args...)
	require.Error(f.t, err, output)
	return output
}

func TestATeamManagesOnlyItsOwnNames(t *testing.T) {
	f := newFleet(t, "a")
	f.workspace().write(node("a", 4), waveform("theirs", "a", components(idle("c", `env = { KEY = "hunter2" }`)))).apply()
	before := f.pids()
	team := f.saveToken("token", "create", "red-team", "--role", "operator", "--prefix", "red-", "--ttl", "1d")
	w := f.workspace()
	w.env = append(w.env, "RH_TOKEN_FILE="+team)
	w.file("app/taps", "1 2 3")
	const prefixNamed = `the token red-team has the prefix "red-", and so may not `

	own := waveform("red-fm", "", components(idle("c", `source = "app"`)))
	assert.Contains(t, w.write(own).fails("import", "rh_waveform.red-fm", "theirs"), prefixNamed+`manage the waveform "theirs"`)
	w.write(own, node("a", 4), "import {\n to = rh_node.a\n id = \"a\"\n}").apply()
	w.requireEmptyPlan()
	assert.Equal(t, "1 2 3", readFile(t, filepath.Join(f.workDir("a", "red-fm", "c"), "taps")))

	refused := w.write(strings.Replace(own, `name = "red-fm"`, `name = "fm"`, 1), node("a", 4, "drain = true")).fails("plan")
	assert.Contains(t, refused, prefixNamed+`manage the waveform "fm"`)
	assert.Contains(t, refused, prefixNamed+`create, change or destroy the node "a"`)
	assert.Contains(t, f.refusal("logs", "theirs", "--token-file", team), prefixNamed+"read the logs")
	f.must("logs", "red-fm", "--token-file", team)
	f.must("restart", "red-fm", "--token-file", team)

	w.write(own, "removed {\n from = rh_node.a\n lifecycle { destroy = false }\n}").apply()
	w.destroy()
	assert.Equal(t, before, f.pids())
	for _, event := range f.events(api.EventDeployment) {
		assert.Equal(t, map[string]string{"theirs": "operator", "red-fm": "red-team"}[event.Waveform], event.By, event.Message)
	}
	assert.Contains(t, f.must("events", "--follow=false"), "waveform red-fm was destroyed (by red-team)")
}

func TestARestoreBringsNoRevokedTokenBackUnnoticed(t *testing.T) {
	f := newFleet(t, "a")
	kept, gone := f.saveToken("token", "create", "kept", "--role", "viewer"), f.saveToken("token", "create", "gone", "--role", "viewer")
	viewer, file := f.tokenIn(readFile(t, f.tokenFile("viewer"))), f.backUp()
	f.must("token", "revoke", "gone")
	f.must("rotate", "viewer")

	f.restore(file)
	f.must("status", "--token-file", kept)
	assert.Contains(t, f.refusal("status", "--token-file", gone), "the token gone was revoked")
	assert.Contains(t, f.refusal("status", "--token-file", viewer), "it has been rotated")
	f.must("status", "--token-file", f.tokenFile("viewer"))
	restores := f.events(api.EventRestore)
	require.Len(t, restores, 1)
	assert.Contains(t, restores[0].By, "@")
	assert.True(t, strings.HasSuffix(restores[0].Message, ": kept"), restores[0].Message)

	// Another machine has not seen the revocation.
	assert.Contains(t, f.must("restore", file, "--data-dir", t.TempDir(), "--key-file", f.founder.keyFile()), "and these tokens: gone, kept")
}

func TestTheCAIsReplacedUnderRunningComponents(t *testing.T) {
	f := newFleet(t)
	etcd := testetcd.Start(t, testetcd.Options{})
	f.holder("a", etcd).start()
	f.holder("b", etcd).start()
	bound := f.saveToken("token", "create", "for-c", "--role", "join", "--node", "c")
	assert.Contains(t, f.refusal("serve", "--data-dir", t.TempDir(), "--listen", "127.0.0.1:0", "--name", "d", "--join", f.endpoint(), "--token-file", bound), "is bound to the node c")
	c := f.prepare("c")
	c.args = append(c.args, "--token-file", bound)
	c.start()
	a, b := f.agents["a"], f.agents["b"]
	var blocks []string
	for _, name := range []string{"a", "b", "c"} {
		blocks = append(blocks, node(name, 4), sized("on-"+name, name, 1))
	}
	w := f.workspace()
	w.write(blocks...).apply()
	before, oldCA := f.pids(), f.must("ca")
	oldOperator, oldNamed := f.tokenIn(readFile(t, f.tokenFile("operator"))), f.saveToken("token", "create", "ci", "--role", "planner")
	awaitFollowers := func(lagging string) {
		eventually(t, "the nodes to follow", func() bool {
			authority, err := f.operator().Authority(t.Context())
			return err == nil && fmt.Sprint(authority.NodesOnFormerCA) == lagging
		})
	}

	// A holder and a plain node are off until the old CA counts for nothing.
	b.stop(syscall.SIGTERM)
	c.stop(syscall.SIGTERM)
	assert.Equal(t, readFile(t, f.saveToken("ca", "rotate")), readFile(t, f.tokenFile("operator")))
	awaitFollowers("[b c]")
	assert.Contains(t, f.must("ca", "--token-file", oldNamed), oldCA)
	named := f.saveToken("token", "create", "ci", "--role", "planner", "--token-file", oldOperator)
	f.must("ca", "retire")
	assert.NotContains(t, f.must("ca"), oldCA)

	b.start()
	c.start()
	awaitFollowers("[]")
	a.stop(syscall.SIGTERM)
	c.crashAndRestart() // It still names the token of the old CA.
	require.Same(t, b, f.leader())
	a.start()
	f.awaitContact("a", "b", "c")
	for _, old := range []string{oldOperator, oldNamed} {
		assert.Contains(t, f.refusal("status", "--token-file", old), "the CA that it carries has been replaced")
	}
	f.must("status", "--token-file", named)
	assert.Equal(t, readFile(t, f.tokenFile("operator")), readFile(t, filepath.Join(b.dir, "operator.token")))
	w.requireEmptyPlan()
	assert.Equal(t, before, f.pids())
}
