package process

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"terraform-provider-rh/agent/internal/model"
)

const (
	// unreservedCgroup holds the components without a floor, so that their number does not add to their weight.
	unreservedCgroup = "rh-unreserved"
	// placeholderCgroup takes the process by which systemd keeps the root alive.
	placeholderCgroup = "rh-placeholder"
	// moveRounds bounds the work on a component that keeps forking while it is moved.
	moveRounds = 5
)

// cgroupTree is the cgroups of all components. Below a root that is set aside for them it
// mirrors how they are charged:
//
//	rh-component-ID                           with a floor
//	rh-unreserved/rh-component-ID             without one
//	rh-GROUP/rh-component-ID                  the same two, in a reservation or a collocation
//	rh-GROUP/rh-unreserved/rh-component-ID
//
// Below the agent's own cgroup it is flat, and has no controllers: with them, the kernel
// would not let the next agent in.
type cgroupTree struct {
	// root is "" if there are no cgroups.
	root        cgroup
	dedicated   bool
	controllers []string
	// cores is the size of the machine.
	cores float64

	mu     sync.Mutex
	leaves map[string]*leaf
	// unbalanced is set if a share has come, gone or changed since the weights above the leaves were written.
	unbalanced bool
	balanced   time.Time
}

// leaf is the cgroup of one instance.
type leaf struct {
	// home is "" until this agent has placed it.
	home  cgroup
	share model.Share
	// former are the cgroups that it had before, and whose processes are to be moved.
	former []cgroup
}

func flatTree(root string) *cgroupTree {
	return &cgroupTree{root: cgroup(root), leaves: map[string]*leaf{}}
}

// dedicatedTree takes over a cgroup that is set aside for components.
//
// It enables only the controllers that the root has been given. Where real-time group scheduling
// makes the cpu controller refuse real-time priorities, the root does so already if it has that one.
func dedicatedTree(dir string, cores float64) (*cgroupTree, error) {
	t := flatTree(filepath.Clean(dir))
	t.dedicated, t.cores = true, cores
	if t.root.read("cgroup.type") == "" || !filepath.IsAbs(dir) {
		return nil, errors.New("it is not the absolute path of a cgroup v2 below the root")
	}
	if strings.HasPrefix(ownCgroup()+"/", string(t.root)+"/") {
		return nil, errors.New("the agent itself runs in it")
	}
	err := t.root.probe()
	if err != nil {
		return nil, fmt.Errorf("no process can be started in it, which needs Linux 5.7: %w", err)
	}
	for _, controller := range strings.Fields(t.root.read("cgroup.controllers")) {
		if controller == "cpu" || controller == "memory" {
			t.controllers = append(t.controllers, controller)
		}
	}
	err = filepath.WalkDir(string(t.root), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !strings.HasPrefix(entry.Name(), cgroupPrefix) {
			return err
		}
		t.recall(strings.TrimPrefix(entry.Name(), cgroupPrefix), cgroup(path))
		return fs.SkipDir
	})
	if err != nil {
		return nil, err
	}
	// A cgroup cannot both hold processes and pass controllers on.
	placeholder := t.root.child(placeholderCgroup)
	err = errors.Join(placeholder.create(), placeholder.take(t.root.processes()))
	if err != nil {
		return nil, err
	}
	return t, t.enableControllers(t.root)
}

func (t *cgroupTree) controls(controller string) bool {
	return slices.Contains(t.controllers, controller)
}

func (t *cgroupTree) enableControllers(c cgroup) error {
	if len(t.controllers) == 0 {
		return nil
	}
	return c.write("cgroup.subtree_control", "+"+strings.Join(t.controllers, " +"))
}

// branches returns the cgroups from the root down to the parent of a component with that share.
func (t *cgroupTree) branches(share model.Share) []cgroup {
	line := []cgroup{t.root}
	if t.dedicated && share.Group != "" {
		// The checksum keeps apart long names that begin alike.
		line = append(line, t.root.child(fmt.Sprintf("rh-%.100s-%08x", url.PathEscape(share.Group), crc32.ChecksumIEEE([]byte(share.Group)))))
	}
	if t.dedicated && share.Cores == 0 {
		line = append(line, line[len(line)-1].child(unreservedCgroup))
	}
	return line
}

func (t *cgroupTree) pathFor(instance string, share model.Share) cgroup {
	if t.root == "" {
		return ""
	}
	line := t.branches(share)
	return line[len(line)-1].child(cgroupPrefix + instance)
}

// recall notes a cgroup in which an earlier agent may have left an instance's processes.
func (t *cgroupTree) recall(instance string, c cgroup) {
	t.mu.Lock()
	defer t.mu.Unlock()
	l := t.leafOf(instance)
	if c != "" && !slices.Contains(l.former, c) {
		l.former = append(l.former, c)
	}
}

func (t *cgroupTree) leafOf(instance string) *leaf {
	if t.leaves[instance] == nil {
		t.leaves[instance] = &leaf{}
	}
	return t.leaves[instance]
}

// current returns the cgroup that an instance's processes are in, or "".
func (t *cgroupTree) current(instance string) cgroup {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch l := t.leaves[instance]; {
	case l == nil:
		return ""
	case l.home == "" && len(l.former) > 0:
		return l.former[0]
	default:
		return l.home
	}
}

// enter makes the cgroup for a launch, and opens it. It returns nil if there are no cgroups.
func (t *cgroupTree) enter(instance string, share model.Share) (*os.File, error) {
	if t.root == "" {
		return nil, nil
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	l := t.leafOf(instance)
	err := t.place(instance, l, share)
	if err != nil {
		return nil, fmt.Errorf("cannot set up its cgroup: %w", err)
	}
	return os.Open(string(l.home))
}

// place makes the cgroup that a share calls for, with its floors and limits.
func (t *cgroupTree) place(instance string, l *leaf, share model.Share) error {
	for _, branch := range t.branches(share)[1:] {
		err := errors.Join(branch.create(), t.enableControllers(branch))
		if err != nil {
			return err
		}
	}
	home := t.pathFor(instance, share)
	err := home.create()
	if err != nil {
		return err
	}
	if l.home != "" {
		l.former = append(l.former, l.home)
	}
	l.former = slices.DeleteFunc(l.former, func(c cgroup) bool { return c == home })
	l.home, l.share, t.unbalanced = home, share, true
	return t.writeLeaf(home, share)
}

// update gives a running instance a share, and moves its processes if that calls for another cgroup.
// strays are those of its processes that may be in none of its cgroups.
func (t *cgroupTree) update(instance string, share model.Share, strays []int) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	l := t.leaves[instance]
	if l == nil || !t.dedicated {
		return nil
	}
	if l.home != "" || len(l.former) > 0 {
		strays = nil
	}
	err := t.place(instance, l, share)
	if err != nil {
		return err
	}
	err = l.home.take(strays)
	for round := 0; round < moveRounds && len(l.former) > 0 && err == nil; round++ {
		for _, c := range l.former {
			err = errors.Join(err, l.home.take(c.processes()))
		}
		l.former = slices.DeleteFunc(l.former, t.prune)
	}
	return err
}

// remove deletes the cgroups of an instance. It reports false if a process is still inside one.
func (t *cgroupTree) remove(instance string) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	l := t.leafOf(instance)
	l.former = slices.DeleteFunc(l.former, t.prune)
	if len(l.former) > 0 || !t.prune(l.home) {
		return false
	}
	delete(t.leaves, instance)
	t.unbalanced = true
	return true
}

// prune removes a component's cgroup, and the branches that it leaves empty.
func (t *cgroupTree) prune(c cgroup) bool {
	if !c.remove() {
		return false
	}
	// The kernel refuses to remove a branch that has other children.
	for dir := filepath.Dir(string(c)); t.dedicated && strings.HasPrefix(dir, string(t.root)+"/"); dir = filepath.Dir(dir) {
		_ = os.Remove(dir)
	}
	return true
}
