package node

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/prometheus/procfs"

	"terraform-provider-rh/agent/internal/node/secrets"
	"terraform-provider-rh/agent/internal/node/supervise"
	"terraform-provider-rh/agent/internal/process"
	"terraform-provider-rh/agent/internal/process/sandbox"
)

// isolation is what the sandboxes of all the node's components have in common.
type isolation struct {
	hidden, readOnly []string
	dataDirs         dataDirs
	// unconfined has the waveform of each process that an earlier agent launched without isolation.
	// It belongs to the goroutine that measures.
	unconfined map[process.Identity]string
}

// openIsolation finds out what to hide, and logs what isolation lacks here.
func (n *Node) openIsolation() {
	i := &n.isolation
	for _, gap := range n.facts.IsolationGaps {
		n.Log.Warn("isolation is incomplete: components " + gap)
	}
	var err error
	i.dataDirs, err = joinDataDirs(n.Dir)
	if err != nil {
		n.Log.Warn("the data directories of this user's other agents cannot be hidden from components", "error", err)
	}
	i.hidden = slices.Concat([]string{n.Dir, secrets.FilesRoot()}, linkTargets(n.Dir), n.Hidden)

	mounts, _ := procfs.GetMounts() // Survey reports that they cannot be read.
	for _, mount := range mounts {
		// Through a cgroup that its user owns, a component could kill others or lift its own limits.
		if strings.HasPrefix(mount.FSType, "cgroup") && n.Walls.User {
			i.readOnly = append(i.readOnly, mount.MountPoint)
		}
		if mount.MountPoint == "/" && mount.OptionalFields["shared"] == "" && n.Walls.Mounts {
			n.Log.Info("a component will not see what is mounted after its launch, as / is not a shared mount; see the guide on security")
		}
	}
}

// findUnconfined looks for the processes that should be isolated and are not, as those that release 0.1.0 launched.
// An imported one does not count, since it could do as much before its import.
func (n *Node) findUnconfined(records []supervise.Record) {
	n.isolation.unconfined = map[process.Identity]string{}
	for _, r := range records {
		launched := r.Process.PID != 0 && r.Boot == n.Facts.Machine && !r.RunsAdoptee()
		if launched && n.Walls.Mounts && !r.Setup.Unisolated() && sandbox.Unconfined(r.Process.PID) {
			n.isolation.unconfined[process.Identity(r.Process)] = r.Waveform
		}
	}
	n.facts.Unconfined = n.isolation.unconfinedWaveforms()
}

// unconfinedWaveforms returns those that still have such a process.
func (i *isolation) unconfinedWaveforms() []string {
	maps.DeleteFunc(i.unconfined, func(id process.Identity, _ string) bool { return !id.Alive() })
	return slices.Compact(slices.Sorted(maps.Values(i.unconfined)))
}

// linkTargets returns where the symbolic links in a folder lead, as when logs have been moved to another disk.
func linkTargets(dir string) (targets []string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		target, err := filepath.EvalSymlinks(filepath.Join(dir, entry.Name()))
		if err == nil && entry.Type() == os.ModeSymlink {
			targets = append(targets, target)
		}
	}
	return targets
}

// sandboxFor returns that of an instance's process and its checks, or nil if it is to have none.
func (n *Node) sandboxFor(r supervise.Record) *sandbox.Sandbox {
	if r.Setup.Unisolated() {
		return nil
	}
	i, work := &n.isolation, filepath.Dir(n.workDirs.of(r.Assignment))
	secretFiles := secrets.FilesOf(n.Dir, r.Assignment)
	return &sandbox.Sandbox{
		Walls: n.Walls, Hidden: slices.Concat(i.hidden, i.dataDirs.list(), n.othersDevices(r)), ReadOnly: i.readOnly,
		Shown: []sandbox.Mount{
			{Source: work, Path: work, Writable: true},
			{Source: n.visible.of(r.Waveform), Path: n.cache.bundles},
			{Source: secretFiles, Path: secretFiles},
		},
	}
}
