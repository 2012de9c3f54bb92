package domain

import (
	"slices"
	"time"

	"terraform-provider-rh/internal/api"
)

// UploadPatience is how long an apply may be silent between its upload and its
// change. A live one never is: it uploads, or repeats its change every second.
const UploadPatience = 2 * time.Minute

// upload keeps a bundle from being pruned until the applies that declared it have
// made their changes. It is stored, so that it outlasts a restart or a failover.
type upload struct {
	// Applies counts those that have yet to make their change.
	Applies int `json:"applies"`
	// named is when a request to this process last named the bundle.
	named time.Time
}

// BeginUpload is for an apply that declares a bundle.
func (d *Core) BeginUpload(hash string) error {
	if err := d.refuseUnderAlarm(); err != nil {
		return err
	}
	d.uploads.put(hash, &upload{Applies: api.Value(d.uploads.rows[hash], upload{}).Applies + 1, named: d.Now})
	return nil
}

// RenewUpload is for an apply that has shown that it is alive.
func (d *Core) RenewUpload(hash string) {
	if u := d.uploads.rows[hash]; u != nil {
		u.named = d.Now
	}
}

// EndUpload is for an apply that has made its change, or has been refused for good.
func (d *Core) EndUpload(hash string) {
	switch u := d.uploads.rows[hash]; {
	case u == nil:
	case u.Applies > 1:
		d.uploads.change(hash, func(u *upload) { u.Applies-- })
	default:
		d.uploads.delete(hash)
	}
}

// ExpireUploads forgets the applies that were interrupted.
func (d *Core) ExpireUploads() {
	d.uploads.deleteFunc(func(u *upload) bool { return d.Now.Sub(u.named) > UploadPatience })
}

// NeededBundles returns those of the waveforms, and of every apply that has yet to make its change.
func (d *Core) NeededBundles() map[string]bool {
	needed := map[string]bool{}
	for hash := range d.uploads.rows {
		needed[hash] = true
	}
	for _, w := range d.waveforms.rows {
		w.addBundles(needed)
	}
	return needed
}

// IsAssigned reports whether a node has an instance that needs a bundle.
func (d *Core) IsAssigned(node, hash string) bool {
	return hash != "" && slices.ContainsFunc(d.waveformsOn(node), func(w *waveform) bool {
		return slices.ContainsFunc(w.instancesOn(node), func(in *instance) bool { return in.Bundle == hash })
	})
}
