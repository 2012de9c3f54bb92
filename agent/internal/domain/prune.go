package domain

import (
	"errors"
	"io"
	"maps"
	"time"

	"terraform-provider-rh/agent/internal/backup"
	"terraform-provider-rh/agent/internal/dedup"
	"terraform-provider-rh/internal/api"
)

// FreeSpace removes all files that nothing needs, however recently they were used.
func (d *Domain) FreeSpace() {
	err := errors.Join(d.pruneFiles(0), d.files.Compact())
	if err != nil && d.Deposed() == nil {
		d.log.Error("cannot free space in the domain's store", "error", err)
	}
}

// pruneFiles removes the files that nothing needs and that have been unused for longer than age.
func (d *Domain) pruneFiles(age time.Duration) error {
	d.pruning.Lock()
	defer d.pruning.Unlock()
	if d.backups.Load() > 0 {
		return nil
	}
	bundles, err := d.neededBundles()
	if err != nil {
		return err
	}
	keep := maps.Clone(bundles)
	for hash := range bundles {
		manifest, err := d.manifest(hash)
		// An apply may have declared a bundle that has yet to arrive, or named a file that is no bundle.
		if _, refused := errors.AsType[*api.Error](err); err != nil && !refused {
			return err
		}
		for _, f := range manifest.Files {
			keep[f.Hash] = true
		}
	}
	if age == 0 {
		return d.files.PruneAllBut(keep)
	}
	return d.files.Prune(keep, time.Now().Add(-age))
}

// neededBundles returns those of every version that runs, is being rolled out or may
// be rolled back to, and of every apply that has yet to make its change.
func (d *Domain) neededBundles() (map[string]bool, error) {
	needed := map[string]bool{}
	addVersions := func(w *waveform) {
		for _, v := range w.versions() {
			for _, hash := range v.Spec.SourceHashes {
				needed[hash] = true
			}
		}
	}

	d.mu.Lock()
	d.expireUploads()
	for hash := range d.uploads.rows {
		needed[hash] = true
	}
	for _, bundles := range d.submitted {
		for _, hash := range bundles {
			needed[hash] = true
		}
	}
	for _, w := range d.waveforms.rows {
		addVersions(w)
	}
	d.mu.Unlock()

	// A version that has gone from memory comes back if its removal cannot be stored.
	err := d.store.Each("waveforms", func(_ string, value []byte) error {
		var stored waveform
		_, err := dedup.DecodeSmallFields(value, &stored)
		addVersions(&stored)
		return err
	})
	return needed, err
}

// Backup writes all records as of one moment, and the files. None is pruned meanwhile.
func (d *Domain) Backup(w io.Writer) error {
	d.pruning.Lock()
	d.backups.Add(1)
	d.pruning.Unlock()
	defer d.backups.Add(-1)
	return backup.Write(w, d.store, d.files)
}

// rollbackBundles returns, by node, the bundles that a rollback of w would need there.
func (w *waveform) rollbackBundles() groups {
	byNode := groups{}
	if w.Rollout == nil || w.Current == nil {
		return byNode
	}
	add := func(node, hash string) {
		if hash != "" {
			byNode.add(node, hash)
		}
	}
	for name, node := range w.Current.Placement {
		add(node, w.Current.bundle(name))
	}
	for _, h := range w.Current.Hosts {
		add(h.Node, w.Current.Spec.SourceHashes[api.SourceKey(api.HostKey, "")])
	}
	return byNode
}
