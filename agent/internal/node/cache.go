package node

import (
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

// scratch is the name of a bundle that is being built or taken apart.
const scratch = "partial"

// cache holds each file once, and each bundle as a folder of hard links to them.
type cache struct {
	files   filestore.Store
	bundles string
	domain  *client.Client
	// turn lets one fetch run at a time, so that what bundles share comes once.
	turn chan struct{}

	// mu keeps a bundle from being pruned between being found and being used.
	mu sync.Mutex
	// spare holds the bundles that the last pruning found unused.
	spare map[string]bool
	// loose is set, by the holder of turn, if there may be files of no bundle.
	loose bool
}

func openCache(dir string, account process.Account, domain *client.Client) (*cache, error) {
	c := &cache{bundles: filepath.Join(dir, "bundles"), domain: domain, turn: make(chan struct{}, 1)}
	// Of the machine's users, only the components' may read what was shipped.
	if err := errors.Join(makeDir(dir, 0o710), os.Chown(dir, -1, account.GID), makeDir(c.bundles, 0o755)); err != nil {
		return nil, err
	}
	var err error
	c.files, err = filestore.Open(filepath.Join(dir, "files"))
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
	case c.turn <- struct{}{}:
		defer func() { <-c.turn }()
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
	if err := c.download(ctx, manifest); err != nil {
		c.loose = !errors.Is(err, client.ErrUnreachable) // a broken transfer is taken up again
		return err
	}
	return c.assemble(manifest)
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

func (c *cache) download(ctx context.Context, manifest bundle.Manifest) error {
	missing := c.files.Missing(manifest)
	if len(missing) == 0 {
		return nil
	}
	stream, err := c.domain.Download(ctx, manifest.Hash(), bundle.Hashes(missing))
	if err != nil {
		return err
	}
	defer stream.Close()
	for _, f := range missing {
		if err := c.files.Put(f.Hash, io.LimitReader(stream, f.Size)); err != nil {
			return err
		}
	}
	return nil
}

// assemble builds the folder aside, so that one under its final name is whole.
func (c *cache) assemble(manifest bundle.Manifest) error {
	partial := filepath.Join(c.bundles, scratch)
	if err := errors.Join(os.RemoveAll(partial), makeDir(partial, 0o755)); err != nil {
		return err
	}
	for _, f := range manifest.Files {
		for dir := path.Dir(f.Name); dir != "."; dir = path.Dir(dir) {
			if err := makeDir(filepath.Join(partial, dir), 0o755); err != nil {
				return err
			}
		}
		if err := os.Link(c.files.Path(f.Hash), filepath.Join(partial, f.Name)); err != nil {
			return err
		}
	}
	return os.Rename(partial, filepath.Join(c.bundles, manifest.Hash()))
}

// prune removes the bundles that were unused the last time too, and the files
// that only they had. It yields to a fetch.
func (c *cache) prune(inUse func() map[string]bool) error {
	select {
	case c.turn <- struct{}{}:
		defer func() { <-c.turn }()
	default:
		return nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	aside := filepath.Join(c.bundles, scratch)
	err := os.RemoveAll(aside)
	entries, listErr := os.ReadDir(c.bundles)
	used, spare, first := inUse(), map[string]bool{}, c.spare == nil
	for _, entry := range entries {
		switch hash := entry.Name(); {
		case used[hash]:
		case !c.spare[hash]:
			spare[hash] = true
		default:
			err = errors.Join(err, os.Rename(filepath.Join(c.bundles, hash), aside), os.RemoveAll(aside))
			c.loose = true
		}
	}
	if c.spare = spare; first || c.loose {
		c.loose, err = false, errors.Join(err, c.files.PruneUnlinked())
	}
	return errors.Join(err, listErr)
}
