package etcdstore

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"os"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"terraform-provider-rh/agent/internal/filestore"
	"terraform-provider-rh/agent/internal/store/storetest"
	"terraform-provider-rh/internal/bundle"
	"terraform-provider-rh/internal/testetcd"
)

func TestFiles(t *testing.T) {
	shareCluster(t, map[string]func(*testing.T, Config){
		"a new leader serves what it never had": newLeaderServes,
		"only a whole file is visible":          onlyWholeFiles,
		"uploads of one file can race":          racingUploads,
		"use delays pruning across terms":       pruning,
		"a changed chunk is noticed":            changedChunk,
		"small files share transactions":        smallFiles,
	})
}

func hashOf(content []byte) string { return fmt.Sprintf("%x", sha256.Sum256(content)) }

func tryPutFile(term *Term, content []byte) error {
	return putAs(term, hashOf(content), int64(len(content)), content)
}

func putAs(term *Term, hash string, size int64, content []byte) error {
	return term.PutFiles([]bundle.File{{Hash: hash, Size: size}}, func(string) (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(content)), nil })
}

func putFile(t *testing.T, term *Term, content []byte) string {
	require.NoError(t, tryPutFile(term, content))
	return hashOf(content)
}

func readFile(t *testing.T, term *Term, hash string) []byte {
	r, err := term.OpenFile(hash)
	require.NoError(t, err)
	content, err := io.ReadAll(r)
	require.NoError(t, err)
	return content
}

func backedBy(t *testing.T, term *Term, dir string) filestore.Store {
	files, err := filestore.OpenBacked(dir, term)
	require.NoError(t, err)
	return files
}

func newLeaderServes(t *testing.T, config Config) {
	a, oldDir := newAgent(t, config), t.TempDir()
	term := a.lead("a")
	files := backedBy(t, term, oldDir)
	var manifest bundle.Manifest
	for _, size := range []int{0, 1, batchBytes, 3<<20 + 1} {
		content := storetest.Noise(size)
		manifest.Files = append(manifest.Files, bundle.File{Hash: hashOf(content), Size: int64(size)})
		require.Len(t, files.Missing(manifest), 1)
		require.NoError(t, files.Put(filestore.One(hashOf(content), bytes.NewReader(content))))
	}
	require.NoError(t, term.Close())
	assert.Len(t, files.Missing(manifest), 4)

	term = a.lead("b")
	files = backedBy(t, term, t.TempDir())
	assert.Empty(t, files.Missing(manifest))
	for _, f := range manifest.Files {
		size, err := files.Size(f.Hash)
		require.NoError(t, err)
		assert.Equal(t, f.Size, size)
		require.NoError(t, files.Fetch([]string{f.Hash}))
		content, err := os.ReadFile(files.Path(f.Hash))
		require.NoError(t, err)
		assert.Equal(t, f.Hash, hashOf(content))
	}

	// A cached copy does not pass for a file that etcd no longer has.
	require.NoError(t, files.Prune(nil, time.Now().Add(time.Hour)))
	files = backedBy(t, term, oldDir)
	assert.Len(t, files.Missing(manifest), 4)
	_, err := files.Open(manifest.Files[1].Hash)
	assert.ErrorIs(t, err, fs.ErrNotExist)
}

func smallFiles(t *testing.T, config Config) {
	a := newAgent(t, config)
	term := a.lead("a")
	var hashes []string
	// The cluster's revision would also count the writes of the other tests.
	var transactions atomic.Int64
	a.interfere(func(send func() error) error {
		transactions.Add(1)
		return send()
	})
	require.NoError(t, backedBy(t, term, t.TempDir()).Put(func(put filestore.Sink) (err error) {
		for size := 0; size < 10*chunksPerBatch && err == nil; size++ {
			content := storetest.Noise(size)
			hashes, err = append(hashes, hashOf(content)), put(hashOf(content), bytes.NewReader(content))
		}
		return err
	}))
	assert.Positive(t, transactions.Load())
	assert.LessOrEqual(t, transactions.Load(), int64(2*10))

	require.NoError(t, term.Close())
	files := backedBy(t, a.lead("b"), t.TempDir())
	require.NoError(t, files.Fetch(hashes))
	for _, hash := range hashes {
		content, err := files.Open(hash)
		require.NoError(t, err)
		_, err = filestore.CopyChecked(io.Discard, content, hash)
		require.NoError(t, err)
		require.NoError(t, content.Close())
	}
}

func onlyWholeFiles(t *testing.T, config Config) {
	a := newAgent(t, config)
	term, content := a.lead("a"), storetest.Noise(3*batchBytes)
	hash, size := hashOf(content), int64(len(content))
	require.ErrorContains(t, putAs(term, hashOf(nil), size, content), "does not have the hash")
	require.ErrorIs(t, putAs(term, hash, size, content[:size-1]), io.ErrUnexpectedEOF)
	assert.Zero(t, a.count(chunksPrefix))

	a.stopAfter(term, 2)
	require.ErrorIs(t, tryPutFile(term, content), ErrTermOver)
	require.Equal(t, 2*chunksPerBatch, a.count(chunksPrefix))
	_, err := a.lead("a").OpenFile(hash)
	assert.ErrorIs(t, err, fs.ErrNotExist)
	assert.Zero(t, a.count(chunksPrefix)+a.count(uploadsPrefix)+a.count(filesPrefix))
}

func racingUploads(t *testing.T, config Config) {
	a := newAgent(t, config)
	term, content := a.lead("a"), storetest.Noise(2*batchBytes)
	var uploads errgroup.Group
	for range 4 {
		uploads.Go(func() error { return tryPutFile(term, content) })
	}
	require.NoError(t, uploads.Wait())
	assert.Equal(t, 2*chunksPerBatch, a.count(chunksPrefix)+a.count(uploadsPrefix))
	assert.True(t, bytes.Equal(content, readFile(t, term, hashOf(content))))
}

func pruning(t *testing.T, config Config) {
	a := newAgent(t, config)
	term := a.lead("a")
	var hashes []string
	for size := range 130 {
		hashes = append(hashes, putFile(t, term, storetest.Noise(size+1)))
	}
	require.NoError(t, term.TouchFiles(hashes))
	before := time.Now()
	require.NoError(t, term.TouchFiles([]string{hashes[1], hashes[1], hashOf([]byte("absent"))}))
	require.NoError(t, term.Close())

	term = a.lead("a")
	require.NoError(t, term.PruneFiles(map[string]bool{hashes[0]: true}, before))
	left, err := term.FileHashes()
	require.NoError(t, err)
	assert.ElementsMatch(t, hashes[:2], left)
	assert.Equal(t, 4, a.count(chunksPrefix)+a.count(filesPrefix))
}

func changedChunk(t *testing.T, config Config) {
	a := newAgent(t, config)
	term := a.lead("a")
	hash := putFile(t, term, []byte("hello"))
	f, _ := term.files.get(hash)
	a.seed(map[string]string{numbered(f.chunks(), 0): "jello"})
	err := backedBy(t, term, t.TempDir()).Fetch([]string{hash})
	assert.ErrorContains(t, err, "it is damaged")
}

func TestFilesStopShortOfTheQuota(t *testing.T) {
	t.Parallel()
	const quota = 16 << 20
	etcd := testetcd.Start(t, testetcd.Options{Members: 1, Flags: []string{fmt.Sprint("--quota-backend-bytes=", quota)}})
	a := newAgent(t, newDomain(etcd))
	term := a.lead("a")
	putFile(t, term, storetest.Noise(4<<20))
	require.ErrorContains(t, tryPutFile(term, storetest.Noise(6<<20)), "etcd has no room for 6.0 MiB more")
	assert.Equal(t, 4<<20/chunkBytes+1, a.count(chunksPrefix))

	// History fills it all the same, and then each commit must say truly how it ended.
	var stored []byte
	for size := 200 << 10; ; size++ {
		value := storetest.Noise(size)
		if err := term.Commit(storetest.Rows("t", 1, value)); err != nil {
			require.ErrorContains(t, err, "--auto-compaction-retention")
			break
		}
		stored = value
	}
	assert.Equal(t, 1, values(t, term)[string(stored)])
}
