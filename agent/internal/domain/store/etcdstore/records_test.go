package etcdstore

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"terraform-provider-rh/agent/internal/store"
	"terraform-provider-rh/agent/internal/store/storetest"
	"terraform-provider-rh/internal/testetcd"
)

var errLost = status.Error(codes.Unavailable, "lost on the way")

func TestConformance(t *testing.T) {
	t.Parallel()
	etcd := testetcd.Start(t, testetcd.Options{})
	storetest.Run(t, func(t *testing.T) storetest.Opener {
		a := newAgent(t, newDomain(etcd))
		return func() (store.Records, error) { return a.Campaign(t.Context(), "a") }
	})
}

func TestRecords(t *testing.T) {
	shareCluster(t, map[string]func(*testing.T, Config){
		"a small commit is one transaction":      smallCommit,
		"an interrupted commit is old or new":    interruptedCommit,
		"a record that shrinks leaves no parts":  shrinkingRecord,
		"a lost reply is resolved":               lostReply,
		"a delayed copy changes nothing":         delayedCopy,
		"an unknown outcome ends the term":       unknownOutcome,
		"a refused commit leaves the term":       refusedCommit,
		"a bad store is refused and untouched":   badStore,
		"the layout of earlier releases is read": earlierLayout,
	})
}

func values(t *testing.T, records store.Records) map[string]int {
	counts := map[string]int{}
	for _, value := range storetest.Dump(t, records) {
		counts[string(value)]++
	}
	return counts
}

func smallCommit(t *testing.T, config Config) {
	a := newAgent(t, config)
	term, sent := a.lead("a"), 0
	a.interfere(func(send func() error) error { sent++; return send() })
	require.NoError(t, term.Commit(storetest.Rows("t", 2000, storetest.Noise(400))))
	assert.Equal(t, 1, sent)
	assert.Equal(t, 2000, a.count(recordKey("t", "")))
}

func interruptedCommit(t *testing.T, config Config) {
	a := newAgent(t, config)
	term := a.lead("a")
	before, after := storetest.Noise(8000), storetest.Noise(8001)
	outcomes := map[bool]bool{}
	for sent, finished := 0, false; !finished; sent++ {
		require.NoError(t, term.Commit(storetest.Rows("t", 150, before)))
		a.stopAfter(term, sent)
		err := term.Commit(storetest.Rows("t", 150, after))
		finished = term.Err() == nil
		a.interfere(nil)
		require.NoError(t, term.Close())

		term = a.lead("a")
		want := after
		if err != nil {
			require.ErrorIs(t, err, ErrTermOver)
			want = before
		}
		require.Equal(t, 150, values(t, term)[string(want)], "after %d transactions", sent)
		assert.Zero(t, a.count(journalPrefix)+a.count(committedKey))
		outcomes[err == nil] = true
	}
	assert.Len(t, outcomes, 2)
}

func shrinkingRecord(t *testing.T, config Config) {
	a := newAgent(t, config)
	term := a.lead("a")
	require.NoError(t, term.Commit(storetest.Rows("t", 3, storetest.Noise(partBytes+1))))
	require.NoError(t, term.Commit(storetest.Rows("t", 1, []byte("small"))))
	assert.Equal(t, 2, a.count(partsPrefix))
	require.NoError(t, term.Close())

	require.NoError(t, a.lead("a").Commit(storetest.Rows("t", 3, nil)))
	assert.Zero(t, a.count(partsPrefix))
}

func lostReply(t *testing.T, config Config) {
	a := newAgent(t, config)
	term, sent := a.lead("a"), 0
	a.interfere(func(send func() error) error {
		sent++
		switch sent % 3 {
		case 1:
			return errLost
		case 2:
			_ = send()
			return errLost
		}
		return send()
	})
	require.NoError(t, term.Commit(storetest.Rows("t", 1, []byte("small"))))
	require.NoError(t, term.Commit(storetest.Rows("u", 2100, []byte("large"))))
	assert.Equal(t, map[string]int{"small": 1, "large": 2100}, values(t, term))
}

func delayedCopy(t *testing.T, config Config) {
	a := newAgent(t, config)
	term := a.lead("a")
	var delayed func() error
	a.interfere(func(send func() error) error {
		a.interfere(nil)
		delayed = send
		return errLost
	})
	require.NoError(t, term.Commit(storetest.Rows("t", 1, []byte("first"))))
	require.NoError(t, term.Commit(storetest.Rows("t", 1, []byte("second"))))
	require.NoError(t, delayed())
	assert.Equal(t, map[string]int{"second": 1}, values(t, term))
}

func unknownOutcome(t *testing.T, config Config) {
	a := newAgent(t, config)
	term := a.lead("a")
	a.interfere(func(func() error) error {
		a.interfere(func(func() error) error { return status.Error(codes.InvalidArgument, "refused") })
		return errLost
	})
	require.ErrorIs(t, term.Commit(storetest.Rows("t", 1, []byte("x"))), ErrTermOver)
	<-term.Done()
}

func refusedCommit(t *testing.T, config Config) {
	a := newAgent(t, config)
	term, sent := a.lead("a"), 0
	a.interfere(func(send func() error) error {
		sent++
		if sent == 4 {
			return status.Error(codes.InvalidArgument, "refused")
		}
		return send()
	})
	require.ErrorContains(t, term.Commit(storetest.Rows("t", 8, storetest.Noise(700<<10))), "etcd refused")
	assert.Empty(t, values(t, term))

	// What it left in the journal must not become part of the next.
	a.stopAfter(term, 1)
	require.NoError(t, term.Commit(storetest.Rows("u", 2100, []byte("x"))))
	assert.Equal(t, map[string]int{"x": 2100}, values(t, a.lead("a")))
}

func (a *agent) seed(keys map[string]string) {
	for key, value := range keys {
		_, err := a.client.Put(a.t.Context(), key, value)
		require.NoError(a.t, err)
	}
}

func badStore(t *testing.T, config Config) {
	prefix := config.Prefix
	for reason, keys := range map[string]map[string]string{
		`it has format "2"`:        {"records/meta/format": "1\n2", "journal/00000000": "[]"},
		"it names no format":       {"records/t/a": "1\nx"},
		"its journal lacks a step": {"records/meta/format": "1\n1", "committed": "2", "journal/00000000": "[]"},
		"it is damaged: files/f":   {"records/meta/format": "1\n1", "files/f": "{"},
	} {
		config.Prefix = prefix + "/" + reason
		a := newAgent(t, config)
		a.seed(keys)
		_, err := a.Campaign(t.Context(), "a")
		require.ErrorContains(t, err, "cannot use the store "+config.Prefix)
		require.ErrorContains(t, err, reason)
		assert.Equal(t, len(keys), a.count(""))
	}
}

// These keys stand for what released agents wrote. Never change them.
func earlierLayout(t *testing.T, config Config) {
	a := newAgent(t, config)
	const hash = "2cf24dba5fb0a30e26e83b2ac5b9e29e1b161e5c1fa7425e73043362938b9824"
	a.seed(map[string]string{
		"records/meta/format": "1\n1",
		"records/t/long":      "7\nin ",
		"parts/a7e5c3737e0229e70a93423553a4b30b/00000001": "part",
		"journal/00000000":  `[{"key":"cmVjb3Jkcy90L2E=","value":"MQp4"}]`,
		"committed":         "1",
		"files/" + hash:     `{"size":5,"upload":"U","used":"2026-01-01T00:00:00Z"}`,
		"chunks/U/00000000": "hel",
		"chunks/U/00000001": "lo",
	})
	term := a.lead("a")
	assert.Equal(t, map[[2]string][]byte{{"t", "long"}: []byte("in part"), {"t", "a"}: []byte("x")}, storetest.Dump(t, term))
	assert.Equal(t, "hello", string(readFile(t, term, hash)))
}
