// Package filestore keeps read-only files under the SHA-256 of their content.
// The domain holds what was uploaded in one, and each node its cache. With a
// Backing the files live there, and the folder is only a cache of them.
package filestore

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/bundle"
)

// Store is a folder of files. Its methods take only valid hashes.
type Store struct {
	dir   string
	packs *packIndex
	// packsSmallFiles is false in a store whose files can be linked to.
	packsSmallFiles bool
	// backing and fetching are nil in a store that is only a folder.
	backing  Backing
	fetching *sync.Mutex
	// freeSpace is nil in a store that keeps no reserve.
	freeSpace func()
}

// Open makes the folder if need be, and removes what a crash left half written.
// Only the agent can enter it.
func Open(dir string) (Store, error) {
	s := Store{dir: dir, packsSmallFiles: true}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return s, err
	}
	entries, err := os.ReadDir(dir)
	s.packs = &packIndex{dir: dir, places: map[string]place{}, lists: map[string][]bundle.File{}}
	for _, entry := range entries {
		switch path := filepath.Join(dir, entry.Name()); {
		case strings.HasPrefix(entry.Name(), partialPrefix):
			err = errors.Join(err, os.Remove(path))
		case strings.HasPrefix(entry.Name(), packPrefix):
			// The files of a pack that cannot be read count as missing, so the next apply sends them again.
			_ = withFile(path, s.packs.load)
		}
	}
	return s, err
}

// OpenLinkable is Open for a store that keeps every file by itself, as Path and Link need.
func OpenLinkable(dir string) (Store, error) {
	s, err := Open(dir)
	s.packsSmallFiles = false
	return s, err
}

// Path is where the file with that hash is, if it is stored by itself.
func (s Store) Path(hash string) string { return s.dir + "/" + hash }

// Size is the length of a file, or an error that is fs.ErrNotExist. It fetches nothing.
func (s Store) Size(hash string) (int64, error) {
	if s.backing != nil {
		return s.backing.FileSize(hash)
	}
	at, err := s.find(hash)
	return at.size, err
}

// Open reads a file, or returns an error that is fs.ErrNotExist. It writes nothing
// to the folder, so it works on a full disk.
func (s Store) Open(hash string) (Content, error) {
	if s.backing == nil {
		return s.openInFolder(hash)
	}
	size, err := s.backing.FileSize(hash)
	if err != nil {
		return Content{}, err
	}
	if s.cached(hash, size) {
		return s.openInFolder(hash)
	}
	content, err := s.backing.OpenFile(hash)
	return Content{content, io.NopCloser(content), size, s.Path(hash)}, err
}

// Hashes lists all files, in order. It fails if a pack is damaged, since a backup would lack those files unnoticed.
func (s Store) Hashes() ([]string, error) {
	if s.backing != nil {
		return s.backing.FileHashes()
	}
	s.packs.mu.RLock()
	defer s.packs.mu.RUnlock()
	entries, err := os.ReadDir(s.dir)
	var hashes []string
	for _, entry := range entries {
		switch name := entry.Name(); {
		case api.ValidHash(name):
			hashes = append(hashes, name)
		case strings.HasPrefix(name, packPrefix):
			packed, packErr := s.packs.hashesIn(filepath.Join(s.dir, name))
			hashes, err = append(hashes, packed...), errors.Join(err, packErr)
		}
	}
	slices.Sort(hashes)
	return slices.Compact(hashes), err
}

// Missing returns one file of the bundle for each content that the store lacks.
// For the others, asking counts as a use.
func (s Store) Missing(manifest bundle.Manifest) []bundle.File {
	packed := s.packs.touch(manifest.Files)
	use := func(hash string) bool { return packed[hash] || touchFile(s.Path(hash)) == nil }
	if s.backing != nil {
		use = s.useBacked(manifest)
	}
	var missing []bundle.File
	seen := map[string]bool{}
	for _, f := range manifest.Files {
		if !seen[f.Hash] && !use(f.Hash) {
			missing = append(missing, f)
		}
		seen[f.Hash] = true
	}
	return missing
}

// Prune removes the files that are not to be kept and were last used before a time.
func (s Store) Prune(keep map[string]bool, before time.Time) error {
	doomed := func(hash string, used time.Time) bool { return !keep[hash] && used.Before(before) }
	err := errors.Join(s.removeFunc(func(info fs.FileInfo) bool { return doomed(info.Name(), info.ModTime()) }), s.packs.prune(doomed))
	if s.backing != nil {
		err = errors.Join(err, s.backing.PruneFiles(keep, before))
	}
	return err
}

// PruneAllBut removes the files that are not to be kept, whatever a clock said at their last use.
func (s Store) PruneAllBut(keep map[string]bool) error {
	return s.Prune(keep, time.Now().AddDate(100, 0, 0))
}

// PruneUnlinked removes the files that are not to be kept and have no hard link elsewhere.
func (s Store) PruneUnlinked(keep map[string]bool) error {
	return s.removeFunc(func(info fs.FileInfo) bool { return !keep[info.Name()] && info.Sys().(*syscall.Stat_t).Nlink == 1 })
}

// removeFunc passes over the files that are still being written.
func (s Store) removeFunc(doomed func(fs.FileInfo) bool) error {
	entries, err := os.ReadDir(s.dir)
	for _, entry := range entries {
		if info, statErr := entry.Info(); statErr == nil && api.ValidHash(entry.Name()) && doomed(info) {
			err = errors.Join(err, os.Remove(s.Path(entry.Name())))
		}
	}
	return err
}

// Link gives a file in the folder another name.
func (s Store) Link(hash, name string) error {
	err := os.Link(s.Path(hash), name)
	if !errors.Is(err, syscall.EMLINK) {
		return err
	}
	// ext4 allows a file 65,000 names, which a few bundles of empty files use up.
	// Further names go to a fresh copy.
	content, err := os.Open(s.Path(hash))
	if err != nil {
		return err
	}
	defer content.Close()
	if _, err := s.putInFolder(One(hash, content)); err != nil {
		return err
	}
	return os.Link(s.Path(hash), name)
}
