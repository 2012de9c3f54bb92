package etcdstore

import (
	"bytes"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"

	"terraform-provider-rh/agent/internal/store"
	"terraform-provider-rh/agent/internal/store/storetest"
	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/testetcd"
)

func withQuota(t *testing.T, mebibytes int) *testetcd.Cluster {
	t.Parallel()
	return testetcd.Start(t, testetcd.Options{Members: 1, Flags: []string{fmt.Sprint("--quota-backend-bytes=", mebibytes<<20)}})
}

func (a *agent) alarmed() bool {
	alarm, err := a.Alarmed(a.t.Context())
	require.NoError(a.t, err)
	return alarm
}

func (a *agent) fileSize() int64 {
	time.Sleep(2 * backendPeriod)
	size, err := a.sizeOf(a.t.Context(), a.members[0])
	require.NoError(a.t, err)
	return size.file
}

func TestACompactionHasTheRoomThatItNeeds(t *testing.T) {
	t.Parallel()
	// Files of a few chunks are the worst case, as nearly all their pages are copied.
	for fileSize, mostGrowth := range map[int]int64{4 << 20: 6 << 20, 4 * chunkBytes: compactionBytes} {
		t.Run(fmt.Sprint(fileSize), func(t *testing.T) {
			a := newAgent(t, newDomain(withQuota(t, 64)))
			term := a.lead("a")
			var err error
			for i := 0; err == nil; i++ {
				err = tryPutFile(term, storetest.Noise(fileSize-i))
			}
			require.ErrorContains(t, err, "of its quota of 64.0 MiB")
			before := a.fileSize()
			require.Greater(t, before, int64(30<<20))

			require.NoError(t, term.Compact())
			assert.Less(t, a.fileSize()-before, mostGrowth)
			assert.False(t, a.alarmed())
		})
	}
}

func TestFilesInTheLongChunksOfEarlierReleasesAreRead(t *testing.T) {
	a := newAgent(t, newDomain(withQuota(t, 16)))
	content := storetest.Noise(512<<10 + 1)
	a.seed(map[string]string{
		"chunks/U/00000000": string(content[:512<<10]), "chunks/U/00000001": string(content[512<<10:]),
		filesPrefix + hashOf(content): fmt.Sprintf(`{"size":%d,"upload":"U"}`, len(content)),
	})
	assert.True(t, bytes.Equal(content, readFile(t, a.lead("a"), hashOf(content))))
}

func TestOnlyADomainThatIsAloneCompacts(t *testing.T) {
	etcd := withQuota(t, 16)
	term, other := newAgent(t, newDomain(etcd)).lead("a"), etcd.Client()
	putFile(t, term, storetest.Noise(5<<20))
	require.NoError(t, term.PruneFiles(nil, time.Now()))
	written, err := other.Put(t.Context(), "theirs", "")
	require.NoError(t, err)
	readHistory := func() error {
		_, err := other.Get(t.Context(), "theirs", clientv3.WithRev(written.Header.Revision-1))
		return err
	}

	time.Sleep(2 * backendPeriod)
	require.NoError(t, term.Compact())
	require.NoError(t, readHistory())
	require.ErrorContains(t, term.CheckRoom(5<<20), "run etcdctl compact")

	_, err = other.Delete(t.Context(), "theirs")
	require.NoError(t, err)
	require.NoError(t, term.Compact())
	assert.ErrorIs(t, readHistory(), rpctypes.ErrCompacted)
	assert.NoError(t, term.CheckRoom(5<<20))
}

func TestACaretakerReadsAndDeletesUnderTheAlarm(t *testing.T) {
	etcd := withQuota(t, 8)
	a := newAgent(t, newDomain(etcd))
	term := a.lead("a")
	require.NoError(t, term.Commit(storetest.Rows("t", 100, []byte("x"))))
	putFile(t, term, []byte("file"))
	empty := etcd.Fill()
	require.NoError(t, term.Commit(storetest.Rows("t", 1, nil)), "the elected leader deletes too")
	_, err := a.Caretake(t.Context())
	require.ErrorIs(t, err, errElected)
	require.NoError(t, term.Close())
	_, err = a.Campaign(t.Context(), "a")
	require.ErrorIs(t, err, store.ErrOnlyDeletes)

	term, err = a.Caretake(t.Context())
	require.NoError(t, err)
	assert.Equal(t, 99, values(t, term)["x"])
	require.ErrorIs(t, term.Commit(storetest.Rows("t", 1, []byte("y"))), store.ErrOnlyDeletes)
	require.NoError(t, term.Commit(storetest.Rows("t", 90, nil)))
	require.NoError(t, term.PruneFiles(nil, time.Now()))
	assert.Zero(t, a.count(filesPrefix)+a.count(chunksPrefix))
	require.NoError(t, term.Compact())
	storage, err := term.Storage()
	require.NoError(t, err)
	assert.True(t, storage.Alarm, "the other user's keys still fill it")
	assert.Equal(t, api.StorageFull, storage.State)

	empty()
	_ = term.Compact() // the term may end before it returns
	<-term.Done()
	require.ErrorIs(t, term.Err(), errAlarmOver)
	assert.Equal(t, map[string]int{"x": 10}, values(t, a.lead("a")))
}

func TestAJournalThatTheAlarmCutsShortIsReadWhole(t *testing.T) {
	etcd := withQuota(t, 8)
	a := newAgent(t, newDomain(etcd))
	term := a.lead("a")
	require.NoError(t, term.Commit(storetest.Rows("t", 2100, []byte("old"))))
	// One transaction stores the journal, and the next applies its first step.
	a.stopAfter(term, 2)
	require.NoError(t, term.Commit(append(storetest.Rows("t", 2100, []byte("new")), store.Write{Table: "t", Key: "0"})))
	require.Equal(t, 1, a.count(committedKey))
	empty := etcd.Fill()

	term, err := a.Caretake(t.Context())
	require.NoError(t, err)
	assert.Equal(t, map[string]int{"new": 2099}, values(t, term))

	empty()
	require.NoError(t, a.EndAlarm(t.Context()))
	assert.Equal(t, map[string]int{"new": 2099}, values(t, a.lead("a")))
	assert.Zero(t, a.count(committedKey))
}

func TestAUserWhoIsNotRootWorksUnderTheAlarm(t *testing.T) {
	etcd := withQuota(t, 8)
	config := newDomain(etcd)
	term := newAgent(t, config).lead("a")
	require.NoError(t, term.Commit(storetest.Rows("t", 2, []byte("x"))))
	require.NoError(t, term.Close())
	etcd.Fill()
	config.Username, config.Password = "rh", "sesame"
	etcd.RequireUser(config.Username, config.Password, config.Prefix)

	a := newAgent(t, config)
	require.NoError(t, a.EndAlarm(t.Context()))
	term, err := a.Caretake(t.Context())
	require.NoError(t, err)
	require.NoError(t, term.Commit(storetest.Rows("t", 1, nil)))
	assert.Equal(t, map[string]int{"x": 1}, values(t, term))
	storage, err := term.Storage()
	require.NoError(t, err)
	assert.True(t, storage.Alarm)
	assert.EqualValues(t, 8<<20, storage.SizeBytes)
}
