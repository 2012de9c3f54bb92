package host

import (
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"terraform-provider-rh/agent/internal/model"
)

// The kernel writes these four in octal.
var mountEscapes = strings.NewReplacer(`\040`, " ", `\011`, "\t", `\012`, "\n", `\134`, `\`)

type mount struct {
	id string
	// isAutofs is set for a mount point of an automounter. If that is indirect, file systems are
	// mounted in folders below it. Otherwise it stands in for one that is not mounted yet.
	isAutofs, isIndirect bool
}

// visibleMounts returns the mount that each mount point leads to.
// The kernel also lists mounts that a later one above them has hidden.
func (m Machine) visibleMounts() (map[string]mount, error) {
	table, err := m.Read("proc/self/mountinfo")
	children, listed := map[string]map[string]mount{}, map[string]bool{}
	for line := range strings.Lines(table) {
		fields := strings.Split(line, " ")
		if dash := slices.Index(fields, "-"); dash > 4 && dash+3 < len(fields) {
			id, parent := fields[0], fields[1]
			if id == parent {
				parent = ""
			}
			if children[parent] == nil {
				children[parent] = map[string]mount{}
			}
			point := mountEscapes.Replace(fields[4])
			kind, options := fields[dash+1], strings.Split(strings.TrimSpace(fields[dash+3]), ",")
			children[parent][point] = mount{id: id, isAutofs: kind == "autofs", isIndirect: slices.Contains(options, "indirect")}
			listed[id] = true
		}
	}

	visible := map[string]mount{}
	var visit func(siblings map[string]mount)
	visit = func(siblings map[string]mount) {
		for point, mounted := range siblings {
			if !coveredBy(siblings, point) {
				visible[point] = mounted
				visit(children[mounted.id])
			}
		}
	}
	for parent, siblings := range children {
		if !listed[parent] {
			visit(siblings)
		}
	}
	return visible, err
}

// coveredBy reports whether one of mounts is at a folder above point.
func coveredBy(mounts map[string]mount, point string) bool {
	for dir := point; dir != filepath.Dir(dir); {
		dir = filepath.Dir(dir)
		if mounts[dir].id != "" {
			return true
		}
	}
	return false
}

// Mounts lists the mount points. It touches none of them, so no server can hold it up.
func (m Machine) Mounts() (model.Mounts, error) {
	visible, err := m.visibleMounts()
	return listMounts(visible), err
}

// MountWatch tells when the table of mounts has changed, which costs far less than reading it.
type MountWatch struct{ fd int }

// WatchMounts returns a watch that must be closed.
func (m Machine) WatchMounts() MountWatch {
	// With os.Open, the runtime's poller would use up the notice of a change.
	fd, _ := unix.Open(m.path("proc/self/mountinfo"), unix.O_RDONLY|unix.O_CLOEXEC, 0)
	return MountWatch{fd}
}

// Changed reports whether something may have been mounted or unmounted since the last call.
func (w MountWatch) Changed() bool {
	ready, err := unix.Poll([]unix.PollFd{{Fd: int32(w.fd), Events: unix.POLLPRI}}, 0)
	return w.fd < 0 || err != nil || ready > 0
}

// Close ends the watch.
func (w MountWatch) Close() { _ = unix.Close(w.fd) }

func listMounts(visible map[string]mount) model.Mounts {
	mounts := model.Mounts{Points: slices.Sorted(maps.Keys(visible))}
	for _, point := range mounts.Points {
		if visible[point].isAutofs {
			mounts.Automounts = append(mounts.Automounts, point)
		}
	}
	return mounts
}

// MissingMount returns the first of wanted that is not mounted, or "". It first asks the
// automounter for any that is mounted on demand.
func (m Machine) MissingMount(ctx context.Context, wanted []string) (string, error) {
	if len(wanted) == 0 {
		return "", nil
	}
	visible, err := m.visibleMounts()
	isMounted := func(point string) bool {
		found, listed := visible[filepath.Clean(point)]
		return listed && (!found.isAutofs || found.isIndirect)
	}
	for _, point := range wanted {
		if !isMounted(point) && listMounts(visible).OnDemand(point) {
			triggerAutomount(ctx, m.path(point))
			visible, err = m.visibleMounts()
		}
		if !isMounted(point) {
			return point, err
		}
	}
	return "", err
}
