package backup

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/agent/internal/domain/store/etcdstore"
	"terraform-provider-rh/agent/internal/filestore"
	"terraform-provider-rh/agent/internal/store"
	"terraform-provider-rh/agent/internal/store/storetest"
	"terraform-provider-rh/internal/testetcd"
)

type domain struct {
	t       *testing.T
	records store.Records
	files   filestore.Store
}

func onDisk(t *testing.T) domain {
	records, err := store.Open(filepath.Join(t.TempDir(), "db"))
	require.NoError(t, err)
	t.Cleanup(func() { _ = records.Close() })
	files, err := filestore.Open(t.TempDir())
	require.NoError(t, err)
	return domain{t, records, files}
}

func inEtcd(t *testing.T, cluster *etcdstore.Cluster) domain {
	term, err := cluster.Campaign(t.Context(), "a")
	require.NoError(t, err)
	files, err := filestore.OpenBacked(t.TempDir(), term)
	require.NoError(t, err)
	return domain{t, term, files}
}

func (d domain) put(content []byte) string {
	hash := fmt.Sprintf("%x", sha256.Sum256(content))
	require.NoError(d.t, d.files.Put(filestore.One(hash, bytes.NewReader(content))))
	return hash
}

func (d domain) backup() []byte {
	var stream bytes.Buffer
	require.NoError(d.t, Write(&stream, d.records, d.files))
	return stream.Bytes()
}

func (d domain) restore(stream []byte) error {
	_, err := Restore("monday", bytes.NewReader(stream), d.records, d.files)
	return err
}

func (d domain) hashes() []string {
	hashes, err := d.files.Hashes()
	require.NoError(d.t, err)
	return hashes
}

func fixture(t *testing.T) []byte {
	stream, err := os.ReadFile("testdata/format-1.tar.gz")
	require.NoError(t, err)
	return stream
}

// edited changes the archive under the compression, whose own checksum stays right.
func edited(t *testing.T, stream []byte, from, to string) []byte {
	r, err := gzip.NewReader(bytes.NewReader(stream))
	require.NoError(t, err)
	plain, err := io.ReadAll(r)
	require.NoError(t, err)
	require.Contains(t, string(plain), from)
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = w.Write(bytes.Replace(plain, []byte(from), []byte(to), 1))
	require.NoError(t, w.Close())
	return out.Bytes()
}

// The fixture stands for what released agents wrote. Add new ones; never change it.
func TestABackupOfAnEarlierReleaseIsRestored(t *testing.T) {
	summary, err := Verify("monday", bytes.NewReader(fixture(t)))
	require.NoError(t, err)
	assert.Equal(t, []int{3, 1}, []int{summary.Records, summary.Files})

	d := onDisk(t)
	require.NoError(t, d.restore(fixture(t)))
	assert.Equal(t, map[[2]string][]byte{
		{"nodes", "red-1"}: []byte(`{"name":"red-1"}`), {"waveforms", "fm"}: []byte(`{"name":"fm"}`), {"environments", "empty"}: {},
		{"restores", "pending"}: []byte(`{"by":"` + restorer() + `"}`),
	}, storetest.Dump(t, d.records))
	assert.Equal(t, []string{fmt.Sprintf("%x", sha256.Sum256([]byte("hello")))}, d.hashes())
}

func TestADomainMovesToEtcdAndBack(t *testing.T) {
	cluster, err := etcdstore.Connect(etcdstore.Config{Endpoints: testetcd.Start(t, testetcd.Options{}).URLs})
	require.NoError(t, err)
	defer cluster.Close()
	first := onDisk(t)
	require.NoError(t, first.records.Commit(append(storetest.Rows("t", 700, []byte("x")),
		store.Write{Table: "u", Key: "\xff", Value: storetest.Noise(3 << 20)}, store.Write{Table: "u", Key: "empty", Value: []byte{}})))
	first.put(nil)
	first.put(storetest.Noise(2 << 20))

	moved := inEtcd(t, cluster)
	require.NoError(t, moved.restore(first.backup()))
	require.NoError(t, moved.records.Close())
	moved = inEtcd(t, cluster)
	require.ErrorIs(t, moved.restore(fixture(t)), ErrNotEmpty)

	last := onDisk(t)
	require.NoError(t, last.restore(moved.backup()))
	require.NoError(t, first.records.Commit([]store.Write{state.RestoreMark(restorer())}))
	assert.True(t, assert.ObjectsAreEqual(storetest.Dump(t, first.records), storetest.Dump(t, last.records)))
	assert.Equal(t, first.hashes(), last.hashes())
}

func TestAStoreThatIsNotEmptyIsRefused(t *testing.T) {
	d := onDisk(t)
	require.NoError(t, d.records.Commit(storetest.Rows("t", 1, []byte("x"))))
	require.ErrorIs(t, d.restore(fixture(t)), ErrNotEmpty)
	assert.Empty(t, d.hashes())
}

func TestABadBackupIsRefused(t *testing.T) {
	good, d := fixture(t), onDisk(t)
	for reason, stream := range map[string][]byte{
		"it has backup format 2":       edited(t, good, `"format":1`, `"format":2`),
		`it has format "2"`:            edited(t, good, `"records_format":"1"`, `"records_format":"2"`),
		"records.jsonl does not match": edited(t, good, `"nodes"`, `"notes"`),
		"it is damaged: files/2cf24d":  edited(t, good, "hello", "jello"),
		"not made by rh-agent backup":  []byte("some other kind of file"),
	} {
		err := d.restore(stream)
		assert.ErrorContains(t, err, "cannot use the backup monday: ")
		assert.ErrorContains(t, err, reason)
	}
	for size := range good {
		require.ErrorContains(t, d.restore(good[:size]), "it is cut short", "at %d bytes", size)
	}
	const gzipHeader = 10 // has no checksum, and nothing of ours
	for at := gzipHeader; at < len(good); at++ {
		bad := bytes.Clone(good)
		bad[at] ^= 0xff
		require.Error(t, d.restore(bad), "byte %d", at)
	}
	assert.Empty(t, storetest.Dump(t, d.records))
	assert.NoError(t, d.restore(good))
}

func TestADamagedFileFailsTheBackup(t *testing.T) {
	d := onDisk(t)
	path := d.files.Path(d.put([]byte("hello")))
	require.NoError(t, os.Remove(path))
	require.NoError(t, os.WriteFile(path, []byte("jello"), 0o600))
	assert.ErrorContains(t, Write(io.Discard, d.records, d.files), path+" does not match its checksum")
}
