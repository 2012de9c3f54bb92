package logfile

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"terraform-provider-rh/internal/api"
)

// open returns the file as a process that release 0.1.0 launched has it.
func open(t *testing.T, dir *Dir, component string) (Log, *os.File) {
	log := dir.Of("w", component)
	require.NoError(t, os.MkdirAll(filepath.Dir(log.path), 0o700))
	f, err := os.OpenFile(log.path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	require.NoError(t, err)
	t.Cleanup(func() { _ = f.Close() })
	return log, f
}

func write(t *testing.T, f *os.File, text string) {
	_, err := f.WriteString(text)
	require.NoError(t, err)
}

// The temporary folder is usually on a disk, and /dev/shm can only leave holes.
func TestAFileThatItsProcessWritesStaysBoundedAndItsFollowerMissesNothing(t *testing.T) {
	for _, parent := range []string{t.TempDir(), "/dev/shm"} {
		dir, err := os.MkdirTemp(parent, "rh-test")
		require.NoError(t, err)
		t.Cleanup(func() { _ = os.RemoveAll(dir) })
		log, f := open(t, NewDir(dir), "c")

		var cursor *api.LogCursor
		written, read, trims := 0, 0, 0
		for range 40 {
			for range 1000 {
				write(t, f, fmt.Sprintf("%01000d\n", written))
				written++
			}
			if trimmed, err := log.Trim(); assert.NoError(t, err) && trimmed {
				trims++
			}
			for more := true; more; {
				chunk, err := log.Read(api.LogQuery{After: cursor, Lines: -1, Times: true})
				require.NoError(t, err)
				for line := range strings.Lines(string(chunk.Text)) {
					number, _ := strconv.Atoi(strings.TrimSpace(line))
					require.Equal(t, read, number)
					read++
				}
				cursor, more = &chunk.End, chunk.Remaining > 0
			}
			var stat unix.Stat_t
			require.NoError(t, unix.Stat(log.path, &stat))
			require.LessOrEqual(t, stat.Blocks*512, int64(MaxBytes+cutStep))
		}
		assert.Equal(t, written, read)
		assert.Equal(t, 3, trims)
		whole, err := log.Read(api.LogQuery{After: &api.LogCursor{Epoch: cursor.Epoch}})
		require.NoError(t, err)
		assert.True(t, whole.Gap)
		assert.NotContains(t, string(whole.Text), "\x00")
	}
}

func TestLastLines(t *testing.T) {
	log, f := open(t, NewDir(t.TempDir()), "c")
	long := strings.Repeat("x", 100_000) + "\n"
	write(t, f, "one\n"+long+"three\n")
	for lines, want := range map[int]string{0: "", 1: "three\n", 2: long + "three\n", 9: "one\n" + long + "three\n"} {
		chunk, err := log.Read(api.LogQuery{Lines: lines})
		require.NoError(t, err)
		assert.Equal(t, want, string(chunk.Text), lines)
	}
}

func TestTailIsOfThisRunAndBounded(t *testing.T) {
	log, f := open(t, NewDir(t.TempDir()), "c")
	write(t, f, "earlier\nnow\n")
	assert.Equal(t, "now", log.Tail(8, nil))
	write(t, f, strings.Repeat("line\n", 1000))
	assert.Equal(t, tailLines, strings.Count(log.Tail(0, nil), "line"))
}

func TestTailShowsNoPartOfASecret(t *testing.T) {
	log, f := open(t, NewDir(t.TempDir()), "c")
	env := map[string]string{"PASSWORD": "secret-word\n", "KEY": strings.Repeat("secret-line\n", 25), "LONG": strings.Repeat("secret", 1000)}
	write(t, f, "a "+env["LONG"]+"\n"+env["KEY"]+"bad secret-word")
	assert.Equal(t, "a $LONG\n$KEY\nbad $PASSWORD", log.Tail(0, env))
}

func TestOnlyOldLogsOfWhatIsGoneArePruned(t *testing.T) {
	dir := NewDir(t.TempDir())
	quiet, _ := open(t, dir, "quiet")
	gone, _ := open(t, dir, "gone")
	recent, _ := open(t, dir, "recent")
	require.NoError(t, gone.Mark("launched"))
	for _, log := range []Log{quiet, gone, recent} {
		require.NoError(t, os.Chtimes(log.path, time.Time{}, time.Now().Add(-2*Life)))
	}
	recent.Close()
	require.NoError(t, dir.Prune(map[Log]bool{quiet: true}))
	assert.FileExists(t, quiet.path)
	assert.FileExists(t, recent.path)
	assert.NoFileExists(t, gone.path)
	assert.NoFileExists(t, gone.path+indexSuffix)
}
