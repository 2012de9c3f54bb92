// Package host measures the machine that the agent runs on, from /proc and /sys
// alone.
package host

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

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

func (m Machine) read(parts ...string) (string, error) {
	text, err := os.ReadFile(m.path(parts...))
	return strings.TrimSpace(string(text)), err
}

// scan reads the first values of a file.
func (m Machine) scan(name, format string, values ...any) error {
	text, err := m.read(name)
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
func (m Machine) OSVersion() (string, error) { return m.read("proc/sys/kernel/osrelease") }

// BootID differs between machines, and between boots of one.
func (m Machine) BootID() (string, error) { return m.read("proc/sys/kernel/random/boot_id") }

// DiskMB returns the size of the file system that holds dir.
func DiskMB(dir string) (int64, error) {
	usage, err := disk.Usage(dir)
	if err != nil {
		return 0, fmt.Errorf("cannot measure the disk under %s: %w", dir, err)
	}
	return int64(min(usage.Total>>20, api.MaxMemoryMB)), nil
}
