// Package logfile keeps the logs of components.
//
// A log is one or two segments: COMPONENT.log, and before it COMPONENT.log.1. Each holds output
// exactly as it was written, and has an index beside it with the times and the marks.
//
// A process that release 0.1.0 launched writes to COMPONENT.log itself, without an index. Its file
// cannot be renamed from under it, so Trim cuts the start off in place.
package logfile

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// MaxBytes is the size past which a log loses its older half.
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

	trimming sync.RWMutex
	// cut counts, by file, the bytes that Trim has taken off the start in this process.
	cut map[string]int64
}

// NewDir returns the logs in a data directory.
func NewDir(dataDir string) *Dir {
	return &Dir{path: filepath.Join(dataDir, "logs"), epoch: rand.Text(), cut: map[string]int64{}}
}

// Log is the output of one component, over all its runs on the node.
type Log struct {
	dir  *Dir
	path string
}

// Of returns a component's log. The names must be valid.
func (d *Dir) Of(waveform, component string) Log {
	return Log{d, filepath.Join(d.path, waveform, component+".log")}
}

func (l Log) older() string { return l.path + ".1" }

// Replicas returns those of a component that have a log here. The names must be valid.
func (d *Dir) Replicas(waveform, component string) (replicas []string) {
	files, _ := os.ReadDir(filepath.Join(d.path, waveform))
	for _, file := range files {
		if part, isLog := strings.CutSuffix(file.Name(), ".log"); isLog && strings.HasPrefix(part, component+"[") {
			replicas = append(replicas, part)
		}
	}
	return replicas
}

// Trim cuts down a file that its process has written past MaxBytes, and reports whether it had.
func (l Log) Trim() (bool, error) {
	var stat unix.Stat_t
	if unix.Stat(l.path, &stat) != nil || stat.Size <= MaxBytes {
		return false, nil //nolint:nilerr // a log that is not there is short enough
	}
	l.dir.trimming.Lock()
	defer l.dir.trimming.Unlock()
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

// Close begins the Life of a log whose component has gone.
func (l Log) Close() { _ = os.Chtimes(l.path, time.Time{}, time.Now()) }

// Prune removes the logs that are not in use and have not been written for Life.
func (d *Dir) Prune(inUse map[Log]bool) error {
	matches, err := fs.Glob(os.DirFS(d.path), "*/*.log")
	for _, name := range matches {
		path := filepath.Join(d.path, name)
		if info, statErr := os.Stat(path); statErr == nil && !inUse[Log{d, path}] && time.Since(info.ModTime()) > Life {
			// The newer file goes last, so that the next round finds what a failure has left.
			older := Log{d, path}.older()
			for _, file := range []string{older + indexSuffix, older, path + indexSuffix, path} {
				err = errors.Join(err, os.RemoveAll(file))
			}
			d.trimming.Lock()
			delete(d.cut, path)
			d.trimming.Unlock()
			_ = unix.Rmdir(filepath.Dir(path)) // fails while it holds others
		}
	}
	return err
}
