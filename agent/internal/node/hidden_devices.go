package node

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"terraform-provider-rh/agent/internal/node/supervise"
	"terraform-provider-rh/agent/internal/process"
)

// commonDevices are never hidden, even if an rh_node names them, as programs need them besides their own devices.
// These are real paths: in a container, /dev/ptmx is a link to /dev/pts/ptmx.
var commonDevices = []string{
	"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty", "/dev/ptmx", "/dev/pts/ptmx", "/dev/vfio/vfio", "/dev/iommu",
}

// deviceFiles returns the files that are at some paths now, by their real paths. Each has a stamp that
// changes when it is made anew, which undoes any mount that hid it.
func deviceFiles(paths []string) map[string]string {
	files := map[string]string{}
	for _, path := range paths {
		target, err := filepath.EvalSymlinks(path)
		if err != nil || slices.Contains(commonDevices, target) {
			continue
		}
		info, err := os.Stat(target)
		if err == nil && !info.IsDir() {
			stat := info.Sys().(*syscall.Stat_t)
			files[target] = fmt.Sprint(stat.Ino, stat.Ctim)
		}
	}
	return files
}

// othersDevices returns the real paths of the node's declared devices that an instance does not hold.
// A ComponentHost holds what its guests do.
func (n *Node) othersDevices(r supervise.Record) []string {
	n.mu.Lock()
	declared, more := n.hardware.paths, n.hardware.moreDevices
	n.mu.Unlock()
	if len(declared) == 0 {
		return nil
	}
	others := deviceFiles(declared)
	for _, holder := range append(n.guestsOf(r), r) {
		for own := range deviceFiles(slices.Concat(holder.DevicePaths(), holder.Slots.MoreDevices, more[holder.ID])) {
			delete(others, own)
		}
	}
	return slices.Sorted(maps.Keys(others))
}

// hideNewDevices hides from running components the devices that have been plugged in, programmed
// or declared since their launch. It is called with checkingPaths held.
func (n *Node) hideNewDevices(declared []string) {
	h, files, done := &n.hardware, deviceFiles(declared), map[supervise.ProcessID]bool{}
	unchanged := maps.Equal(files, h.hiddenFiles)
	for _, r := range n.allRecords() {
		if r.Process.PID == 0 || r.Boot != n.Facts.Machine || r.RunsAdoptee() || r.Hosted() || r.Setup.Unisolated() {
			continue
		}
		done[r.Process] = true
		if unchanged && h.hiddenFrom[r.Process] || !process.Identity(r.Process).Alive() {
			continue
		}
		err := n.Walls.HideFrom(r.Process.PID, n.othersDevices(r))
		if err != nil && process.Identity(r.Process).Alive() {
			n.logAbout(r, "cannot hide the devices of others from a component", "error", err)
		}
	}
	h.hiddenFiles, h.hiddenFrom = files, done
}

// storeDevicePaths lets the next agent hide the devices before it has reached the domain. It is called with checkingPaths held.
func (n *Node) storeDevicePaths(declared []string) {
	if slices.Equal(declared, n.hardware.storedPaths) {
		return
	}
	err := n.commit(put(devicesTable, "paths", declared))
	if err == nil { // Otherwise the next check tries again.
		n.hardware.storedPaths = declared
	}
}
