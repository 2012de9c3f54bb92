package node

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"syscall"

	"terraform-provider-rh/agent/internal/model"
)

// visibleBundles keeps a folder for each waveform with hard links to its bundles' files. Its components
// see that folder in place of the cache's. Mounting single bundles would not do, since a running
// process must also see those that come later: a ComponentHost's next guest, or its own successor's.
type visibleBundles struct {
	dir, bundles string
	mu           sync.Mutex
}

func (v *visibleBundles) of(waveform string) string { return filepath.Join(v.dir, waveform) }

// add shows an instance's bundle, as it is now, to its waveform.
func (v *visibleBundles) add(a model.Assignment) error {
	v.mu.Lock()
	defer v.mu.Unlock()
	err := os.MkdirAll(v.of(a.Waveform), 0o755)
	if err != nil || a.Bundle == "" {
		return err
	}
	return fs.WalkDir(os.DirFS(v.bundles), a.Bundle, func(name string, entry fs.DirEntry, err error) error {
		visible := filepath.Join(v.of(a.Waveform), name)
		switch {
		case err != nil:
			return err
		case entry.IsDir():
			return os.MkdirAll(visible, 0o755)
		}
		return relink(filepath.Join(v.bundles, name), visible)
	})
}

// relink makes name a hard link to source, unless it is one already or source was not shipped.
func relink(source, name string) error {
	wanted, err := os.Lstat(source)
	if err != nil || !wasShipped(wanted) {
		return err
	}
	existing, err := os.Lstat(name)
	if err == nil && os.SameFile(wanted, existing) {
		return nil
	}
	_ = os.Remove(name)
	err = os.Link(source, name)
	if !errors.Is(err, syscall.EMLINK) {
		return err
	}
	// ext4 allows a file only 65,000 names.
	content, err := os.ReadFile(source)
	if err != nil {
		return err
	}
	return os.WriteFile(name, content, shippedMode)
}

// prune removes all but the bundles that inUse returns for each waveform.
func (v *visibleBundles) prune(inUse func() map[string]map[string]bool) error {
	v.mu.Lock()
	defer v.mu.Unlock()
	used := inUse()
	waveforms, _ := os.ReadDir(v.dir) // It is made by the first launch.
	var err error
	for _, waveform := range waveforms {
		dir, kept := v.of(waveform.Name()), used[waveform.Name()]
		if kept == nil {
			err = errors.Join(err, os.RemoveAll(dir))
			continue
		}
		bundles, listErr := os.ReadDir(dir)
		err = errors.Join(err, listErr)
		for _, bundle := range bundles {
			if !kept[bundle.Name()] {
				err = errors.Join(err, os.RemoveAll(filepath.Join(dir, bundle.Name())))
			}
		}
	}
	return err
}

func (n *Node) bundlesByWaveform() map[string]map[string]bool {
	used := map[string]map[string]bool{}
	for _, in := range n.allInstances() {
		r := in.record()
		if used[r.Waveform] == nil {
			used[r.Waveform] = map[string]bool{}
		}
		used[r.Waveform][r.Bundle] = true
	}
	return used
}
