// Package logfile keeps the files that components write their output to. A
// component holds its file open and outlives the agent, so a log is never
// renamed or copied: its start is cut off in place, and no line is lost to that.
package logfile

import (
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// MaxBytes is the size past which a log is cut down to its newer half.
	MaxBytes = 16 << 20
	// cutStep is a multiple of every file system's block size.
	cutStep = 1 << 20
	// Life is how long the log of a component that is gone is kept.
	Life = 7 * 24 * time.Hour
)

// Dir is the logs of one node.
type Dir struct {
	path  string
	epoch string

	mu sync.Mutex
	// cut counts, by file, the bytes that this process has taken off the start.
	cut map[string]int64
}

// NewDir keeps logs under path.
func NewDir(path string) *Dir { return &Dir{path: path, epoch: rand.Text(), cut: map[string]int64{}} }

// Log is the output of one component, over all its runs on the node.
type Log struct {
	dir  *Dir
	path string
}

// Of returns a component's log. The names must be valid.
func (d *Dir) Of(waveform, component string) Log {
	return Log{d, filepath.Join(d.path, waveform, component+".log")}
}

// Open opens the log for appending, and returns its size so far. The file
// belongs to the component's user, who could not open /dev/stdout otherwise.
func (l Log) Open(uid int) (*os.File, int64, error) {
	l.dir.mu.Lock()
	defer l.dir.mu.Unlock()
	if err := os.MkdirAll(filepath.Dir(l.path), 0o700); err != nil {
		return nil, 0, err
	}
	f, err := os.OpenFile(l.path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return nil, 0, err
	}
	size, err := f.Seek(0, io.SeekEnd)
	if err = errors.Join(err, f.Chown(uid, -1)); err != nil {
		_ = f.Close()
		return nil, 0, err
	}
	return f, size, nil
}

// Trim cuts the log down if it has passed MaxBytes, and reports whether it had.
func (l Log) Trim() (bool, error) {
	var stat unix.Stat_t
	if unix.Stat(l.path, &stat) != nil || stat.Size <= MaxBytes {
		return false, nil //nolint:nilerr // a log that is not there is short enough
	}
	l.dir.mu.Lock()
	defer l.dir.mu.Unlock()
	f, err := os.OpenFile(l.path, os.O_RDWR, 0)
	if err != nil {
		return false, err
	}
	defer f.Close()
	first, size := extent(f)
	if size-first <= MaxBytes {
		return false, nil
	}

	// ext4 and XFS can close the gap. Most others can leave a hole, which takes
	// no space. On the rest the log starts again.
	cut := (size - MaxBytes/2) / cutStep * cutStep
	switch {
	case unix.Fallocate(int(f.Fd()), unix.FALLOC_FL_COLLAPSE_RANGE, 0, cut) == nil:
		l.dir.cut[l.path] += cut
	case unix.Fallocate(int(f.Fd()), unix.FALLOC_FL_PUNCH_HOLE|unix.FALLOC_FL_KEEP_SIZE, 0, cut) == nil:
	default:
		l.dir.cut[l.path] += size
		err = f.Truncate(0)
	}
	return true, err
}

// extent returns where the text of a log begins, after any hole, and ends.
func extent(f *os.File) (first, size int64) {
	first, _ = f.Seek(0, unix.SEEK_DATA)
	size, _ = f.Seek(0, io.SeekEnd)
	return min(max(first, 0), size), size
}

// Close begins the Life of a log whose component has gone.
func (l Log) Close() { _ = os.Chtimes(l.path, time.Time{}, time.Now()) }

// Prune removes the logs that are not in use and have not been written for Life.
func (d *Dir) Prune(inUse map[Log]bool) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	matches, err := fs.Glob(os.DirFS(d.path), "*/*.log")
	for _, name := range matches {
		path := filepath.Join(d.path, name)
		if info, statErr := os.Stat(path); statErr == nil && !inUse[Log{d, path}] && time.Since(info.ModTime()) > Life {
			err = errors.Join(err, os.Remove(path))
			delete(d.cut, path)
			_ = unix.Rmdir(filepath.Dir(path)) // fails while it holds others
		}
	}
	return err
}
