package filestore

import (
	"fmt"
	"io"
	"os"
	"time"

	"golang.org/x/sync/singleflight"

	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/bundle"
)

// Backing keeps files where they outlive this machine. For a file that it lacks,
// its errors are fs.ErrNotExist.
type Backing interface {
	PutFile(hash string, size int64, content io.Reader) error
	OpenFile(hash string) (io.Reader, error)
	FileSize(hash string) (int64, error)
	FileHashes() ([]string, error)
	// TouchFiles counts as a use of those of the files that it has.
	TouchFiles(hashes []string) error
	PruneFiles(keep map[string]bool, before time.Time) error
	// CheckRoom and PutFile refuse what does not fit with api.CodeTooLarge.
	CheckRoom(size int64) error
	Storage() (api.Storage, error)
	// Compact makes the space of pruned files usable again.
	Compact() error
}

// OpenBacked returns a store that has exactly the files of backing, and caches them in dir.
func OpenBacked(dir string, backing Backing) (Store, error) {
	s, err := Open(dir)
	s.backing, s.fetching = backing, &singleflight.Group{}
	return s, err
}

// Fetch returns the path of a file once it is in the folder, or an error that is
// fs.ErrNotExist if the store lacks it.
func (s Store) Fetch(hash string) (string, error) {
	size, err := s.Size(hash)
	if err != nil || s.backing == nil {
		return s.Path(hash), err
	}
	// After a change of leader many nodes may ask for the same file.
	_, err, _ = s.fetching.Do(hash, func() (any, error) {
		if s.cached(hash, size) {
			return nil, nil
		}
		content, err := s.backing.OpenFile(hash)
		if err == nil {
			err = s.putInFolder(hash, content)
		}
		return nil, err
	})
	if err != nil {
		return "", fmt.Errorf("cannot fetch file %.12s: %w", hash, err)
	}
	return s.Path(hash), nil
}

func (s Store) cached(hash string, size int64) bool {
	info, err := os.Stat(s.Path(hash))
	return err == nil && info.Size() == size
}

func (s Store) upload(hash string) error {
	f, err := os.Open(s.Path(hash))
	if err != nil {
		return err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return err
	}
	return s.backing.PutFile(hash, info.Size(), f)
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
