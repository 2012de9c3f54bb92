// Package sandbox starts a process that is kept apart from the agent and from other components.
//
// A mount namespace hides files, and a Landlock domain keeps the process from signalling or tracing
// any but its own descendants. An agent that is not root needs a user namespace to make the mount
// namespace. Landlock is not used for files: it can only allow what exists, so hiding one folder
// would also hide whatever is later created beside that folder or one of its ancestors.
//
// Each process gets a Landlock domain of its own. The processes of one waveform could share one
// only by inheriting it from a thread of the agent. They could then signal the agent through that
// thread, and the next agent could not get back into the domain.
//
// Start reading at ForkExec. script.go explains how its steps are carried out in the child.
package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/prometheus/procfs"
)

// Sandbox says what a process may not see. A nil Sandbox confines nothing.
type Sandbox struct {
	// Walls are the means to use, from Probe.
	Walls Walls
	// Hidden are the real paths of folders that appear empty, and of files that cannot be opened.
	// Those that do not exist are passed over.
	Hidden []string
	// Shown are the exceptions within hidden folders.
	Shown []Mount
	// ReadOnly are mount points below which nothing can be written. Those that are gone are passed over.
	ReadOnly []string
}

// Mount shows the file or folder Source at Path, if it exists. Both are in the same hidden folder.
type Mount struct {
	Source, Path string
	Writable     bool
}

// ForkExec is syscall.ForkExec into the sandbox. Of attributes.Sys it heeds Setsid, Setpgid,
// Pdeathsig, Credential and UseCgroupFD. attributes.Files must be the three standard streams.
func (s *Sandbox) ForkExec(program string, arguments []string, attributes *syscall.ProcAttr) (pid int, err error) {
	if s == nil || s.Walls == (Walls{}) {
		return syscall.ForkExec(program, arguments, attributes)
	}
	endTurn := awaitTurn()
	defer endTurn()
	child := script{calls: make([]call, 0, usualCalls)}
	streams, release := lowCopies(attributes.Files)
	defer release()
	if hasCloseRange() {
		child.clone(s.Walls.namespaces()|syscall.CLONE_FILES, attributes.Sys)
		child.copyOnly(slices.Concat(streams, s.Walls.descriptors()))
	} else {
		child.clone(s.Walls.namespaces(), attributes.Sys)
	}
	if s.Walls.User {
		child.mapOwnIDs()
	}
	if s.Walls.Mounts {
		child.hideFiles(s)
	}
	if s.Walls.Landlock != nil {
		child.enterLandlock(s.Walls)
	}
	child.exec(program, arguments, streams, attributes)
	return child.run()
}

// Hides reports whether an absolute path is out of the process's sight. A link counts as hidden if its target is.
func (s *Sandbox) Hides(path string) bool {
	if s == nil || !s.Walls.Mounts {
		return false
	}
	path = filepath.Clean(path)
	if slices.ContainsFunc(s.Hidden, func(hidden string) bool { return within(path, hidden) }) {
		return !s.shows(path)
	}
	target, err := filepath.EvalSymlinks(path)
	return err == nil && target != path && s.Hides(target)
}

// shows reports whether a path lies within one of the exceptions, or on the way to one.
func (s *Sandbox) shows(path string) bool {
	return slices.ContainsFunc(s.Shown, func(m Mount) bool { return within(path, m.Path) || within(m.Path, path) })
}

// Unconfined reports whether a running process was started outside of any sandbox's mount namespace.
func Unconfined(pid int) bool {
	mounts, err := procfs.GetProcMounts(pid)
	return err == nil && !slices.ContainsFunc(mounts, func(m *procfs.MountInfo) bool { return m.Source == coverName })
}

// within reports whether path is dir or lies below it.
func within(path, dir string) bool {
	rest, found := strings.CutPrefix(path, dir)
	return found && (rest == "" || rest[0] == os.PathSeparator)
}
