package logfile

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"terraform-provider-rh/internal/api"
)

// feed appends text as the keeper does.
func feed(t *testing.T, log Log, text string) {
	var ends [2]int
	require.NoError(t, unix.Pipe(ends[:]))
	defer unix.Close(ends[0])
	defer unix.Close(ends[1])
	for text != "" {
		n, err := unix.Write(ends[1], []byte(text[:min(len(text), 4<<10)]))
		require.NoError(t, err)
		moved, err := log.Append(ends[0], n, "")
		require.NoError(t, err)
		require.Equal(t, n, moved)
		text = text[n:]
	}
}

// transcript reads to the end, and writes a time as "@" and a mark in brackets.
func transcript(t *testing.T, log Log, q *api.LogQuery) string {
	var out strings.Builder
	q.Times = true
	for more := true; more; {
		chunk, err := log.Read(*q)
		require.NoError(t, err)
		require.False(t, chunk.Gap)
		at := 0
		for _, stamp := range chunk.Stamps {
			out.Write(chunk.Text[at:stamp.At])
			at = stamp.At
			if stamp.Mark == "" {
				out.WriteString("@")
			} else {
				out.WriteString("[" + stamp.Mark + "]")
			}
		}
		out.Write(chunk.Text[at:])
		q.After, more = &chunk.End, chunk.Remaining > 0 || chunk.MoreStamps
	}
	return out.String()
}

func TestTimesAndMarksAreReadOnceAndInPlace(t *testing.T) {
	log, f := open(t, NewDir(t.TempDir()), "c")
	write(t, f, "from 0.1.0\n")
	require.NoError(t, log.Mark("launched"))
	follower := &api.LogQuery{Lines: -1}
	assert.Equal(t, "from 0.1.0\n[launched]", transcript(t, log, follower))
	assert.Empty(t, transcript(t, log, follower))
	offset := log.End()
	feed(t, log, "one\ntwo\n\x00\xff")
	require.NoError(t, log.Mark("exited\nbadly"))
	assert.Equal(t, "@one\ntwo\n\x00\xff[exited badly]", transcript(t, log, follower))
	require.NoError(t, log.Mark("launched"))
	assert.Equal(t, "[launched]", transcript(t, log, follower))

	assert.Equal(t, "@two\n\x00\xff[exited badly][launched]", transcript(t, log, &api.LogQuery{Lines: 2}))
	assert.Empty(t, transcript(t, log, &api.LogQuery{Lines: 0}))
	assert.Equal(t, "one\ntwo\n\x00\uFFFD", log.Tail(offset, nil))
}

func TestASilentCrashLoopIsReadWholeOrInPart(t *testing.T) {
	log := NewDir(t.TempDir()).Of("w", "c")
	feed(t, log, "once\n")
	want := "@once\n"
	for i := range chunkStamps + 10 {
		require.NoError(t, log.Mark(fmt.Sprint(i)))
		want += fmt.Sprint("[", i, "]")
	}
	assert.Equal(t, want, transcript(t, log, &api.LogQuery{Lines: -1}))
	assert.Equal(t, "[4104][4105]", transcript(t, log, &api.LogQuery{Lines: 1}))
}

func TestRotationBoundsALogAndItsFollowerMissesNothing(t *testing.T) {
	log := NewDir(t.TempDir()).Of("w", "c")
	follower := &api.LogQuery{Lines: -1}
	for round := range 30 {
		text := fmt.Sprintf("%0999999d\n", round)
		feed(t, log, text)
		require.NoError(t, log.Mark("end"))
		require.Equal(t, text+"[end]", strings.ReplaceAll(transcript(t, log, follower), "@", ""))
		assert.Equal(t, text[len(text)-tailBytes:len(text)-1], log.Tail(0, nil))

		var size int64
		files, _ := filepath.Glob(log.path + "*")
		for _, file := range files {
			info, err := os.Stat(file)
			require.NoError(t, err)
			size += info.Size()
		}
		require.LessOrEqual(t, size, int64(MaxBytes+2*maxEntryBytes))
	}
	assert.Greater(t, len(transcript(t, log, &api.LogQuery{Lines: -1})), MaxBytes/2)
	chunk, err := log.Read(api.LogQuery{After: &api.LogCursor{}})
	require.NoError(t, err)
	assert.True(t, chunk.Gap)
}

func TestALogGoesOnAfterAnInterruption(t *testing.T) {
	for name, test := range map[string]struct {
		damage func(Log) error
		want   string
	}{
		"a rotation that has moved one file": {func(l Log) error { return os.Rename(l.path, l.older()) }, "@one\n[exit]@two\n"},
		"a rotation that has moved both": {func(l Log) error {
			return errors.Join(os.Rename(l.path, l.older()), os.Rename(l.path+indexSuffix, l.older()+indexSuffix))
		}, "@one\n[exit]@two\n"},
		"a torn entry": {func(l Log) error {
			info, _ := os.Stat(l.path + indexSuffix)
			return os.Truncate(l.path+indexSuffix, info.Size()-2)
		}, "@one\n@two\n"},
		"a file that was emptied":  {func(l Log) error { return os.Truncate(l.path, 0) }, "@@two\n"},
		"a folder that is removed": {func(l Log) error { return os.RemoveAll(filepath.Dir(l.path)) }, "@two\n"},
	} {
		log := NewDir(t.TempDir()).Of("w", "c")
		feed(t, log, "one\n")
		require.NoError(t, log.Mark("exit"))
		require.NoError(t, test.damage(log))
		feed(t, log, "two\n")
		assert.Equal(t, test.want, transcript(t, log, &api.LogQuery{Lines: -1}), name)
	}
}
