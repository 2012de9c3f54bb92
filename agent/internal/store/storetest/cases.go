package storetest

import (
	"errors"
	"fmt"
	"slices"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"terraform-provider-rh/agent/internal/store"
)

func laterWriteCounts(s *subject) {
	s.commit()
	s.commit(put("t", "a", []byte("1")), put("t", "a", []byte("2")), put("t", "b", []byte("3")), put("t", "b", nil),
		put("t", "c", nil), put("t", "c", []byte("4")), put("u", "absent", nil))
	s.reopen()
}

func anyNameAndValue(s *subject) {
	keys := []string{"\x00", "a", "a\x00", "a/", "a/b", "a0", "é", "\xff\xff"}
	for _, key := range keys {
		s.commit(put("t", key, []byte("1\n"+key)), put("t2", key, []byte{}))
	}
	s.reopen()
	assert.Equal(s, keys, s.keys("t"))
	assert.Empty(s, s.keys("none"))
	s.commit(put("t", "a", nil), put("t2", "a", nil))
	s.reopen()
}

func badWrite(s *subject) {
	for _, bad := range []store.Write{put("t", "", nil), put("", "a", nil), put("t/u", "a", nil), put("t", string(Noise(1<<16)), nil)} {
		require.ErrorContains(s, s.records.Commit(append(Rows("t", 200, []byte("x")), bad)), "no record can have")
	}
	s.commit(put("t", "a", []byte("1")))
}

func longRecords(s *subject) {
	s.commit(put("t", "a/", Noise(600<<10)))
	for _, size := range []int{5 << 20, 512 << 10, 256<<10 + 1, 256 << 10, 1, 2 << 20} {
		s.commit(put("t", "a", Noise(size)))
	}
	s.reopen()
	assert.Len(s, s.keys("t"), 2)
	s.commit(put("t", "a", nil))
}

func thousandsOfWrites(s *subject) {
	s.commit(Rows("t", 3000, Noise(1000))...)
	s.commit(slices.Concat(Rows("t", 1000, nil), Rows("u", 62, []byte("x")))...)
	s.reopen()
	assert.True(s, slices.IsSorted(s.keys("t")))
	assert.Len(s, s.keys("t"), 2000)
}

func visitCanStop(s *subject) {
	s.commit(Rows("t", 3, []byte("x"))...)
	stop := errors.New("enough")
	assert.ErrorIs(s, s.records.Each("t", func(string, []byte) error { return stop }), stop)
	assert.ErrorIs(s, s.records.Snapshot(func(string, string, []byte) error { return stop }), stop)
}

func wholeCommits(s *subject) {
	version := func(v int) []store.Write {
		value := fmt.Append(nil, v)
		return slices.Concat(Rows("t", 300, value), Rows("u", 300, value))
	}
	s.commit(version(0)...)
	var writers errgroup.Group
	for v := range 8 {
		writers.Go(func() error { return s.records.Commit(version(v)) })
	}
	for range 8 {
		versions := map[string]bool{}
		for _, value := range Dump(s, s.records) {
			versions[string(value)] = true
		}
		assert.Len(s, versions, 1)
	}
	require.NoError(s, writers.Wait())
}

func newerFormat(s *subject) {
	require.NoError(s, s.records.Commit([]store.Write{put(store.MetaTable, store.FormatKey, []byte("99"))}))
	require.NoError(s, s.records.Close())
	_, err := s.open()
	assert.Regexp(s, `^cannot use the store \S+.*: it has format "99", and this rh-agent reads format `, err)
}

func closedStore(s *subject) {
	require.NoError(s, s.records.Close())
	require.Error(s, s.records.Commit(Rows("t", 1, []byte("x"))))
	s.reopen()
}
