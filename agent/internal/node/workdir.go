package node

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"syscall"

	"terraform-provider-rh/agent/internal/process"
	"terraform-provider-rh/internal/api"
)

// workDirs keeps a working directory for each component, in which shipped files
// appear as links into the cache. Those links, and folders that only they
// filled, are all that it ever removes.
//
// A component can put links of its own there, so all access goes through an
// os.Root, which follows none that lead out.
type workDirs struct {
	dir, bundles string
	account      process.Account

	mu sync.Mutex
	// users holds the instances of each directory: an old one may end only after
	// its successor is staged.
	users map[string]map[string]bool
}

func openWorkDirs(dir, bundles string, account process.Account) (*workDirs, error) {
	return &workDirs{dir: dir, bundles: bundles, account: account, users: map[string]map[string]bool{}}, makeDir(dir, 0o755)
}

func (w *workDirs) of(a api.Assignment) string { return filepath.Join(w.dir, a.Waveform, a.Component) }

// enter counts an instance among the users of its directory, and returns that.
func (w *workDirs) enter(a api.Assignment) string {
	dir := w.of(a)
	if w.users[dir] == nil {
		w.users[dir] = map[string]bool{}
	}
	w.users[dir][a.ID] = true
	return dir
}

// install makes the files of an instance appear, in place of any shipped before.
func (w *workDirs) install(a api.Assignment) (string, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	dir := w.enter(a)
	if err := errors.Join(makeDir(filepath.Dir(dir), 0o755), os.MkdirAll(dir, 0o750), os.Chown(dir, w.account.UID, w.account.GID)); err != nil {
		return dir, err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return dir, err
	}
	defer root.Close()
	if err := w.unlink(root); err != nil || a.Bundle == "" {
		return dir, err
	}
	shipped := filepath.Join(w.bundles, a.Bundle)
	return dir, fs.WalkDir(os.DirFS(shipped), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if existing, err := root.Lstat(name); err == nil {
			if existing.IsDir() && entry.IsDir() {
				return nil
			}
			if err := setAside(root, name); err != nil {
				return err
			}
		}
		if entry.IsDir() {
			err = root.Mkdir(name, 0o750)
		} else {
			err = root.Symlink(filepath.Join(shipped, name), name)
		}
		if err != nil {
			return err
		}
		return root.Lchown(name, w.account.UID, w.account.GID)
	})
}

// setAside renames something that the component wrote where a shipped file must go.
func setAside(root *os.Root, name string) error {
	for i := 1; ; i++ {
		aside := fmt.Sprintf("%s.kept-%d", name, i)
		if _, err := root.Lstat(aside); errors.Is(err, fs.ErrNotExist) {
			return root.Rename(name, aside)
		} else if err != nil {
			return err
		}
	}
}

// unlink removes the links to shipped files.
func (w *workDirs) unlink(root *os.Root) error {
	var links []string
	err := fs.WalkDir(root.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		// A folder that the agent cannot read is the component's own.
		if err == nil && entry.Type()&fs.ModeSymlink != 0 {
			target, _ := root.Readlink(name)
			if inCache, ok := strings.CutPrefix(target, w.bundles+"/"); ok && strings.HasSuffix(inCache, "/"+name) {
				links = append(links, name)
			}
		}
		return nil
	})
	for _, name := range links {
		err = errors.Join(err, root.Remove(name))
		for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
			if root.Remove(dir) != nil {
				break // it is not empty
			}
		}
	}
	return err
}

// leave tidies up after the last user of a directory, and returns its path if
// the component wrote something there.
func (w *workDirs) leave(a api.Assignment) (kept string, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	dir := w.enter(a)
	if delete(w.users[dir], a.ID); len(w.users[dir]) > 0 {
		return "", nil
	}
	delete(w.users, dir)
	root, err := os.OpenRoot(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	if err != nil {
		return dir, err
	}
	defer root.Close()
	if err := w.unlink(root); err != nil || syscall.Rmdir(dir) != nil {
		return dir, err
	}
	_ = syscall.Rmdir(filepath.Dir(dir)) // fails while other components have theirs
	return "", nil
}
