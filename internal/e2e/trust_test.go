package e2e

import (
	"os"
	"os/user"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/internal/testnet"
)

func TestEachWayOfNotGettingThroughHasItsOwnMessage(t *testing.T) {
	f := newFleet(t, "a", "b")
	other := startFleet(t, "other")
	operator := strings.TrimSpace(readFile(t, f.tokenFile("operator")))
	plan := func(env ...string) (string, error) {
		w := f.workspace().write(node("a", 4))
		w.env = append(w.env, env...)
		return w.try("plan")
	}
	for setting, expected := range map[string]string{
		"RH_ENDPOINT=https://" + testnet.FreeAddress(t): "Error: The agent is unreachable",
		"RH_TOKEN=" + operator + "X":                    "Error: The token is wrong",
		"RH_TOKEN_FILE=" + other.tokenFile("operator"):  "Error: The agent has the wrong CA",
		"RH_TOKEN_FILE=" + f.tokenFile("viewer"):        "the viewer role may not plan; that needs the planner token",
		"RH_TOKEN=hunter2":                              "the token is malformed",
		"RH_ENDPOINT=http://" + f.founder.address:       "agents speak only TLS",
	} {
		output, err := plan(setting)
		assert.Error(t, err, setting)
		assert.Contains(t, output, expected)
		assert.NotContains(t, output, operator)
	}

	throughNode := "RH_ENDPOINT=https://" + f.agents["b"].address
	output, err := plan(throughNode)
	require.NoError(t, err, output)
	f.founder.stop(syscall.SIGTERM)
	output, _ = plan(throughNode)
	assert.Contains(t, output, "a node does that cannot reach its domain")
}

func TestTerraformReachesTheProviderOverTLS(t *testing.T) {
	onEveryTerraform(t)
	w := newFleet(t, "a").workspace()
	w.env = append(w.env, "TF_DISABLE_PLUGIN_TLS=", "TF_LOG=info")
	output := w.write(node("a", 4)).apply()
	assert.Contains(t, output, "configuring client automatic mTLS")
	assert.Contains(t, output, "1 added")
}

func TestAPlannerPlansWhatAnOperatorApplies(t *testing.T) {
	f := newFleet(t, "a")
	w := f.workspace().write(node("a", 4), sized("w", "a", 1))
	operator := w.env
	w.env = append(w.env, "RH_TOKEN_FILE="+f.tokenFile("planner"))
	assert.Contains(t, w.fails("apply", "-auto-approve"), "the planner role may not change anything")
	w.save()
	w.env = operator
	w.applySaved()
	assert.Len(t, f.processes(), 1)
}

func TestComponentsOfARootAgentRunAsNobody(t *testing.T) {
	f := newFleet(t, "a")
	if os.Geteuid() != 0 {
		t.Skip("only root can change user")
	}
	nobody, err := user.Lookup("nobody")
	require.NoError(t, err)
	w := f.workspace()
	w.file("probe", `#!/bin/sh
{
  id -u; id -G
  for secret in operator.token join.token agent.json domain/domain.db instances/$RH_INSTANCE.json; do
    cat ../../../$secret >/dev/null 2>&1 && echo read $secret
  done
  (echo >> probe) 2>/dev/null && echo wrote to the cache
} > partial
echo hello > /dev/stdout || echo cannot log >> partial
mv partial found
`)
	w.write(node("a", 4), waveform("w", "a", components(`c = { source = "probe", command = ["./probe"] }`))).apply()
	assert.Equal(t, nobody.Uid+"\n"+nobody.Gid+"\n", awaitFile(t, filepath.Join(f.workDir("a", "w", "c"), "found")))
}

func TestServeRefusesWhatWouldGoWrong(t *testing.T) {
	f := newFleet(t, "a", "b")
	join := []string{"--join", f.endpoint(), "--token-file", f.tokenFile("join")}
	f.agents["b"].stop(syscall.SIGTERM)
	for expected, args := range map[string][]string{
		"another agent has joined as a":  append([]string{"--data-dir", t.TempDir(), "--name", "a"}, join...),
		"another rh-agent is using":      {"--data-dir", f.founder.dir},
		"cannot be renamed":              {"--data-dir", f.agents["b"].dir, "--name", "c"},
		"that needs the join token":      {"--data-dir", t.TempDir(), "--name", "c", "--join", f.endpoint(), "--token-file", f.tokenFile("viewer")},
		"--join needs --token-file":      {"--data-dir", t.TempDir(), "--name", "c", "--join", f.endpoint()},
		"is not a valid node name":       {"--data-dir", t.TempDir(), "--name", "a/b"},
		"is not a range of ports":        {"--data-dir", t.TempDir(), "--port-range", "9-1"},
		"cannot run components as no-no": {"--data-dir", t.TempDir(), "--run-as", "no-no"},
	} {
		output, err := f.run(append([]string{"serve", "--listen", "127.0.0.1:0"}, args...)...)
		assert.Error(t, err, expected)
		assert.Contains(t, output, expected)
	}
}

func TestStatusShowsEveryAgentAndWhatRuns(t *testing.T) {
	f := newFleet(t, "a", "spare")
	f.workspace().write(node("a", 4), sized("w", "a", 1.5)).apply()
	output, err := f.run("status")
	require.NoError(t, err)
	assert.Regexp(t, `(?m)^a +ACTIVE .* Linux/\S+ +4 +1\.5 of 4\.0 `, output)
	assert.Regexp(t, `(?m)^spare .* no rh_node$`, output)
	assert.Regexp(t, `(?m)^w +running +c +a +running +\d+`, output)
}
