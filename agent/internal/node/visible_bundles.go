package node

import (
	"errors"
	"os"
	"path/filepath"
	"sync"
	"syscall"

	"terraform-provider-rh/agent/internal/filestore"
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
	return mirror(filepath.Join(v.bundles, a.Bundle), filepath.Join(v.of(a.Waveform), a.Bundle))
}

// mirror fills a folder with hard links to the shipped files in source and below it.
func mirror(source, folder string) error {
	entries, err := os.ReadDir(source)
	if err != nil {
		return err
	}
	err = os.Mkdir(folder, 0o755)
	isNew := err == nil
	if errors.Is(err, os.ErrExist) {
		err = nil
	}
	for _, entry := range entries {
		from, to := source+"/"+entry.Name(), folder+"/"+entry.Name()
		switch {
		case err != nil:
		case entry.IsDir():
			err = mirror(from, to)
		default:
			err = relink(from, to, isNew)
		}
	}
	return err
}

// relink makes name a hard link to source, unless it is one already or source was not shipped.
func relink(source, name string, inNewFolder bool) error {
	wanted, err := os.Lstat(source)
	if err != nil || !wasShipped(wanted) {
		return err
	}
	if !inNewFolder {
		existing, err := os.Lstat(name)
		if err == nil && os.SameFile(wanted, existing) {
			return nil
		}
		_ = os.Remove(name)
	}
	err = os.Link(source, name)
	if !errors.Is(err, syscall.EMLINK) {
		return err
	}
	// ext4 allows a file only 65,000 names.
	content, err := os.ReadFile(source)
	if err != nil {
		return err
	}
	return os.WriteFile(name, content, filestore.Mode)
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
