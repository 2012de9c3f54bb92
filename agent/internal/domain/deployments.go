package domain

import (
	"bytes"
	"context"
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
	var size int64
	for _, f := range manifest.Files {
		if path.Ext(f.Name) == ".xml" {
			wanted, size = append(wanted, f), size+f.Size
		}
	}
	if size > api.MaxRequestBytes {
		return nil, api.Errorf(api.CodeTooLarge, "the XML files of %s have %d bytes, and the limit is %d MiB", waveform, size, api.MaxRequestBytes>>20)
	}
	var content bytes.Buffer
	write, err := d.bundles.Download(hash, bundle.Hashes(wanted))
	if err == nil {
		err = write(&content)
	}
	files := map[string][]byte{}
	for _, f := range wanted {
		files[f.Name] = content.Next(int(f.Size))
	}
	return files, err
}
