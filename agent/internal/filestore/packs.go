package filestore

import (
	"bufio"
	"bytes"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/google/renameio/v2"

	"terraform-provider-rh/internal/bundle"
)

// Making a file costs far more than writing a few kilobytes, so small files that come in numbers share one: a pack.
// It begins with a line of JSON that lists them, and has their contents after that. It is never changed, only replaced.
const (
	packPrefix = "pack-"
	// maxPackedBytes is the size from which a file is stored by itself.
	maxPackedBytes = 64 << 10
	// fullPackBytes keeps a pack cheap to hold in memory, and to write again without the files that are pruned.
	fullPackBytes = 4 << 20
)

// pack is one that is being filled.
type pack struct {
	files   []bundle.File
	content bytes.Buffer
}

// place is where the content of a file is.
type place struct {
	path         string
	offset, size int64
}

// packIndex knows the packs of a folder. It is safe for concurrent use.
type packIndex struct {
	dir string

	// mu is held for writing while a pack is made or removed.
	mu     sync.RWMutex
	places map[string]place
	// lists has the files of each pack, by its path.
	lists map[string][]bundle.File
}

func (x *packIndex) load(f *os.File) error {
	list, err := bufio.NewReader(f).ReadBytes('\n')
	if err != nil {
		return err
	}
	var files []bundle.File
	err = json.Unmarshal(list, &files)
	if err == nil {
		x.enter(f.Name(), files, len(list))
	}
	return err
}

func (x *packIndex) enter(path string, files []bundle.File, listBytes int) {
	x.lists[path] = files
	offset := int64(listBytes)
	for _, f := range files {
		x.places[f.Hash] = place{path, offset, f.Size}
		offset += f.Size
	}
}

// write returns once the pack would survive a power cut. The caller holds mu.
func (x *packIndex) write(p *pack) error {
	list, _ := json.Marshal(p.files) // Strings and numbers always encode.
	list = append(list, '\n')
	path := filepath.Join(x.dir, packPrefix+rand.Text())
	pending, err := renameio.NewPendingFile(path, renameio.WithTempDir(x.dir), renameio.WithStaticPermissions(0o400))
	if err != nil {
		return err
	}
	defer func() { _ = pending.Cleanup() }()
	_, err = io.Copy(pending, io.MultiReader(bytes.NewReader(list), &p.content))
	if err == nil {
		err = pending.CloseAtomicallyReplace()
	}
	if err != nil {
		return err
	}
	x.enter(path, p.files, len(list))
	return withFile(x.dir, (*os.File).Sync)
}

// prune writes again each pack that has doomed files, without them. The use of one file counts for its whole pack.
func (x *packIndex) prune(doomed func(hash string, used time.Time) bool) (err error) {
	x.mu.Lock()
	defer x.mu.Unlock()
	for path, files := range x.lists {
		info, statErr := os.Stat(path)
		if errors.Is(statErr, os.ErrNotExist) {
			x.forget(path)
		}
		if statErr != nil {
			continue
		}
		// A file that two uploads have brought at once counts in only one of their packs.
		kept := slices.DeleteFunc(slices.Clone(files), func(f bundle.File) bool {
			return x.places[f.Hash].path != path || doomed(f.Hash, info.ModTime())
		})
		if len(kept) < len(files) {
			err = errors.Join(err, x.replace(path, kept))
		}
	}
	return err
}

func (x *packIndex) replace(path string, kept []bundle.File) error {
	if len(kept) > 0 {
		content, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		rest := &pack{files: kept}
		for _, f := range kept {
			at := x.places[f.Hash]
			if at.offset+at.size > int64(len(content)) {
				return &os.PathError{Op: "read", Path: path, Err: io.ErrUnexpectedEOF}
			}
			rest.content.Write(content[at.offset:][:at.size])
		}
		err = x.write(rest)
		if err != nil {
			return err
		}
	}
	x.forget(path)
	return os.RemoveAll(path)
}

func (x *packIndex) forget(path string) {
	for _, f := range x.lists[path] {
		if x.places[f.Hash].path == path {
			delete(x.places, f.Hash)
		}
	}
	delete(x.lists, path)
}

// touch counts as a use of the packs that hold any of the files, and returns the hashes of those files.
func (x *packIndex) touch(files []bundle.File) map[string]bool {
	x.mu.RLock()
	defer x.mu.RUnlock()
	held, touched := map[string]bool{}, map[string]bool{}
	for _, f := range files {
		at, packed := x.places[f.Hash]
		if packed && !touched[at.path] {
			touched[at.path] = touchFile(at.path) == nil
		}
		held[f.Hash] = touched[at.path]
	}
	return held
}

// hashesIn lists the files that count in a pack. The caller holds mu.
func (x *packIndex) hashesIn(path string) (hashes []string, err error) {
	files, loaded := x.lists[path]
	if !loaded {
		return nil, fmt.Errorf("%s could not be read when the agent started; remove it, and the next change that needs its files sends them again", path)
	}
	for _, f := range files {
		if x.places[f.Hash].path == path {
			hashes = append(hashes, f.Hash)
		}
	}
	return hashes, nil
}

func touchFile(path string) error { return os.Chtimes(path, time.Time{}, time.Now()) }

// locate finds a file in the folder, or returns an error that is fs.ErrNotExist. The caller holds s.packs.mu.
func (s Store) locate(hash string) (place, error) {
	if at, packed := s.packs.places[hash]; packed {
		// A damaged pack is mended by removing it, and its files may then arrive by themselves.
		_, err := os.Stat(at.path)
		if !errors.Is(err, os.ErrNotExist) {
			return at, err
		}
	}
	info, err := os.Stat(s.Path(hash))
	if err != nil {
		return place{}, err
	}
	return place{path: s.Path(hash), size: info.Size()}, nil
}

func (s Store) find(hash string) (place, error) {
	s.packs.mu.RLock()
	defer s.packs.mu.RUnlock()
	return s.locate(hash)
}

// Content is an open file of a store.
type Content struct {
	io.Reader
	io.Closer
	Size int64
	// Path is that of the file or its pack, for messages.
	Path string
}

func (s Store) openInFolder(hash string) (Content, error) {
	s.packs.mu.RLock()
	defer s.packs.mu.RUnlock()
	at, err := s.locate(hash)
	if err != nil {
		return Content{}, err
	}
	f, err := bundle.Open(at.path)
	return Content{io.NewSectionReader(f, at.offset, at.size), f, at.size, at.path}, err
}
