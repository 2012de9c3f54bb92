package domain

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"maps"
	"time"

	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/bundle"
)

// AddBundle stores a manifest, and returns the files that are still to be uploaded.
func (d *Domain) AddBundle(manifest bundle.Manifest) (api.Hashes, error) {
	if err := manifest.Validate(); err != nil {
		return api.Hashes{}, err
	}
	if err := d.files.Put(manifest.Hash(), bytes.NewReader(manifest.Encode())); err != nil {
		return api.Hashes{}, err
	}
	return api.Hashes{Hashes: bundle.Hashes(d.files.Missing(manifest))}, nil
}

// AddFile stores one file of a bundle.
func (d *Domain) AddFile(hash string, content io.Reader) error {
	if !api.ValidHash(hash) {
		return api.Errorf(api.CodeInvalid, "%.80q is not a SHA-256", hash)
	}
	return d.files.Put(hash, content)
}

func (d *Domain) manifest(hash string) (bundle.Manifest, error) {
	var manifest bundle.Manifest
	f, err := d.files.Open(hash)
	if errors.Is(err, fs.ErrNotExist) {
		return manifest, api.Errorf(api.CodeNotFound, "the domain does not have bundle %.12s", hash)
	}
	if err != nil {
		return manifest, err
	}
	defer f.Close()
	// Any uploaded file can be named as a bundle, so this one is checked again.
	if err := json.NewDecoder(io.LimitReader(f, api.MaxRequestBytes)).Decode(&manifest); err != nil {
		return manifest, api.Errorf(api.CodeInvalid, "%.12s is not a bundle", hash)
	}
	return manifest, manifest.Validate()
}

// checkUploaded refuses a waveform whose files have not all arrived.
func (d *Domain) checkUploaded(spec api.WaveformSpec) error {
	checked := map[string]bool{}
	for component, hash := range api.Sorted(spec.SourceHashes) {
		if checked[hash] {
			continue
		}
		checked[hash] = true
		manifest, err := d.manifest(hash)
		if err != nil {
			return err
		}
		for _, f := range manifest.Files {
			if size, err := d.files.Size(f.Hash); err != nil || size != f.Size {
				return api.Errorf(api.CodeInvalid, "file %q of %s has not been uploaded", f.Name, component).At("components", component, "source")
			}
		}
	}
	return nil
}

// Manifest returns a bundle, to a node that has been assigned it.
func (d *Domain) Manifest(node, hash string) (bundle.Manifest, error) {
	if !d.assigned(node, hash) {
		return bundle.Manifest{}, api.Errorf(api.CodeForbidden, "%s has not been assigned that bundle", node)
	}
	return d.manifest(hash)
}

func (d *Domain) assigned(node, hash string) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, w := range d.waveformsOn(node) {
		for _, in := range w.Instances {
			if in.Node == node && in.Bundle == hash {
				return hash != ""
			}
		}
	}
	return false
}

// FilePaths says where those files are, if they all belong to a bundle that the
// node has been assigned.
func (d *Domain) FilePaths(node, bundleHash string, files []string) ([]string, error) {
	manifest, err := d.Manifest(node, bundleHash)
	if err != nil {
		return nil, err
	}
	inBundle := map[string]bool{}
	for _, f := range manifest.Files {
		inBundle[f.Hash] = true
	}
	paths := make([]string, len(files))
	for i, hash := range files {
		if !inBundle[hash] {
			return nil, api.Errorf(api.CodeForbidden, "that bundle has no file %.80q", hash)
		}
		if paths[i], err = d.files.Fetch(hash); err != nil {
			return nil, err
		}
	}
	return paths, nil
}

func (d *Domain) bundlesInUse() map[string]bool {
	bundles := map[string]bool{}
	for _, w := range d.waveforms.rows {
		for _, v := range w.versions() {
			for _, hash := range v.Spec.SourceHashes {
				bundles[hash] = true
			}
		}
	}
	return bundles
}

func (d *Domain) pruneFiles(bundles map[string]bool) error {
	keep := maps.Clone(bundles)
	for hash := range bundles {
		manifest, err := d.manifest(hash)
		if err != nil {
			return err
		}
		for _, f := range manifest.Files {
			keep[f.Hash] = true
		}
	}
	return d.files.Prune(keep, time.Now().Add(-unusedFileLife))
}
