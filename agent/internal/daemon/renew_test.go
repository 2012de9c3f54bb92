package daemon

import (
	"log/slog"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/agent/internal/nodeclient"
	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/client"
)

// asNode stands in for a stopped agent: it returns a daemon with the membership that the
// agent has saved, and a client that presents its certificate.
func (a *testAgent) asNode() (*daemon, *client.Client) {
	d := &daemon{Options: a.Options, member: a.saved(), log: slog.New(slog.DiscardHandler)}
	domain := client.ForNode(client.NewEndpoints(d.member.Domain), d.member.Authority)
	require.NoError(a.t, d.present(domain))
	return d, domain
}

func TestARenewalReplacesTheKeyAndWithdrawsTheOldOne(t *testing.T) {
	t.Parallel()
	a := newAgent(t, "a").start()
	b := newAgent(t, "b").joining(a).start()
	b.stop()
	old, withOldKey := b.asNode()

	d, domain := b.asNode()
	require.NoError(t, d.renew(t.Context(), domain))
	assert.NotEqual(t, old.member.Identity.Key, b.saved().Identity.Key)
	_, err := nodeclient.Assignments(t.Context(), domain, "")
	require.NoError(t, err)
	_, err = nodeclient.Assignments(t.Context(), withOldKey, "")
	assert.True(t, api.HasCode(err, api.CodeUnauthenticated), "the old key got: %v", err)

	_, afterRestart := b.asNode()
	_, err = nodeclient.Assignments(t.Context(), afterRestart, "")
	assert.NoError(t, err)
}

func TestARenewalThatCannotBeSavedKeepsTheOldKeyInUse(t *testing.T) {
	t.Parallel()
	a := newAgent(t, "a").start()
	b := newAgent(t, "b").joining(a).start()
	b.stop()

	d, domain := b.asNode()
	d.DataDir = filepath.Join(b.DataDir, "missing")
	require.Error(t, d.renew(t.Context(), domain))
	assert.Equal(t, b.saved(), d.membership())

	// Had the first call used the new key, the second would be refused.
	_, afterRestart := b.asNode()
	for _, caller := range []*client.Client{domain, afterRestart} {
		_, err := nodeclient.Assignments(t.Context(), caller, "")
		assert.NoError(t, err)
	}
}
