package filestore

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/internal/bundle"
	"terraform-provider-rh/internal/token"
)

func hashOf(content string) string { return token.Fingerprint([]byte(content)) }

func numbered(count int) (contents []string) {
	for i := range count {
		contents = append(contents, fmt.Sprint("file ", i))
	}
	return contents
}

func sourceOf(contents []string) Source {
	return func(put Sink) error {
		for _, content := range contents {
			err := put(hashOf(content), strings.NewReader(content))
			if err != nil {
				return err
			}
		}
		return nil
	}
}

func manifestOf(contents []string) (manifest bundle.Manifest) {
	for _, content := range contents {
		manifest.Files = append(manifest.Files, bundle.File{Hash: hashOf(content), Size: int64(len(content))})
	}
	return manifest
}

func filled(t *testing.T, contents []string) Store {
	s, err := Open(t.TempDir())
	require.NoError(t, err)
	require.NoError(t, s.Put(sourceOf(contents)))
	return s
}

func (s Store) names(pattern string) []string {
	names, _ := filepath.Glob(filepath.Join(s.dir, pattern))
	return names
}

// assertHolds checks that a store has just those files, and also after a restart.
func assertHolds(t *testing.T, s Store, contents []string) {
	t.Helper()
	assert.Empty(t, s.names(partialPrefix+"*"))
	reopened, err := Open(s.dir)
	require.NoError(t, err)
	for _, s := range []Store{s, reopened} {
		hashes, err := s.Hashes()
		require.NoError(t, err)
		assert.Len(t, hashes, len(contents))
		assert.Empty(t, s.Missing(manifestOf(contents)))
		for _, want := range contents {
			f, err := s.Open(hashOf(want))
			require.NoError(t, err)
			got, err := io.ReadAll(f)
			require.NoError(t, errors.Join(err, f.Close()))
			require.Equal(t, want, string(got))
		}
	}
}

func TestManySmallFilesTakeFewOnTheDisk(t *testing.T) {
	contents := append(numbered(2000), "", strings.Repeat("a", maxPackedBytes-1), strings.Repeat("b", maxPackedBytes), strings.Repeat("c", 1<<20))
	for i := range 100 {
		contents = append(contents, fmt.Sprintf("%60000d", i))
	}
	s := filled(t, contents)
	assertHolds(t, s, contents)
	assert.Len(t, s.names(packPrefix+"*"), 2)
	assert.Len(t, s.names("*"), maxSingleSyncs+2+2)
}

func TestABrokenTransferKeepsOnlyWholeFiles(t *testing.T) {
	for _, whole := range []int{0, 3, 200} {
		for complaint, last := range map[string]io.Reader{
			"no longer has the hash": strings.NewReader("other"),
			"timeout":                iotest.TimeoutReader(iotest.OneByteReader(strings.NewReader("last"))),
		} {
			s := filled(t, nil)
			err := s.Put(func(put Sink) error { return errors.Join(sourceOf(numbered(whole))(put), put(hashOf("last"), last)) })
			require.ErrorContains(t, err, complaint)
			assertHolds(t, s, numbered(whole))
		}
	}
}

func TestPruningFreesWhatAPackHoldsBesideTheFilesThatStay(t *testing.T) {
	contents := numbered(300)
	s := filled(t, contents)
	require.NoError(t, s.Put(sourceOf(contents[100:]))) // as when two uploads race
	require.NoError(t, s.Prune(nil, time.Now().Add(-time.Hour)))
	assertHolds(t, s, contents)

	kept := []string{contents[0], contents[99], contents[299]}
	require.NoError(t, s.PruneAllBut(map[string]bool{hashOf(kept[0]): true, hashOf(kept[1]): true, hashOf(kept[2]): true}))
	assertHolds(t, s, kept)
	for _, name := range s.names("*") {
		content, err := os.ReadFile(name)
		require.NoError(t, err)
		assert.NotContains(t, string(content), contents[298])
	}
	require.NoError(t, s.PruneAllBut(nil))
	assert.Empty(t, s.names("*"))
}

func TestTheFilesOfALostPackCanBeSentAgain(t *testing.T) {
	contents := numbered(maxSingleSyncs + 2)
	s, packed := filled(t, contents), contents[maxSingleSyncs:]
	require.NoError(t, os.Remove(s.names(packPrefix + "*")[0]))
	_, err := s.Size(hashOf(packed[0]))
	require.ErrorIs(t, err, fs.ErrNotExist)
	assertHolds(t, s, contents[:maxSingleSyncs])
	assert.Equal(t, manifestOf(packed).Files, s.Missing(manifestOf(contents)))
	require.NoError(t, s.Put(sourceOf(packed)))
	assertHolds(t, s, contents)
}

func TestWhatACrashLeftIsNotTakenForAFile(t *testing.T) {
	s := filled(t, nil)
	require.NoError(t, os.WriteFile(filepath.Join(s.dir, partialPrefix+"x"), []byte("half"), 0o600))
	s, err := Open(s.dir)
	require.NoError(t, err)
	assertHolds(t, s, nil)
}

func TestADamagedPackIsNotLeftOutOfAListInSilence(t *testing.T) {
	dir := t.TempDir()
	damaged := filepath.Join(dir, packPrefix+"x")
	require.NoError(t, os.WriteFile(damaged, []byte(`[{"hash`), 0o600))
	s, err := Open(dir)
	require.NoError(t, err)
	_, err = s.Hashes()
	require.ErrorContains(t, err, damaged)
	require.NoError(t, os.Remove(damaged))
	assertHolds(t, s, nil)
}
