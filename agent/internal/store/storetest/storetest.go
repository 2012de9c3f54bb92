// Package storetest is the conformance suite that every kind of store.Records must pass.
package storetest

import (
	"bytes"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/agent/internal/store"
)

// Opener opens the same store each time, which is empty at first.
type Opener func() (store.Records, error)

// Run runs each test on a store of its own.
func Run(t *testing.T, newStore func(*testing.T) Opener) {
	for name, test := range map[string]func(*subject){
		"the later write counts":         laterWriteCounts,
		"any name and value is kept":     anyNameAndValue,
		"a bad write spoils its commit":  badWrite,
		"long records grow and shrink":   longRecords,
		"thousands of writes":            thousandsOfWrites,
		"a visit can stop":               visitCanStop,
		"snapshots see whole commits":    wholeCommits,
		"a newer format is refused":      newerFormat,
		"a closed store commits nothing": closedStore,
	} {
		t.Run(name, func(t *testing.T) {
			s := &subject{T: t, open: newStore(t), want: map[[2]string][]byte{}}
			var err error
			s.records, err = s.open()
			require.NoError(t, err)
			defer func() { _ = s.records.Close() }()
			test(s)
		})
	}
}

// Dump returns all records by table and key.
func Dump(t testing.TB, records store.Records) map[[2]string][]byte {
	t.Helper()
	all := map[[2]string][]byte{}
	require.NoError(t, records.Snapshot(func(table, key string, value []byte) error {
		all[[2]string{table, key}] = append([]byte{}, value...)
		return nil
	}))
	return all
}

// Noise returns the same bytes for the same size.
func Noise(size int) []byte {
	var seed [32]byte
	copy(seed[:], strconv.Itoa(size))
	noise := make([]byte, size)
	_, _ = rand.NewChaCha8(seed).Read(noise)
	return noise
}

// Rows returns writes of one value to count keys of a table.
func Rows(table string, count int, value []byte) (writes []store.Write) {
	for i := range count {
		writes = append(writes, store.Write{Table: table, Key: strconv.Itoa(i), Value: value})
	}
	return writes
}

// subject is a store beside a model of it.
type subject struct {
	*testing.T
	open    Opener
	records store.Records
	want    map[[2]string][]byte
}

func put(table, key string, value []byte) store.Write {
	return store.Write{Table: table, Key: key, Value: value}
}

func (s *subject) commit(writes ...store.Write) {
	require.NoError(s, s.records.Commit(writes))
	for _, w := range writes {
		s.want[[2]string{w.Table, w.Key}] = w.Value
		if w.Value == nil {
			delete(s.want, [2]string{w.Table, w.Key})
		}
	}
	s.check()
}

func (s *subject) check() {
	got := Dump(s, s.records)
	require.Equal(s, len(s.want), len(got))
	for name, value := range s.want {
		require.True(s, got[name] != nil && bytes.Equal(value, got[name]), "record %q", name)
	}
}

func (s *subject) reopen() {
	require.NoError(s, s.records.Close())
	records, err := s.open()
	require.NoError(s, err)
	s.records = records
	s.check()
}

func (s *subject) keys(table string) (keys []string) {
	require.NoError(s, s.records.Each(table, func(key string, value []byte) error {
		assert.True(s, bytes.Equal(s.want[[2]string{table, key}], value), "record %q", key)
		keys = append(keys, key)
		return nil
	}))
	return keys
}
