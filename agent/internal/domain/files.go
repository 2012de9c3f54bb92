package domain

import (
	"io"
	"slices"

	"terraform-provider-rh/agent/internal/domain/auth"
	"terraform-provider-rh/agent/internal/domain/core"
	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/agent/internal/filestore"
	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/bundle"
)

// AddBundle stores a manifest, and returns the files that are still to be uploaded.
func (d *Domain) AddBundle(manifest bundle.Manifest) (api.Hashes, error) {
	if err := manifest.Validate(); err != nil {
		return api.Hashes{}, err
	}
	hash := manifest.Hash()
	defer d.bundles.Hold(hash)()
	if err := d.beginUpload(hash); err != nil {
		return api.Hashes{}, err
	}
	missing, err := d.bundles.AddManifest(hash, manifest)
	if err != nil {
		d.lock()
		defer d.unlock()
		d.core.EndUpload(hash)
		return api.Hashes{}, err
	}
	return api.Hashes{Hashes: bundle.Hashes(missing)}, nil
}

func (d *Domain) beginUpload(hash string) error {
	d.lock()
	defer d.unlock()
	if err := d.core.BeginUpload(hash); err != nil {
		return err
	}
	return d.commit()
}

// AddBundleFor is AddBundle for a token with a prefix, which must also upload the files that only others have.
func (d *Domain) AddBundleFor(prefix string, manifest bundle.Manifest) (api.Hashes, error) {
	missing, err := d.AddBundle(manifest)
	if err != nil || prefix == "" {
		return missing, err
	}
	unproven := bundle.Hashes(d.bundles.Unproven(prefix, d.bundlesUnder(prefix), manifest))
	return api.Hashes{Hashes: slices.Compact(slices.Sorted(slices.Values(append(missing.Hashes, unproven...))))}, nil
}

func (d *Domain) bundlesUnder(prefix string) map[string]bool {
	d.lock()
	defer d.unlock()
	return d.core.BundlesUnder(prefix)
}

// checkPossession refuses a token with a prefix the files that it knows only by their hashes.
func (d *Domain) checkPossession(caller auth.Caller, spec api.WaveformSpec) error {
	if caller.Prefix == "" {
		return nil
	}
	owned, checked := d.bundlesUnder(caller.Prefix), map[string]bool{}
	for key, hash := range api.Sorted(spec.SourceHashes) {
		if checked[hash] {
			continue
		}
		checked[hash] = true
		manifest, err := d.bundles.Manifest(hash)
		if err != nil {
			return err
		}
		if len(d.bundles.Unproven(caller.Prefix, owned, manifest)) > 0 {
			refusal := caller.Refuse("use files that it has not uploaded itself. If the domain has restarted since the upload, apply again")
			refusal.Code = api.CodeNotUploaded
			return refusal.At("components", api.ComponentOf(key), "source")
		}
	}
	return nil
}

// AddFiles stores files of bundles. The prefix is that of the caller's token, if it has one.
func (d *Domain) AddFiles(prefix string, source filestore.Source) error {
	d.lock()
	d.expireUploads()
	d.unlock()
	return d.bundles.AddFiles(prefix, source)
}

// expireUploads spares them all while any file arrives, since an apply uploads its bundles one after another.
func (d *Domain) expireUploads() {
	if d.bundles.IdleFor() > core.UploadPatience {
		d.core.ExpireUploads()
	}
}

// Manifest returns a bundle, to a node that has been assigned it.
func (d *Domain) Manifest(node, hash string) (bundle.Manifest, error) {
	if err := d.checkAssigned(node, hash); err != nil {
		return bundle.Manifest{}, err
	}
	return d.bundles.Manifest(hash)
}

// Download returns a function that writes those files one after another, if they all belong to a bundle that the
// node has been assigned.
func (d *Domain) Download(node, bundleHash string, files []string) (func(io.Writer) error, error) {
	if err := d.checkAssigned(node, bundleHash); err != nil {
		return nil, err
	}
	return d.bundles.Download(bundleHash, files)
}

func (d *Domain) checkAssigned(node, hash string) error {
	d.lock()
	defer d.unlock()
	if !d.core.IsAssigned(node, hash) {
		return api.Errorf(api.CodeForbidden, "%s has not been assigned that bundle", node)
	}
	return nil
}

// neededBundles adds those in the store, since a version that has gone from
// memory comes back if its removal cannot be stored.
func (d *Domain) neededBundles() (map[string]bool, error) {
	d.lock()
	d.expireUploads()
	needed := d.core.NeededBundles()
	d.unlock()
	return needed, state.StoredBundles(d.config.Records, needed)
}

// FreeSpace removes all files that nothing needs, however recently they were used.
func (d *Domain) FreeSpace() {
	if err := d.bundles.FreeSpace(); err != nil && d.Deposed() == nil {
		d.config.Log.Error("cannot free space in the domain's store", "error", err)
	}
}

// Backup writes all records as of one moment, and the files.
func (d *Domain) Backup(w io.Writer) error { return d.bundles.Backup(w, d.config.Records) }
