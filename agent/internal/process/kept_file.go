package process

import (
	"sync"

	"golang.org/x/sys/unix"
)

// keptFile is a file of the kernel's that each sample of a busy component reads. It stays
// open, since to open and close it takes longer than to read it. The zero value has none.
type keptFile struct {
	path string
	fd   int
}

// highestKept leaves at least half of the agent's descriptors for what cannot do without.
var highestKept = sync.OnceValue(func() uint64 {
	var files unix.Rlimit
	_ = unix.Getrlimit(unix.RLIMIT_NOFILE, &files) // fails only for an unknown resource
	return files.Cur / 2
})

// read reads the start of a file, and keeps that open in place of any other.
func (f *keptFile) read(path string, buffer []byte) (int, error) {
	if f.path != path {
		f.close()
		fd, err := unix.Open(path, unix.O_RDONLY|unix.O_CLOEXEC, 0)
		if err != nil {
			return 0, err
		}
		*f = keptFile{path, fd}
	}
	n, err := unix.Pread(f.fd, buffer, 0)
	if err != nil || uint64(f.fd) > highestKept() {
		f.close()
	}
	return n, err
}

func (f *keptFile) close() {
	if f.path != "" {
		_ = unix.Close(f.fd)
		*f = keptFile{}
	}
}
