package store_test

import (
	"bytes"
	"math/rand/v2"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.etcd.io/bbolt"

	"terraform-provider-rh/agent/internal/store"
	"terraform-provider-rh/agent/internal/store/storetest"
)

func TestConformance(t *testing.T) {
	storetest.Run(t, func(t *testing.T) storetest.Opener {
		path := filepath.Join(t.TempDir(), "db")
		return func() (store.Records, error) { return store.Open(path) }
	})
}

func open(t *testing.T, path string) *store.Store {
	s, err := store.Open(path)
	require.NoError(t, err)
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func read(t *testing.T, path string) []byte {
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return content
}

func fileWith(t *testing.T, content []byte) string {
	path := filepath.Join(t.TempDir(), "db")
	require.NoError(t, os.WriteFile(path, content, 0o600))
	return path
}

// image returns the file of a store with those writes.
func image(t *testing.T, writes []store.Write) []byte {
	path := filepath.Join(t.TempDir(), "db")
	s := open(t, path)
	require.NoError(t, s.Commit(writes))
	require.NoError(t, s.Close())
	return read(t, path)
}

// The fixtures stand for what released agents wrote. Add new ones; never change these.
func TestFilesOfEarlierReleasesOpen(t *testing.T) {
	for _, name := range []string{"format-1.db", "format-1-no-checksum.db"} {
		content := read(t, filepath.Join("testdata", name))
		path := fileWith(t, content)
		s := open(t, path)
		assert.Equal(t, map[[2]string][]byte{
			{"nodes", "red-1"}: []byte(`{"name":"red-1"}`), {"waveforms", "fm"}: []byte(`{"name":"fm"}`), {"environments", "empty"}: {},
		}, storetest.Dump(t, s))
		assert.True(t, bytes.Equal(content, read(t, path)), "opening wrote to %s", name)

		require.NoError(t, s.Commit([]store.Write{{Table: "nodes", Key: "red-1"}}))
		require.NoError(t, s.Close())
		assert.Len(t, storetest.Dump(t, open(t, path)), 2)
	}
}

func TestABadFileIsRefusedAndLeftUntouched(t *testing.T) {
	good := image(t, storetest.Rows("t", 500, []byte("the value of a record")))
	foreign := filepath.Join(t.TempDir(), "db")
	db, err := bbolt.Open(foreign, 0o600, nil)
	require.NoError(t, err)
	require.NoError(t, db.Close())
	headers := 2 * os.Getpagesize()

	for name, c := range map[string]struct {
		content []byte
		reason  string
	}{
		"newer":         {image(t, []store.Write{{Table: "meta", Key: "format", Value: []byte("2")}}), `it has format "2"`},
		"foreign":       {read(t, foreign), "it names no format"},
		"empty":         {nil, "it is damaged"},
		"text":          {[]byte("hello"), "it is damaged"},
		"noise":         {storetest.Noise(1 << 16), "it is damaged"},
		"only headers":  {good[:headers], "it is damaged"},
		"cut short":     {good[:3*headers+100], "it is damaged"},
		"zeroed pages":  {append(good[:headers:headers], make([]byte, len(good)-headers)...), "it is damaged"},
		"changed value": {bytes.Replace(good, []byte("value"), []byte("valve"), 1), "do not match their checksum"},
	} {
		t.Run(name, func(t *testing.T) {
			path := fileWith(t, c.content)
			for range 2 { // a refusal must not keep the lock
				_, err := store.Open(path)
				require.ErrorContains(t, err, "cannot use the store "+path)
				require.ErrorContains(t, err, c.reason)
			}
			assert.True(t, bytes.Equal(c.content, read(t, path)))
		})
	}
}

func TestAFlippedBitIsRefusedOrHarmless(t *testing.T) {
	good := image(t, storetest.Rows("t", 500, []byte("the value of a record")))
	path := fileWith(t, good)
	s := open(t, path)
	want := storetest.Dump(t, s)
	require.NoError(t, s.Close())
	random, pageSize := rand.New(rand.NewPCG(1, 2)), os.Getpagesize()
	for range 2000 {
		bad := bytes.Clone(good)
		// A page's structure is at its start.
		at := (2+random.IntN(len(good)/pageSize-2))*pageSize + random.IntN(128)
		bad[at] ^= 1 << random.IntN(8)
		require.NoError(t, os.WriteFile(path, bad, 0o600))
		if s, err := store.Open(path); err == nil {
			require.Equal(t, want, storetest.Dump(t, s), "byte %d", at)
			require.NoError(t, s.Close())
		}
	}
}

func TestAStoreInUseIsRefused(t *testing.T) {
	path := filepath.Join(t.TempDir(), "db")
	open(t, path)
	_, err := store.Open(path)
	assert.ErrorContains(t, err, "another process is using it")
}

// withLittleRoom stands in for a full disk, by limiting the size of this process's files.
func withLittleRoom(t *testing.T, room uint64, do func() error) error {
	var usual syscall.Rlimit
	require.NoError(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &usual))
	require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: room, Max: usual.Max}))
	defer func() { require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &usual)) }()
	return do()
}

func TestAFullDiskFailsCleanlyUntilThereIsRoom(t *testing.T) {
	path := filepath.Join(t.TempDir(), "db")
	require.Error(t, withLittleRoom(t, 5000, func() error { _, err := store.Open(path); return err }))
	s := open(t, path)
	require.NoError(t, s.Commit(storetest.Rows("t", 1, []byte("old"))))

	large := storetest.Rows("t", 4, storetest.Noise(1<<20))
	require.Error(t, withLittleRoom(t, 1<<20, func() error { return s.Commit(large) }))
	assert.Equal(t, map[[2]string][]byte{{"t", "0"}: []byte("old")}, storetest.Dump(t, s))

	require.NoError(t, s.Commit(large))
	require.NoError(t, s.Close())
	assert.Len(t, storetest.Dump(t, open(t, path)), 4)
}
