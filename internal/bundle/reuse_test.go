package bundle

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestASourceIsReadAgainOnlyIfItMayHaveChanged(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows does not tell when a file last changed")
	}
	path, reads := filepath.Join(t.TempDir(), "program"), 0
	scanAfter := func(age time.Duration) {
		info, err := os.Stat(path)
		require.NoError(t, err)
		files := map[string]listedFile{"program": {location: path, size: info.Size(), version: versionOf(info)}}
		_, err = readOrReuse(path, files, versionOf(info).changed.Add(age), func() (Source, error) { reads++; return Source{}, nil })
		require.NoError(t, err)
	}
	write := func(content string) {
		require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
		require.NoError(t, os.Chtimes(path, time.Time{}, time.Unix(1, 0)))
	}
	write("one")
	scanAfter(coarsestTick)
	scanAfter(time.Minute)
	assert.Equal(t, 2, reads, "a file that has just been written is not trusted")
	scanAfter(time.Minute)
	assert.Equal(t, 2, reads)

	time.Sleep(50 * time.Millisecond) // for the kernel's clock to move on
	write("two")
	scanAfter(time.Minute)
	assert.Equal(t, 3, reads, "the size and the time of modification are the same, and the content is not")
}

func TestAnEditShowsWhereTheTimeOfChangeIsThatOfCreation(t *testing.T) {
	key, created, reads := t.TempDir(), time.Unix(1000, 0), 0
	scan := func(modified, at time.Duration) {
		files := map[string]listedFile{"program": {version: version{changed: created, modified: created.Add(modified)}}}
		_, err := readOrReuse(key, files, created.Add(at), func() (Source, error) { reads++; return Source{}, nil })
		require.NoError(t, err)
	}
	scan(0, time.Minute)
	scan(time.Hour, time.Hour)
	assert.Equal(t, 2, reads)
	scan(time.Hour, time.Hour+time.Second)
	assert.Equal(t, 3, reads, "a second edit may have come within the same tick")
}
