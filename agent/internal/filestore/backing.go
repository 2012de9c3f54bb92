package filestore

import (
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/bundle"
)

// Backing keeps files where they outlive this machine. For a file that it lacks,
// its errors are fs.ErrNotExist.
type Backing interface {
	PutFiles(files []bundle.File, open func(hash string) (io.ReadCloser, error)) error
	OpenFile(hash string) (io.Reader, error)
	FileSize(hash string) (int64, error)
	FileHashes() ([]string, error)
	// TouchFiles counts as a use of those of the files that it has.
	TouchFiles(hashes []string) error
	PruneFiles(keep map[string]bool, before time.Time) error
	// CheckRoom and PutFiles refuse what does not fit with api.CodeTooLarge.
	CheckRoom(size int64) error
	Storage() (api.Storage, error)
	// Compact makes the space of pruned files usable again.
	Compact() error
}

// OpenBacked returns a store that has exactly the files of backing, and caches them in dir.
func OpenBacked(dir string, backing Backing) (Store, error) {
	s, err := Open(dir)
	s.backing, s.fetching = backing, &sync.Mutex{}
	return s, err
}

// Fetch returns once the files are in the folder, or an error that is fs.ErrNotExist if the store lacks one.
func (s Store) Fetch(hashes []string) error {
	var absent []bundle.File
	for _, hash := range hashes {
		size, err := s.Size(hash)
		if err != nil {
			return err
		}
		if s.backing != nil && !s.cached(hash, size) {
			absent = append(absent, bundle.File{Hash: hash, Size: size})
		}
	}
	if len(absent) == 0 {
		return nil
	}
	// After a change of leader many nodes may ask for the same files, which are fetched for the first of them.
	s.fetching.Lock()
	defer s.fetching.Unlock()
	absent = slices.DeleteFunc(absent, func(f bundle.File) bool { return s.cached(f.Hash, f.Size) })
	_, err := s.putInFolder(func(put Sink) error {
		for _, f := range absent {
			content, err := s.backing.OpenFile(f.Hash)
			if err == nil {
				err = put(f.Hash, content)
			}
			if err != nil {
				return fmt.Errorf("cannot fetch file %.12s: %w", f.Hash, err)
			}
		}
		return nil
	})
	return err
}

func (s Store) cached(hash string, size int64) bool {
	at, err := s.find(hash)
	return err == nil && at.size == size
}

// useBacked records the use of a bundle's files, and returns a test for having
// one. If the backing fails all count as missing, so that Put reports why.
func (s Store) useBacked(manifest bundle.Manifest) func(hash string) bool {
	touched := s.backing.TouchFiles(bundle.Hashes(manifest.Files)) == nil
	return func(hash string) bool {
		_, err := s.backing.FileSize(hash)
		return touched && err == nil
	}
}
