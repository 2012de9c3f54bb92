package domain

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"io/fs"

	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/bundle"
)

// AddBundle stores a manifest, and returns the files that are still to be uploaded.
// It refuses a bundle that has no room before any of them is sent.
func (d *Domain) AddBundle(manifest bundle.Manifest) (api.Hashes, error) {
	if err := manifest.Validate(); err != nil {
		return api.Hashes{}, err
	}
	hash := manifest.Hash()
	if err := d.beginUpload(hash); err != nil {
		return api.Hashes{}, err
	}
	missing, err := d.storeManifest(hash, manifest)
	if err != nil {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.endUpload(hash)
		return api.Hashes{}, err
	}
	return api.Hashes{Hashes: bundle.Hashes(missing)}, nil
}

func (d *Domain) storeManifest(hash string, manifest bundle.Manifest) (missing []bundle.File, err error) {
	// A bundle that the domain has already needs no room, so it can be applied to a full store.
	if _, err := d.manifest(hash); err != nil {
		if err := d.files.Put(hash, bytes.NewReader(manifest.Encode())); err != nil {
			return nil, err
		}
	}
	// A pruning that began before the manifest was stored does not know of its files, and has to end first.
	d.pruning.Lock()
	missing = d.files.Missing(manifest)
	d.pruning.Unlock()
	return missing, d.files.MakeRoom(missing, 0)
}

// AddFile stores one file of a bundle.
func (d *Domain) AddFile(hash string, content io.Reader) error {
	if !api.ValidHash(hash) {
		return api.Errorf(api.CodeInvalid, "%.80q is not a SHA-256", hash)
	}
	defer d.noteTransfer()()
	// Another apply may have been quicker, and a second copy would need room.
	if _, err := d.files.Size(hash); err == nil {
		_, err = io.Copy(io.Discard, content)
		return err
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
	if err := json.NewDecoder(io.LimitReader(f, bundle.MaxManifestBytes)).Decode(&manifest); err != nil {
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
