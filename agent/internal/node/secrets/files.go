package secrets

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"syscall"

	"terraform-provider-rh/agent/internal/model"
)

// Secret files are not encrypted, so they lie in memory and not in the data directory.
// The path of one is ROOT/NODE/INSTANCE/VARIABLE.

// FilesRoot returns the folder that all agents of this user have in common.
func FilesRoot() string {
	if os.Geteuid() == 0 {
		return "/run/rh-secrets"
	}
	return fmt.Sprintf("/dev/shm/rh-secrets-%d", os.Geteuid())
}

// MakeFilesRoot refuses a folder that another user has made, as anybody can in /dev/shm.
func MakeFilesRoot() error {
	err := makePassage(FilesRoot())
	if err != nil {
		return err
	}
	info, err := os.Lstat(FilesRoot())
	if err == nil && (!info.IsDir() || int(info.Sys().(*syscall.Stat_t).Uid) != os.Geteuid()) {
		err = fmt.Errorf("%s is not a folder of the agent's user", FilesRoot())
	}
	return err
}

// makePassage makes a folder that others can pass through but not list, whatever the umask.
func makePassage(dir string) error {
	err := os.Mkdir(dir, 0o700)
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return os.Chmod(dir, 0o711)
}

func filesOfNode(dataDir string) string {
	sum := sha256.Sum256([]byte(dataDir))
	return filepath.Join(FilesRoot(), fmt.Sprintf("%x", sum[:8]))
}

// FilesOf returns the folder of an instance's secret files.
func FilesOf(dataDir string, a model.Assignment) string {
	return filepath.Join(filesOfNode(dataDir), a.ID)
}

// changingFiles keeps an empty folder from being removed just as it is about to be used.
var changingFiles sync.Mutex

// Variables returns those that an instance gets for its secrets and secret files.
func (s *Store) Variables(a model.Assignment) map[string]string {
	variables := map[string]string{}
	for _, use := range a.SecretUses() {
		variables[use.Variable] = s.Of(a.Waveform)[use.Ref]
		if use.InFile {
			variables[use.Variable] = filepath.Join(FilesOf(s.dataDir, a), use.Variable)
		}
	}
	return variables
}

// WriteFiles makes an instance's secret files afresh, for one user alone to read.
func (s *Store) WriteFiles(a model.Assignment, uid int) error {
	if len(a.SecretFiles) == 0 {
		return nil
	}
	changingFiles.Lock()
	defer changingFiles.Unlock()
	err := MakeFilesRoot()
	if err != nil {
		return err
	}
	dir := FilesOf(s.dataDir, a)
	err = errors.Join(os.RemoveAll(dir), makePassage(filesOfNode(s.dataDir)), makePassage(dir))
	for variable, ref := range a.SecretFiles {
		path := filepath.Join(dir, variable)
		if err == nil {
			err = os.WriteFile(path, []byte(s.Of(a.Waveform)[ref]), 0o400)
		}
		if err == nil {
			err = os.Chown(path, uid, -1)
		}
	}
	return err
}

// RemoveFiles removes an instance's secret files, and the node's folder if that is then empty.
func (s *Store) RemoveFiles(a model.Assignment) error {
	if len(a.SecretFiles) == 0 {
		return nil
	}
	changingFiles.Lock()
	defer changingFiles.Unlock()
	err := os.RemoveAll(FilesOf(s.dataDir, a))
	_ = os.Remove(filesOfNode(s.dataDir))
	return err
}
