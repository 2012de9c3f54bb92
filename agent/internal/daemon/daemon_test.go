package daemon

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/agent/internal/domain/store/backup"
	"terraform-provider-rh/internal/token"
)

func permissions(t *testing.T, path string) fs.FileMode {
	info, err := os.Stat(path)
	require.NoError(t, err)
	return info.Mode().Perm()
}

func TestAFounderIsItsOwnNodeAndKeepsItsSecretsPrivate(t *testing.T) {
	t.Parallel()
	a := newAgent(t, "a").start()
	assert.Equal(t, a.Listen, a.awaitNodes(a.operator(), "a")[0].Address)
	assert.EqualValues(t, 0o600, permissions(t, membershipPath(a.DataDir)))
	for _, role := range token.Roles {
		written, err := token.ReadFile(a.tokenFile(role))
		require.NoError(t, err)
		assert.Equal(t, role, written.Role)
		assert.Equal(t, a.saved().Authority, written.Authority)
		assert.EqualValues(t, 0o600, permissions(t, a.tokenFile(role)))
	}
}

func TestARestartKeepsTheNameTheKeyAndTheTokens(t *testing.T) {
	t.Parallel()
	a := newAgent(t, "a").start()
	a.stop()
	member, operator := a.saved(), a.operator()
	require.NoError(t, os.Remove(a.tokenFile(token.Operator)))
	require.NoError(t, os.Chmod(a.tokenFile(token.Viewer), 0o640))

	a.Name = ""
	a.start().awaitNodes(operator, "a")
	assert.Equal(t, member, a.saved())
	assert.Equal(t, operator, a.operator(), "a missing token file is written again")
	assert.EqualValues(t, 0o640, permissions(t, a.tokenFile(token.Viewer)), "the mode that the operator chose stays")
}

func TestTheDataDirectoryServesOneAgentAtATime(t *testing.T) {
	t.Parallel()
	first, second := newAgent(t, "a").start(), newAgent(t, "a")
	second.DataDir = filepath.Join(t.TempDir(), "link")
	require.NoError(t, os.Symlink(first.DataDir, second.DataDir))
	assert.ErrorContains(t, second.refusal(), "--data-dir: another rh-agent is using")

	first.stop()
	second.start().awaitNodes(first.operator(), "a")
}

func TestAMembershipThatCannotBeReadIsRefusedAndLeftAlone(t *testing.T) {
	t.Parallel()
	for content, reason := range map[string]string{
		`{"format": 2, "name": "a"}`: "it has format 2, and this rh-agent reads format 1",
		`{"name": "a"}`:              "it has format 0",
		`{"format": 1, "na`:          "unexpected end of JSON input",
	} {
		a := newAgent(t, "a")
		path := membershipPath(a.DataDir)
		require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
		assert.ErrorContains(t, a.refusal(), "agent.json: "+reason)
		assert.Equal(t, content, a.read(path))
		assert.NoDirExists(t, domainDir(a.DataDir))
	}
}

func TestBadFlagsAreRefusedByName(t *testing.T) {
	t.Parallel()
	for reason, spoil := range map[string]func(*Options){
		"--port-range: ":             func(o *Options) { o.PortRange = "9-1" },
		"--down-after: 1ms":          func(o *Options) { o.DownAfter = time.Millisecond },
		"--listen: ":                 func(o *Options) { o.Listen = "127.0.0.1" },
		"--data-dir: ":               func(o *Options) { o.DataDir = filepath.Join(os.DevNull, "data") },
		`--name: "a/b"`:              func(o *Options) { o.Name = "a/b" },
		"--join: ":                   func(o *Options) { o.Join = "ftp://" + o.Listen },
		"--join needs --token-file":  func(o *Options) { o.Join = o.Listen },
		"--token-file: ":             func(o *Options) { o.Join, o.TokenFile = o.Listen, filepath.Join(o.DataDir, "missing") },
		"and needs --join":           func(o *Options) { o.TokenFile = "join.token" },
		"with --etcd, or joins it":   func(o *Options) { o.Join, o.Etcd.Endpoints = o.Listen, []string{o.Listen} },
		`--advertise: "red-1"`:       func(o *Options) { o.Advertise = "red-1" },
		`--advertise: ":7421"`:       func(o *Options) { o.Advertise = ":7421" },
		`--advertise: "0.0.0.0:742"`: func(o *Options) { o.Advertise = "0.0.0.0:742" },
	} {
		a := newAgent(t, "a")
		spoil(&a.Options)
		assert.ErrorContains(t, a.refusal(), reason)
		assert.NoFileExists(t, membershipPath(a.DataDir), reason)
	}
}

func TestAFounderCannotBeRenamedOrJoinAnotherDomain(t *testing.T) {
	t.Parallel()
	a := newAgent(t, "a").start()
	a.stop()
	member := a.saved()

	a.Name = "b"
	assert.ErrorContains(t, a.refusal(), "belongs to the node a, which cannot be renamed")
	a.Name, a.Join = "a", a.Listen
	assert.ErrorContains(t, a.refusal(), "holds a domain of its own")
	assert.Equal(t, member, a.saved())
}

func TestALostDomainIsNotFoundedAgainButCanBeRestored(t *testing.T) {
	t.Parallel()
	a := newAgent(t, "a").start()
	operator, path := a.operator(), a.backUp()
	restore := func() error {
		_, err := Restore(t.Context(), path, a.DataDir, "", Etcd{})
		return err
	}

	assert.ErrorContains(t, restore(), "another rh-agent is using")
	a.stop()
	assert.ErrorIs(t, restore(), backup.ErrNotEmpty)

	require.NoError(t, os.RemoveAll(domainDir(a.DataDir)))
	assert.ErrorContains(t, a.refusal(), "is gone or empty, and this agent held a domain there")
	require.NoError(t, restore())
	a.start().awaitNodes(operator, "a")
}
