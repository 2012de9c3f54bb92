package node

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"sync"

	"terraform-provider-rh/agent/internal/filestore"
	"terraform-provider-rh/agent/internal/process"
	"terraform-provider-rh/internal/bundle"
	"terraform-provider-rh/internal/client"
)

// The names of a bundle while it is being built, and while it is being removed.
const (
	building = "partial"
	removing = "removed"
)

// cache holds each file once, and each bundle as a folder of hard links to them.
type cache struct {
	files   filestore.Store
	bundles string
	domain  *client.Client
	// fetchLock lets one fetch run at a time, so that what bundles share comes once.
	fetchLock chan struct{}

	// mu keeps a bundle from being pruned between being found and being used.
	mu sync.Mutex
	// unusedBefore holds the bundles that the last pruning found unused.
	unusedBefore map[string]bool
	// arriving holds the files of the bundle that is being fetched.
	arriving map[string]bool
	// fetched has the manifests that were fetched since the last pruning, which the first checks of those bundles need.
	fetched map[string]*bundle.Manifest
	// mayHaveOrphans is set if there may be files of no bundle.
	mayHaveOrphans bool
}

func openCache(dir string, account process.Account, domain *client.Client) (*cache, error) {
	c := &cache{bundles: filepath.Join(dir, "bundles"), domain: domain, fetchLock: make(chan struct{}, 1), fetched: map[string]*bundle.Manifest{}}
	// Of the machine's users, only the components' may read what was shipped.
	if err := errors.Join(makeDir(dir, 0o710), os.Chown(dir, -1, account.GID), makeDir(c.bundles, 0o755), os.RemoveAll(filepath.Join(c.bundles, building))); err != nil {
		return nil, err
	}
	var err error
	c.files, err = filestore.OpenLinkable(filepath.Join(dir, "files"))
	return c, err
}

// makeDir gives a folder that mode, whatever the umask.
func makeDir(dir string, mode os.FileMode) error {
	if err := os.MkdirAll(dir, mode); err != nil {
		return err
	}
	return os.Chmod(dir, mode)
}

// fetch makes sure that the bundle with that hash, if any, is there.
func (c *cache) fetch(ctx context.Context, hash string) error {
	if hash == "" || c.has(hash) {
		return nil
	}
	select {
	case c.fetchLock <- struct{}{}:
		defer func() { <-c.fetchLock }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if c.has(hash) {
		return nil
	}
	manifest, err := c.manifest(ctx, hash)
	if err != nil {
		return err
	}
	c.beginFetch(manifest)
	missing := c.files.Missing(manifest)
	// Each file also takes a link in the component's working directory.
	err = c.files.MakeRoom(missing, int64(len(manifest.Files))*filestore.BlockBytes)
	if err == nil {
		err = c.assemble(hash, manifest, c.download(ctx, hash, missing))
	}
	c.endFetch(err)
	return err
}

// folder is fetch for a caller that reads the bundle where it is.
func (c *cache) folder(ctx context.Context, hash string) (string, error) {
	return filepath.Join(c.bundles, hash), c.fetch(ctx, hash)
}

// beginFetch keeps a bundle's files from being pruned before they are linked. The caller holds fetchLock.
func (c *cache) beginFetch(manifest bundle.Manifest) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.arriving = map[string]bool{}
	for _, f := range manifest.Files {
		c.arriving[f.Hash] = true
	}
}

func (c *cache) endFetch(outcome error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.arriving = nil
	// The files of a broken transfer stay, because it is taken up again.
	c.mayHaveOrphans = c.mayHaveOrphans || outcome != nil && !errors.Is(outcome, client.ErrUnreachable)
}

// manifest asks the domain for a bundle's list of files.
func (c *cache) manifest(ctx context.Context, hash string) (bundle.Manifest, error) {
	manifest, err := c.domain.Manifest(ctx, hash)
	if err != nil {
		return manifest, err
	}
	if manifest.Hash() != hash {
		return manifest, fmt.Errorf("the domain sent another bundle than %.12s", hash)
	}
	return manifest, manifest.Validate()
}

func (c *cache) has(hash string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	_, err := os.Stat(filepath.Join(c.bundles, hash))
	return err == nil
}

// download is the source of some files of a bundle.
func (c *cache) download(ctx context.Context, hash string, files []bundle.File) filestore.Source {
	return func(put filestore.Sink) error {
		if len(files) == 0 {
			return nil
		}
		stream, err := c.domain.Download(ctx, hash, bundle.Hashes(files))
		if err != nil {
			return err
		}
		defer stream.Close()
		buffered := bufio.NewReaderSize(stream, 256<<10)
		for _, f := range files {
			if err := put(f.Hash, io.LimitReader(buffered, f.Size)); err != nil {
				return err
			}
		}
		return nil
	}
}

// assemble builds the folder aside, so that one under its final name is whole, even after a power cut.
func (c *cache) assemble(hash string, manifest bundle.Manifest, missing filestore.Source) error {
	partial := filepath.Join(c.bundles, building)
	defer os.RemoveAll(partial)
	if err := makeDir(partial, 0o755); err != nil {
		return err
	}
	made, folders := map[string]bool{".": true}, []string{partial}
	names := map[string]string{}
	for _, f := range manifest.Files {
		for dir := path.Dir(f.Name); !made[dir]; dir = path.Dir(dir) {
			made[dir], folders = true, append(folders, filepath.Join(partial, dir))
			if err := makeDir(filepath.Join(partial, dir), 0o755); err != nil {
				return err
			}
		}
		names[f.Hash] = f.Name
	}
	// A missing file is written under one of its names. All other names are links to what the cache then has.
	written := map[string]bool{}
	err := c.files.PutAt(missing, func(hash string) string {
		written[names[hash]] = true
		return partial + "/" + names[hash]
	})
	if err != nil {
		return err
	}
	for _, f := range manifest.Files {
		if written[f.Name] {
			continue
		}
		if err := c.files.Link(f.Hash, partial+"/"+f.Name); err != nil {
			return err
		}
	}
	if err := c.files.Sync(folders); err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.fetched[hash] = &manifest
	return os.Rename(partial, filepath.Join(c.bundles, hash))
}

// fetchedManifest returns nil unless the bundle has only just been fetched.
func (c *cache) fetchedManifest(hash string) *bundle.Manifest {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.fetched[hash]
}

// prune removes the bundles that were unused the last time too, and the files that
// only they had. If room is short, it removes all that is unused now.
func (c *cache) prune(inUse func() map[string]bool, short bool) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	clear(c.fetched)
	aside := filepath.Join(c.bundles, removing)
	err := os.RemoveAll(aside)
	entries, listErr := os.ReadDir(c.bundles)
	used, unused, first := inUse(), map[string]bool{}, c.unusedBefore == nil
	for _, entry := range entries {
		switch hash := entry.Name(); {
		case used[hash] || hash == building:
		case !c.unusedBefore[hash] && !short:
			unused[hash] = true
		default:
			err = errors.Join(err, os.Rename(filepath.Join(c.bundles, hash), aside), os.RemoveAll(aside))
			c.mayHaveOrphans = true
		}
	}
	c.unusedBefore = unused
	if first || short || c.mayHaveOrphans {
		c.mayHaveOrphans, err = false, errors.Join(err, c.files.PruneUnlinked(c.arriving))
	}
	return errors.Join(err, listErr)
}
