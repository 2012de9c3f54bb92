package domain

import (
	"context"
	"os"
	"path"

	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/bundle"
)

// Deployments lists the waveforms that have REDHAWK components, and the devices.
func (d *Domain) Deployments(ctx context.Context) []model.Deployment {
	d.lockWhenReady(ctx)
	defer d.unlock()
	return d.core.Deployments()
}

// Profiles returns the XML files that a waveform was made from, by their paths in REDHAWK.
func (d *Domain) Profiles(waveform string) (map[string][]byte, error) {
	d.lock()
	hash, err := d.core.ProfilesOf(waveform)
	d.unlock()
	if err != nil {
		return nil, err
	}
	manifest, err := d.bundles.Manifest(hash)
	if err != nil {
		return nil, err
	}
	var wanted []bundle.File
	var hashes []string
	var size int64
	for _, f := range manifest.Files {
		if path.Ext(f.Name) == ".xml" {
			wanted, hashes, size = append(wanted, f), append(hashes, f.Hash), size+f.Size
		}
	}
	if size > api.MaxRequestBytes {
		return nil, api.Errorf(api.CodeTooLarge, "the XML files of %s have %d bytes, and the limit is %d MiB", waveform, size, api.MaxRequestBytes>>20)
	}
	paths, err := d.bundles.FilePaths(hash, hashes)
	files := map[string][]byte{}
	for i := 0; i < len(paths) && err == nil; i++ {
		files[wanted[i].Name], err = os.ReadFile(paths[i])
	}
	return files, err
}
