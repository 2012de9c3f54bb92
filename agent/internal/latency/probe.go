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
)

// The operations are create, write, fsync, stat, read and unlink.
const probeOperations = 6

// probe returns the mean time of an operation on a file in dir, in milliseconds.
func probe(dir, name string) (float64, error) {
	if err := refusePlantedLinks(filepath.Clean(dir)); err != nil {
		return 0, err
	}
	path := filepath.Join(dir, name)
	elapsed, err := exercise(path)
	// A probe that was killed leaves its file behind.
	if errors.Is(err, fs.ErrExist) {
		if err = os.Remove(path); err == nil {
			elapsed, err = exercise(path)
		}
	}
	if errors.Is(err, fs.ErrNotExist) {
		if _, err := os.Stat(dir); errors.Is(err, fs.ErrNotExist) {
			return 0, errAbsent
		}
	}
	return elapsed.Seconds() * 1000 / probeOperations, err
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

func exercise(path string) (time.Duration, error) {
	// Some filers answer faster for a block of zeros.
	block := make([]byte, 4096)
	_, _ = rand.Read(block)

	start := time.Now()
	// With O_EXCL, a link in the file's place is not followed.
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return 0, err
	}
	err = errors.Join(use(file, block), file.Close(), os.Remove(path))
	return time.Since(start), err
}

func use(file *os.File, block []byte) error {
	if _, err := file.Write(block); err != nil {
		return err
	}
	if err := file.Sync(); err != nil {
		return err
	}
	if _, err := file.Stat(); err != nil {
		return err
	}
	_, err := file.ReadAt(block, 0)
	return err
}
