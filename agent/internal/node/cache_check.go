package node

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"terraform-provider-rh/agent/internal/filestore"
	"terraform-provider-rh/internal/bundle"
)

const (
	// clockTick is longer than the steps of the clock that the kernel stamps files with.
	clockTick = 20 * time.Millisecond
	// tickBytes take about that long to hash.
	tickBytes = 16 << 20
)

// cacheChecker finds and repairs changes to the cache. A component that is not isolated, and runs
// as root or as the agent's user, can write to a shipped file through the link in its working directory.
type cacheChecker struct {
	cache *cache
	// repairs counts those that have ended, well or not.
	repairs atomic.Int64

	mu      sync.Mutex
	bundles map[string]*checkedBundle
}

// checkedBundle is what has been learnt of one bundle's folder since the agent started.
type checkedBundle struct {
	hash, dir string

	mu sync.Mutex
	// manifest is nil until the first check.
	manifest *bundle.Manifest
	// hashes spare a launch the reading of files that have not changed.
	hashes map[fileVersion]string
}

// fileVersion changes with every write to a file. Unlike the time of modification, that of
// the last change cannot be set back.
type fileVersion struct {
	inode   uint64
	size    int64
	changed syscall.Timespec
}

// check makes sure that a bundle in the cache is as it was uploaded, and returns its files. It
// needs the domain only if something is amiss. Before it replaces a file whose content was
// changed, it calls rescue with that file's name in the bundle.
func (c *cacheChecker) check(ctx context.Context, hash string, rescue func(name string) error) ([]bundle.File, error) {
	if hash == "" {
		return nil, nil
	}
	b := c.bundle(hash)
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.manifest == nil {
		manifest, err := c.manifestOf(ctx, b)
		if err != nil {
			return nil, err
		}
		b.manifest = &manifest
	}
	var damaged []bundle.File
	for _, f := range b.manifest.Files {
		if b.hashOf(b.dir+"/"+f.Name) != f.Hash {
			damaged = append(damaged, f)
		}
	}
	if len(damaged) == 0 {
		return b.manifest.Files, nil
	}
	return b.manifest.Files, c.repair(ctx, b, damaged, rescue)
}

// bundle returns what is known of one, and forgets those that have been pruned.
func (c *cacheChecker) bundle(hash string) *checkedBundle {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.bundles[hash] == nil {
		maps.DeleteFunc(c.bundles, func(other string, _ *checkedBundle) bool { return !c.cache.has(other) })
		c.bundles[hash] = &checkedBundle{hash: hash, dir: filepath.Join(c.cache.bundles, hash), hashes: map[fileVersion]string{}}
	}
	return c.bundles[hash]
}

// manifestOf asks the domain only if the folder is not whole. A bundle is named by the hash
// of its manifest, so a list of the folder that has this hash is the manifest.
func (c *cacheChecker) manifestOf(ctx context.Context, b *checkedBundle) (bundle.Manifest, error) {
	if fetched := c.cache.fetchedManifest(b.hash); fetched != nil {
		return *fetched, nil
	}
	var found bundle.Manifest
	err := fs.WalkDir(os.DirFS(b.dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		info, err := entry.Info()
		if err == nil && wasShipped(info) {
			found.Files = append(found.Files, bundle.File{Name: name, Hash: b.hashOf(filepath.Join(b.dir, name)), Size: info.Size()})
		}
		return err
	})
	slices.SortFunc(found.Files, func(a, b bundle.File) int { return strings.Compare(a.Name, b.Name) })
	if err == nil && found.Hash() == b.hash {
		return found, nil
	}
	return c.cache.manifest(ctx, b.hash)
}

// wasShipped tells a bundle's own files, which are hard links, from those that have been added
// to its folder, as Python adds __pycache__.
func wasShipped(info fs.FileInfo) bool {
	return info.Mode().IsRegular() && info.Sys().(*syscall.Stat_t).Nlink > 1
}

// hashOf returns the SHA-256 of a file, or "" unless it is a readable file with the shipped mode.
func (b *checkedBundle) hashOf(path string) string {
	info, err := os.Lstat(path)
	if err != nil || !info.Mode().IsRegular() {
		return ""
	}
	if info.Mode() != filestore.Mode && os.Chmod(path, filestore.Mode) != nil {
		return ""
	}
	stat := info.Sys().(*syscall.Stat_t)
	version := fileVersion{stat.Ino, stat.Size, stat.Ctim}
	if hash, known := b.hashes[version]; known {
		return hash
	}
	// A second write within the same tick would leave the version as it is.
	settled := time.Since(time.Unix(stat.Ctim.Unix())).Abs() > clockTick
	if !settled && stat.Size > tickBytes {
		time.Sleep(clockTick) // That is quicker than reading the file again at the next check.
		settled = time.Since(time.Unix(stat.Ctim.Unix())) > clockTick
	}
	f, err := bundle.Open(path)
	if err != nil {
		return ""
	}
	defer f.Close()
	hash, _, err := bundle.CopyAndHash(io.Discard, f)
	if err != nil {
		return ""
	}
	if settled {
		b.hashes[version] = hash
	}
	return hash
}

// repair replaces only the damaged files, as other components may be running from the folder.
func (c *cacheChecker) repair(ctx context.Context, b *checkedBundle, damaged []bundle.File, rescue func(name string) error) error {
	select {
	case c.cache.fetchLock <- struct{}{}:
		defer func() { <-c.cache.fetchLock }()
	case <-ctx.Done():
		return ctx.Err()
	}
	defer c.repairs.Add(1)
	c.cache.beginFetch(*b.manifest)
	defer c.cache.endFetch(nil)
	for _, f := range damaged {
		// A write to the bundle's file has changed this one too, as they are hard links.
		if stored := c.cache.files.Path(f.Hash); b.hashOf(stored) != f.Hash {
			if err := os.RemoveAll(stored); err != nil {
				return err
			}
		}
	}
	if err := c.cache.files.Put(c.cache.download(ctx, b.hash, c.cache.files.Missing(*b.manifest))); err != nil {
		return err
	}
	clear(b.hashes)
	for _, f := range damaged {
		if err := rescue(f.Name); err != nil {
			return err
		}
		path := filepath.Join(b.dir, f.Name)
		if err := errors.Join(os.RemoveAll(path), makeDir(filepath.Dir(path), 0o755), c.cache.files.Link(f.Hash, path)); err != nil {
			return err
		}
	}
	return nil
}
