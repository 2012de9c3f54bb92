package node

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// dataDirs is a folder in which the agents of one user leave links to their data directories,
// so that each can hide those of the others from its components.
type dataDirs struct{ folder, own string }

// joinDataDirs adds an agent's data directory to the folder.
func joinDataDirs(own string) (dataDirs, error) {
	d := dataDirs{folder: fmt.Sprint("/tmp/rh-agents-", os.Geteuid()), own: own}
	if os.Geteuid() == 0 {
		d.folder = "/run/rh-agents"
	}
	return d, d.join()
}

func (d dataDirs) join() error {
	_ = os.Mkdir(d.folder, 0o700)
	var info syscall.Stat_t
	err := syscall.Lstat(d.folder, &info)
	if err != nil || int(info.Uid) != os.Geteuid() || info.Mode != syscall.S_IFDIR|0o700 {
		return fmt.Errorf("%s is not a folder that this user alone can write to", d.folder)
	}
	err = os.Symlink(d.own, filepath.Join(d.folder, fmt.Sprintf("%x", sha256.Sum256([]byte(d.own)))))
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	return err
}

// list returns the folder and the data directories, and forgets those that are gone.
// A stopped agent's stays on the list, as its keys are still good.
func (d dataDirs) list() []string {
	if d.join() != nil { // The folder may have been cleared out with the rest of /tmp.
		return nil
	}
	dirs := []string{d.folder}
	links, _ := os.ReadDir(d.folder)
	for _, link := range links {
		path := filepath.Join(d.folder, link.Name())
		dir, _ := os.Readlink(path)
		_, err := os.Lstat(filepath.Join(dir, recordsFile))
		if errors.Is(err, fs.ErrNotExist) {
			_ = os.Remove(path)
		} else {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}
