package process

import (
	"bytes"
	"fmt"
	"math"
	"math/bits"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"golang.org/x/sys/unix"
)

// maxThreadsSampled bounds the cost of a look at a component with many threads.
const maxThreadsSampled = 32

// The system calls that can wait for a file system, by how their first arguments name the file.
var (
	callsOnDescriptor = []int{
		unix.SYS_READ, unix.SYS_WRITE, unix.SYS_PREAD64, unix.SYS_PWRITE64, unix.SYS_READV, unix.SYS_WRITEV,
		unix.SYS_PREADV, unix.SYS_PWRITEV, unix.SYS_PREADV2, unix.SYS_PWRITEV2, unix.SYS_SENDFILE, unix.SYS_COPY_FILE_RANGE,
		unix.SYS_FSYNC, unix.SYS_FDATASYNC, unix.SYS_FSTAT, unix.SYS_FTRUNCATE, unix.SYS_FALLOCATE, unix.SYS_GETDENTS64,
		unix.SYS_FCHMOD, unix.SYS_FCHOWN,
	}
	callsOnFolderAndPath = append([]int{
		unix.SYS_OPENAT, unix.SYS_OPENAT2, unix.SYS_STATX, unix.SYS_FACCESSAT, unix.SYS_FACCESSAT2, unix.SYS_READLINKAT,
		unix.SYS_MKDIRAT, unix.SYS_UNLINKAT, unix.SYS_RENAMEAT2, unix.SYS_LINKAT, unix.SYS_FCHMODAT, unix.SYS_FCHOWNAT, unix.SYS_UTIMENSAT,
	}, archCallsOnFolderAndPath...)
)

// FileWait is a thread that is asleep in a system call on a file.
type FileWait struct {
	// Path is absolute. It is empty if Closing is set, since the descriptor is gone by then.
	Path    string
	Closing bool
	// Threads is how many it stands for, which is more than one if only some were looked at.
	Threads float64
}

// FileWaits returns what the processes that the last sample found are waiting for at this moment.
// It touches no file system but /proc, and needs the right to trace them.
func (p *Process) FileWaits() []FileWait {
	var threads []string
	for _, member := range p.sampled() {
		entries, _ := os.ReadDir(procFile(member.PID, "task"))
		for _, entry := range entries {
			threads = append(threads, procFile(member.PID, "task/"+entry.Name()))
		}
	}
	rand.Shuffle(len(threads), func(i, j int) { threads[i], threads[j] = threads[j], threads[i] })
	chosen := threads[:min(len(threads), maxThreadsSampled)]
	var waits []FileWait
	for _, thread := range chosen {
		wait := fileWaitOf(thread)
		// Sockets and pipes have names such as socket:[7].
		if wait.Closing || filepath.IsAbs(wait.Path) {
			wait.Threads = float64(len(threads)) / float64(len(chosen))
			waits = append(waits, wait)
		}
	}
	return waits
}

// fileWaitOf takes a thread's folder in /proc.
func fileWaitOf(thread string) FileWait {
	// This has the call's number, its six arguments and the stack pointer, unless the thread runs or is in no call.
	text, _ := os.ReadFile(thread + "/syscall")
	var call int
	var first, second, unused, stack uint64
	_, err := fmt.Sscan(string(text), &call, &first, &second, &unused, &unused, &unused, &unused, &stack)
	// A 32-bit program numbers its calls differently from a 64-bit one, and only its stack is that low.
	sameNumbers := (stack <= math.MaxUint32) == (bits.UintSize == 32)
	switch {
	case err != nil || !sameNumbers:
	case call == unix.SYS_CLOSE:
		return FileWait{Closing: true}
	case slices.Contains(callsOnDescriptor, call):
		return FileWait{Path: pathOfDescriptor(thread, int32(first))}
	case slices.Contains(callsOnFolderAndPath, call):
		return FileWait{Path: pathInMemory(thread, int32(first), second)}
	case slices.Contains(archCallsOnPath, call):
		return FileWait{Path: pathInMemory(thread, unix.AT_FDCWD, first)}
	}
	return FileWait{}
}

func pathOfDescriptor(thread string, descriptor int32) string {
	link := thread + "/fd/" + strconv.Itoa(int(descriptor))
	if descriptor == unix.AT_FDCWD {
		link = thread + "/cwd"
	}
	path, _ := os.Readlink(link)
	return path
}

// pathInMemory returns the path at an address of the thread, which may be relative to a folder that it has open.
func pathInMemory(thread string, folder int32, address uint64) string {
	memory, err := os.Open(thread + "/mem")
	if err != nil {
		return ""
	}
	defer memory.Close()
	// The start of a path is enough to tell its mount. A null pointer reads as nothing, and means the folder itself.
	var start [256]byte
	length, _ := memory.ReadAt(start[:], int64(address))
	path, _, _ := bytes.Cut(start[:length], []byte{0})
	if filepath.IsAbs(string(path)) {
		return string(path)
	}
	return filepath.Join(pathOfDescriptor(thread, folder), string(path))
}
