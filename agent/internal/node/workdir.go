package node

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/agent/internal/process"
	"terraform-provider-rh/internal/bundle"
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
	// users holds the instances of each directory: an old one may end only after its
	// successor is staged, and with start_first both run at once.
	users map[string]map[string]bool
}

func openWorkDirs(dir, bundles string, account process.Account) (*workDirs, error) {
	return &workDirs{dir: dir, bundles: bundles, account: account, users: map[string]map[string]bool{}}, makeDir(dir, 0o755)
}

func (w *workDirs) of(a model.Assignment) string {
	return filepath.Join(w.dir, a.Waveform, a.Component)
}

// enter counts an instance among the users of its directory, and returns that.
func (w *workDirs) enter(a model.Assignment) string {
	dir := w.of(a)
	if w.users[dir] == nil {
		w.users[dir] = map[string]bool{}
	}
	w.users[dir][a.ID] = true
	return dir
}

// change runs work on an instance's directory, which it makes if need be.
func (w *workDirs) change(a model.Assignment, work func(*os.Root) error) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	dir := w.of(a)
	if err := errors.Join(makeDir(filepath.Dir(dir), 0o755), os.MkdirAll(dir, 0o750)); err != nil {
		return err
	}
	root, err := w.open(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	if err := root.Chown(".", w.account.UID, w.account.GID); err != nil {
		return err
	}
	return work(root)
}

// open follows a link in place of a working directory only if no component can have put it there.
// One that runs as the agent's user could otherwise have its files placed in another waveform's.
func (w *workDirs) open(dir string) (*os.Root, error) {
	if !w.account.IsAgent() {
		return os.OpenRoot(dir)
	}
	parent, err := os.OpenRoot(filepath.Dir(dir))
	if err != nil {
		return nil, err
	}
	defer parent.Close()
	return parent.OpenRoot(filepath.Base(dir))
}

// install makes the files of an instance appear, in place of any shipped before. With shared, another
// instance still runs there, and keeps the files that only it has.
func (w *workDirs) install(a model.Assignment, files []bundle.File, shared bool) (string, error) {
	return w.of(a), w.change(a, func(root *os.Root) error {
		w.enter(a)
		if !shared {
			if _, err := w.unlink(root, "", nil); err != nil {
				return err
			}
		}
		return w.link(root, a.Bundle, files)
	})
}

// usersOf returns the IDs of the instances that use the directory of a.
func (w *workDirs) usersOf(a model.Assignment) []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Collect(maps.Keys(w.users[w.of(a)]))
}

// takeBack leaves just the files of an instance in a directory that it has shared. As the instance
// may be running, the links that are right already are not touched.
func (w *workDirs) takeBack(a model.Assignment, files []bundle.File) error {
	own := map[string]bool{}
	for _, f := range files {
		own[f.Name] = true
	}
	return w.change(a, func(root *os.Root) error {
		if users := w.users[w.of(a)]; len(users) != 1 || !users[a.ID] {
			return nil // It has ended meanwhile, or has a successor.
		}
		_, err := w.unlink(root, "", own)
		return errors.Join(err, w.link(root, a.Bundle, files))
	})
}

// restore puts back the links and folders that have been removed or replaced. Unlike install it
// looks only at the shipped names, however much the component has written beside them.
func (w *workDirs) restore(a model.Assignment, files []bundle.File) error {
	return w.change(a, func(root *os.Root) error { return w.link(root, a.Bundle, files) })
}

// link places files, whose names are in order, in a directory.
func (w *workDirs) link(root *os.Root, hash string, files []bundle.File) error {
	return w.linkFolder(root, "", filepath.Join(w.bundles, hash), files)
}

// linkFolder places the files whose names begin with the prefix of an open folder. Each folder
// is opened once, since a Root opens all the folders in a name at every call.
func (w *workDirs) linkFolder(folder *os.Root, prefix, bundleDir string, files []bundle.File) error {
	for len(files) > 0 {
		name, _, isFolder := strings.Cut(files[0].Name[len(prefix):], "/")
		if !isFolder {
			if err := w.placeLink(folder, prefix, name, bundleDir+"/"+files[0].Name); err != nil {
				return err
			}
			files = files[1:]
			continue
		}
		inner := prefix + name + "/"
		count := slices.IndexFunc(files, func(f bundle.File) bool { return !strings.HasPrefix(f.Name, inner) })
		if count < 0 {
			count = len(files)
		}
		sub, err := w.placeFolder(folder, prefix, name)
		if err != nil {
			return err
		}
		if err := errors.Join(w.linkFolder(sub, inner, bundleDir, files[:count]), sub.Close()); err != nil {
			return err
		}
		files = files[count:]
	}
	return nil
}

func (w *workDirs) placeFolder(folder *os.Root, prefix, name string) (*os.Root, error) {
	if existing, err := folder.Lstat(name); err != nil || !existing.IsDir() {
		if err := w.place(folder, prefix, name, func() error { return folder.Mkdir(name, 0o750) }); err != nil {
			return nil, err
		}
	}
	return folder.OpenRoot(name)
}

func (w *workDirs) placeLink(folder *os.Root, prefix, name, target string) error {
	if existing, _ := folder.Readlink(name); existing == target {
		return nil
	}
	return w.place(folder, prefix, name, func() error { return folder.Symlink(target, name) })
}

// place has create use a name, which it frees if need be, and gives the result to the components' user.
// The prefix leads from the working directory to the folder.
func (w *workDirs) place(folder *os.Root, prefix, name string, create func() error) error {
	err := create()
	if errors.Is(err, fs.ErrExist) {
		if w.isShipped(folder, prefix, name) {
			err = folder.Remove(name)
		} else {
			err = setAside(folder, name)
		}
		if err == nil {
			err = create()
		}
	}
	if err != nil {
		return err
	}
	return folder.Lchown(name, w.account.UID, w.account.GID)
}

// keepEdited saves what was written to a shipped file through its link, before the cache is
// repaired. A copy takes the place of the link, and is then set aside like any other file.
func (w *workDirs) keepEdited(a model.Assignment, name string) error {
	path := filepath.Join(w.bundles, a.Bundle, name)
	return w.change(a, func(root *os.Root) error {
		target, _ := root.Readlink(name)
		if info, _ := os.Lstat(path); target != path || info == nil || !info.Mode().IsRegular() {
			return nil
		}
		return w.place(root, "", name, func() error { return copyInto(root, name, path) })
	})
}

func copyInto(root *os.Root, name, source string) error {
	from, err := os.Open(source)
	if err != nil {
		return err
	}
	defer from.Close()
	to, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o750)
	if err != nil {
		return err
	}
	_, err = io.Copy(to, from)
	return errors.Join(err, to.Close())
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

// isShipped reports whether name is a link to the file of that name in some bundle.
func (w *workDirs) isShipped(folder *os.Root, prefix, name string) bool {
	target, _ := folder.Readlink(name)
	inCache, ok := strings.CutPrefix(target, w.bundles+"/")
	return ok && strings.HasSuffix(inCache, "/"+prefix+name)
}

// unlink removes the links to shipped files, except for the names in keep, and the folders that this leaves empty.
// It reports whether it removed anything from the folder itself.
func (w *workDirs) unlink(folder *os.Root, prefix string, keep map[string]bool) (removed bool, err error) {
	// A folder that the agent cannot read is the component's own.
	entries, _ := fs.ReadDir(folder.FS(), ".")
	for _, entry := range entries {
		name := entry.Name()
		switch {
		case entry.IsDir():
			sub, openErr := folder.OpenRoot(name)
			if openErr != nil {
				continue
			}
			held, subErr := w.unlink(sub, prefix+name+"/", keep)
			err = errors.Join(err, subErr, sub.Close())
			// Only an empty folder can be removed.
			removed = held && folder.Remove(name) == nil || removed
		case entry.Type()&fs.ModeSymlink != 0 && !keep[prefix+name] && w.isShipped(folder, prefix, name):
			removed, err = true, errors.Join(err, folder.Remove(name))
		}
	}
	return removed, err
}

// leave tidies up after the last user of a directory, and returns its path if
// the component wrote something there.
func (w *workDirs) leave(a model.Assignment) (kept string, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	dir := w.enter(a)
	delete(w.users[dir], a.ID)
	if len(w.users[dir]) > 0 {
		return "", nil
	}
	delete(w.users, dir)
	root, err := w.open(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	if err != nil {
		return dir, err
	}
	defer root.Close()
	if _, err := w.unlink(root, "", nil); err != nil || syscall.Rmdir(dir) != nil {
		return dir, err
	}
	_ = syscall.Rmdir(filepath.Dir(dir)) // fails while other components have theirs
	return "", nil
}
