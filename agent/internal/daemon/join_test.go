package daemon

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/internal/client"
	"terraform-provider-rh/internal/testetcd"
	"terraform-provider-rh/internal/token"
)

func TestAJoinedAgentPassesCallsOnAndRestartsWithoutItsToken(t *testing.T) {
	t.Parallel()
	a := newAgent(t, "a").start()
	b := newAgent(t, "b").joining(a).start()
	b.awaitNodes(a.operator(), "a", "b")
	assert.NoFileExists(t, b.tokenFile(token.Operator))
	member := b.saved()

	// The founder restarts too, so that only a new contact can count as one.
	b.stop()
	a.stop()
	b.Name, b.Join, b.TokenFile = "", "", ""
	b.start()
	a.start()
	b.awaitNodes(a.operator(), "a", "b")
	assert.Equal(t, member, b.saved())
}

func TestAJoinWaitsForTheDomainAndKeepsItsKeyMeanwhile(t *testing.T) {
	t.Parallel()
	a := newAgent(t, "a").start()
	a.stop()
	b := newAgent(t, "b").joining(a).launch()
	b.awaitLog("waiting for the domain")
	b.stop()
	waiting := b.saved()
	assert.False(t, waiting.joined())

	b.launch().awaitLog("waiting for the domain")
	a.start().awaitNodes(a.operator(), "a", "b")
	assert.Equal(t, waiting.Identity.Key, b.saved().Identity.Key)
}

func TestARefusedJoinSaysWhyAndCanBeCorrected(t *testing.T) {
	t.Parallel()
	a := newAgent(t, "a").start()
	b := newAgent(t, "a").joining(a)
	assert.ErrorContains(t, b.refusal(), "another agent has joined as a")
	b.Name, b.TokenFile = "b", a.tokenFile(token.Viewer)
	assert.ErrorContains(t, b.refusal(), "that needs the join token")

	b.joining(a).start().awaitNodes(a.operator(), "a", "b")
}

func TestAForgottenAgentJoinsAgainIfItIsStartedWithTheToken(t *testing.T) {
	t.Parallel()
	a := newAgent(t, "a").start()
	b := newAgent(t, "b").joining(a).start()
	b.stop()
	require.NoError(t, client.WithToken(a.Listen, a.operator()).Forget(t.Context(), "b", true))
	a.awaitNodes(a.operator(), "a")

	b.start().awaitNodes(a.operator(), "a", "b")
}

func TestANodeLearnsOfEveryHolderAndOutlastsTheOneThatItJoined(t *testing.T) {
	t.Parallel()
	etcd := Etcd{Endpoints: testetcd.Start(t, testetcd.Options{Members: 1}).URLs, Prefix: "/test"}
	a, b := newAgent(t, "a"), newAgent(t, "b")
	a.Etcd, b.Etcd = etcd, etcd
	operator := a.start().operator()
	assert.Equal(t, operator, b.start().operator())
	c := newAgent(t, "c").joining(a).start()
	c.await("the addresses of both holders", func() bool { return len(c.saved().Holders) == 2 })
	assert.ElementsMatch(t, []string{a.Listen, b.Listen}, c.saved().Holders)

	c.stop()
	a.stop()
	c.TokenFile = filepath.Join(t.TempDir(), "removed.token")
	c.start()
	b.awaitLog("leading the domain")
	require.NoError(t, client.WithToken(b.Listen, operator).Forget(t.Context(), "a", true))
	c.awaitNodes(operator, "b", "c")
}
