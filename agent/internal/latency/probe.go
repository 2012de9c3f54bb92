package latency

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const blockSize = 4096

// probe returns the latency of a file's life in dir, in milliseconds.
func probe(dir, name string) (float64, error) {
	if err := refusePlantedLinks(filepath.Clean(dir)); err != nil {
		return 0, err
	}
	path := filepath.Join(dir, name)
	took, err := exercise(path)
	// A probe that was killed leaves its file behind.
	if errors.Is(err, fs.ErrExist) {
		if err = os.Remove(path); err == nil {
			took, err = exercise(path)
		}
	}
	if errors.Is(err, fs.ErrNotExist) {
		if _, err := os.Stat(dir); errors.Is(err, fs.ErrNotExist) {
			return 0, errAbsent
		}
	}
	return took.latency().Seconds() * 1000, err
}

// refusePlantedLinks allows only root's links on the way to dir.
func refusePlantedLinks(dir string) error {
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		var stat syscall.Stat_t
		if syscall.Lstat(dir, &stat) == nil && stat.Mode&syscall.S_IFMT == syscall.S_IFLNK && stat.Uid != 0 {
			return fmt.Errorf("%s is a link that root does not own; give the real path", dir)
		}
	}
	return nil
}

// timings are those of the operations of one probe, each of which waits for the server.
type timings struct {
	total, read time.Duration
	operations  int
}

// latency is the mean, or the read's time if that is longer. Most of the operations change
// something, so the mean alone would hide a filer that is slow only on reads.
func (t *timings) latency() time.Duration {
	return max(t.total/time.Duration(max(t.operations, 1)), t.read)
}

// add counts an operation that has just ended, and returns how long it took.
func (t *timings) add(began time.Time) time.Duration {
	elapsed := time.Since(began)
	t.total += elapsed
	t.operations++
	return elapsed
}

// exercise times create, write with fsync, stat, read and unlink. On NFS a write alone stays in the
// client's cache, and so may a close, which is therefore not timed.
func exercise(path string) (*timings, error) {
	took, began := &timings{}, time.Now()
	// With O_EXCL, a link in the file's place is not followed, and no cached lookup can answer.
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return took, err
	}
	took.add(began)
	err = errors.Join(use(file, took), file.Close())

	began = time.Now()
	err = errors.Join(err, os.Remove(path))
	took.add(began)
	return took, err
}

func use(file *os.File, took *timings) error {
	// O_DIRECT needs aligned memory, which a mapping is.
	block, err := unix.Mmap(-1, 0, blockSize, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS)
	if err != nil {
		return os.NewSyscallError("mmap", err)
	}
	defer func() { _ = unix.Munmap(block) }()
	// Some filers answer faster for a block of zeros.
	_, _ = rand.Read(block)

	began := time.Now()
	_, err = file.Write(block)
	err = errors.Join(err, file.Sync())
	if err != nil {
		return err
	}
	took.add(began)

	// A plain stat is answered from the attribute cache, or under a delegation. Before Linux 4.11 there
	// is no other kind, and the probe goes without.
	began = time.Now()
	err = unix.Statx(int(file.Fd()), "", unix.AT_EMPTY_PATH|unix.AT_STATX_FORCE_SYNC, unix.STATX_BASIC_STATS, new(unix.Statx_t))
	if err == nil {
		took.add(began)
	}

	bypassCache(file)
	began = time.Now()
	_, err = file.ReadAt(block, 0)
	took.read = took.add(began)
	return err
}

// bypassCache sends the next read of a synced file to the server. Either step does so alone, and a
// file system may refuse the first or ignore the second.
func bypassCache(file *os.File) {
	_, _ = unix.FcntlInt(file.Fd(), unix.F_SETFL, unix.O_DIRECT)
	_ = unix.Fadvise(int(file.Fd()), 0, 0, unix.FADV_DONTNEED)
}
