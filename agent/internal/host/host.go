// Package host measures the machine that the agent runs on, from /proc and /sys
// alone.
package host

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"sync"

	"github.com/shirou/gopsutil/v3/common"
	"github.com/shirou/gopsutil/v3/cpu"
	"github.com/shirou/gopsutil/v3/disk"
	"github.com/shirou/gopsutil/v3/mem"
	"golang.org/x/sys/unix"

	"terraform-provider-rh/internal/api"
)

// Machine is the folder that holds proc, sys and dev.
type Machine string

// This is the machine that the agent runs on.
const This Machine = "/"

func (m Machine) path(parts ...string) string {
	return filepath.Join(string(m), filepath.Join(parts...))
}

// readBuffers spares each sample its garbage.
var readBuffers = sync.Pool{New: func() any { return new([16 << 10]byte) }}

// Read returns a file of /proc or /sys without the space around it. It makes half the system
// calls of os.ReadFile, which also offers each file to the runtime's poller.
func (m Machine) Read(parts ...string) (string, error) {
	path := m.path(parts...)
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return "", &fs.PathError{Op: "open", Path: path, Err: err}
	}
	defer func() { _ = unix.Close(fd) }()
	buffer := readBuffers.Get().(*[16 << 10]byte)
	defer readBuffers.Put(buffer)
	var text strings.Builder
	for {
		n, err := unix.Read(fd, buffer[:])
		if err != nil {
			return "", &fs.PathError{Op: "read", Path: path, Err: err}
		}
		if n == 0 {
			return strings.TrimSpace(text.String()), nil
		}
		text.Write(buffer[:n])
	}
}

// scan reads the first values of a file.
func (m Machine) scan(name, format string, values ...any) error {
	text, err := m.Read(name)
	if err != nil {
		return err
	}
	if _, err := fmt.Sscanf(text, format, values...); err != nil {
		return fmt.Errorf("%s: %w", m.path(name), err)
	}
	return nil
}

// context points gopsutil at the machine.
func (m Machine) context() context.Context {
	return context.WithValue(context.Background(), common.EnvKey, common.EnvMap{common.HostProcEnvKey: m.path("proc"), common.HostSysEnvKey: m.path("sys")})
}

// Hardware has os and processor as uname spells them, which is how REDHAWK's
// profiles do.
func (m Machine) Hardware() (api.Hardware, error) {
	var name unix.Utsname
	unameErr := unix.Uname(&name)
	cores, cpuErr := cpu.CountsWithContext(m.context(), true)
	memory, memErr := mem.VirtualMemoryWithContext(m.context())
	if err := errors.Join(unameErr, cpuErr, memErr); err != nil {
		return api.Hardware{}, fmt.Errorf("cannot detect the hardware: %w", err)
	}
	return api.Hardware{
		CPUCores:      float64(cores),
		MemoryMB:      int64(memory.Total >> 20),
		OSName:        unix.ByteSliceToString(name.Sysname[:]),
		ProcessorName: unix.ByteSliceToString(name.Machine[:]),
	}, nil
}

// OSVersion is the kernel's release.
func (m Machine) OSVersion() (string, error) { return m.Read("proc/sys/kernel/osrelease") }

// BootID differs between machines, and between boots of one.
func (m Machine) BootID() (string, error) { return m.Read("proc/sys/kernel/random/boot_id") }

// DiskMB returns the size of the file system that holds dir.
func DiskMB(dir string) (int64, error) {
	usage, err := disk.Usage(dir)
	if err != nil {
		return 0, fmt.Errorf("cannot measure the disk under %s: %w", dir, err)
	}
	return int64(min(usage.Total>>20, api.MaxMemoryMB)), nil
}
