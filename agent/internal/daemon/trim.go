package daemon

import (
	"context"
	"os"
	"runtime/debug"
	"time"

	"terraform-provider-rh/internal/wait"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

// trimAfterStart gives back the memory that only the start has used. Libraries that
// most agents never call, such as etcd's client, touch megabytes of the program as
// they initialise. What is needed again is read back from the file.
func trimAfterStart(ctx context.Context) {
	wait.For(ctx, 2*time.Second)
	debug.FreeOSMemory()
	program, _ := os.Executable()
	self, err := procfs.Self()
	if err != nil {
		return
	}
	file, err := os.Open(program)
	if err != nil {
		return
	}
	defer file.Close()
	// A program that has just been installed is cached in large folios, and one touch maps
	// a whole one. Dropped from the cache, it comes back in small ones.
	_ = unix.Fdatasync(int(file.Fd()))
	defer func() { _ = unix.Fadvise(int(file.Fd()), 0, 0, unix.FADV_DONTNEED) }()
	mappings, _ := self.ProcMaps()
	for _, m := range mappings {
		// Only code and constants, which no relocation has written to.
		if m.Pathname == program && !m.Perms.Write && (m.Perms.Execute || !positionIndependent()) {
			_, _, _ = unix.Syscall(unix.SYS_MADVISE, m.StartAddr, m.EndAddr-m.StartAddr, unix.MADV_RANDOM)
			_, _, _ = unix.Syscall(unix.SYS_MADVISE, m.StartAddr, m.EndAddr-m.StartAddr, unix.MADV_DONTNEED)
		}
	}
}

// positionIndependent also holds for a build with cgo, whose loader writes to constants.
func positionIndependent() bool {
	info, _ := debug.ReadBuildInfo()
	for _, setting := range info.Settings {
		if setting.Key == "-buildmode" && setting.Value != "exe" || setting.Key == "CGO_ENABLED" && setting.Value != "0" {
			return true
		}
	}
	return false
}
