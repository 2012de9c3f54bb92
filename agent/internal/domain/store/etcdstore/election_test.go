package etcdstore

import (
	"context"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	clientv3 "go.etcd.io/etcd/client/v3"

	"terraform-provider-rh/agent/internal/store/storetest"
	"terraform-provider-rh/internal/testetcd"
)

func TestElection(t *testing.T) {
	shareCluster(t, map[string]func(*testing.T, Config){
		"a dead leader is replaced":           deadLeader,
		"a deposed leader commits nothing":    deposedLeader,
		"a leader notices that it is out":     deletedKey,
		"a candidate can withdraw":            withdrawal,
		"a frozen leader knows when it wakes": frozenLeader,
	})
}

func (a *agent) deleteCandidates() {
	_, err := a.client.Delete(a.t.Context(), electionName, clientv3.WithPrefix())
	require.NoError(a.t, err)
}

func deadLeader(t *testing.T, config Config) {
	a, b := newAgent(t, config), newAgent(t, config)
	leaders := b.WatchLeader(t.Context())
	require.Empty(t, <-leaders)
	old := a.lead("a")
	require.Equal(t, "a", <-leaders)
	require.NoError(t, old.Commit(storetest.Rows("t", 1, []byte("x"))))

	died := time.Now()
	require.NoError(t, a.Close())
	term := b.lead("b")
	t.Log("replaced after", time.Since(died))
	require.ErrorIs(t, old.Err(), ErrTermOver)
	assert.Equal(t, map[string]int{"x": 1}, values(t, term))
	leader := <-leaders
	if leader == "" {
		leader = <-leaders
	}
	assert.Equal(t, "b", leader)
}

func deposedLeader(t *testing.T, config Config) {
	a, b := newAgent(t, config), newAgent(t, config)
	old := a.lead("a")
	var term *Term
	a.interfere(func(send func() error) error {
		b.deleteCandidates()
		term = b.lead("b")
		return send()
	})
	require.ErrorIs(t, old.Commit(storetest.Rows("t", 1, []byte("x"))), ErrTermOver)
	assert.Empty(t, values(t, term))
	assert.ErrorIs(t, old.Each("t", nil), ErrTermOver)
	assert.ErrorIs(t, old.PruneFiles(nil, time.Now()), ErrTermOver)
}

func deletedKey(t *testing.T, config Config) {
	a := newAgent(t, config)
	term := a.lead("a")
	a.deleteCandidates()
	<-term.Done()
	assert.ErrorIs(t, term.Err(), errKeyGone)
}

func withdrawal(t *testing.T, config Config) {
	a, b := newAgent(t, config), newAgent(t, config)
	term := a.lead("a")
	ctx, cancel := context.WithTimeout(t.Context(), 2*pollPeriod)
	defer cancel()
	_, err := b.Campaign(ctx, "b")
	require.ErrorIs(t, err, context.DeadlineExceeded)

	require.NoError(t, term.Close())
	leader, err := b.Leader(t.Context())
	require.NoError(t, err)
	assert.Empty(t, leader)
}

func frozenLeader(t *testing.T, _ Config) {
	// No goroutine runs for this lease, as none has yet in a process that wakes.
	l := &lease{safeUntil: uptime()}
	l.ctx, l.cancel = context.WithCancelCause(t.Context())
	select {
	case <-(&Term{lease: l}).Done():
	default:
		t.Error("the term goes on")
	}
}

func TestTheTermOutlastsAnyOneMember(t *testing.T) {
	t.Parallel()
	etcd := testetcd.Start(t, testetcd.Options{})
	term := newAgent(t, newDomain(etcd)).lead("a")
	keepCommitting := func() {
		for begun := time.Now(); time.Since(begun) < leaseSeconds*time.Second; time.Sleep(retryPause) {
			require.NoError(t, term.Commit(storetest.Rows("t", 70, []byte("x"))))
		}
	}
	leader := etcd.Leader()
	etcd.Kill(leader)
	keepCommitting()
	etcd.Restart(leader)
	etcd.AwaitReady()

	// A frozen member, like a lost machine, closes no connection.
	etcd.Signal(etcd.Leader(), syscall.SIGSTOP)
	keepCommitting()
	assert.Equal(t, map[string]int{"x": 70}, values(t, term))
}

func TestWithoutAQuorumNobodyLeads(t *testing.T) {
	t.Parallel()
	etcd := testetcd.Start(t, testetcd.Options{})
	config := newDomain(etcd)
	a := newAgent(t, config)
	old := a.lead("a")
	require.NoError(t, old.Commit(storetest.Rows("t", 1, []byte("x"))))
	etcd.Kill(0)
	etcd.Kill(1)

	_, err := Connect(config)
	require.ErrorIs(t, err, ErrUnavailable)
	require.ErrorContains(t, err, "no quorum")
	<-old.Done()
	require.ErrorIs(t, old.Err(), errUnconfirmed)

	etcd.Restart(0)
	assert.Equal(t, map[string]int{"x": 1}, values(t, a.lead("a")))
}
