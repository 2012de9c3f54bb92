package domain

import (
	"errors"
	"maps"
	"slices"
	"time"

	"terraform-provider-rh/internal/api"
)

// uploadPatience is how long an apply may be silent between its upload and its
// change. A live one never is: it uploads, or repeats its change every second.
const uploadPatience = 2 * time.Minute

// upload keeps a bundle from being pruned until the applies that declared it have
// made their changes. It is stored, so that it outlasts a restart or a failover.
type upload struct {
	// Applies counts those that have yet to make their change.
	Applies int `json:"applies"`
	// named is when a request to this process last named the bundle.
	named time.Time
}

// beginUpload is for an apply that declares a bundle.
func (d *Domain) beginUpload(hash string) error {
	// A pruning that is under way ends first, and any later one sees the record.
	d.pruning.Lock()
	d.mu.Lock()
	d.pruning.Unlock()
	defer d.mu.Unlock()
	if err := d.refuseUnderAlarm(); err != nil {
		return err
	}
	d.uploads.put(hash, &upload{Applies: api.Value(d.uploads.rows[hash], upload{}).Applies + 1, named: time.Now()})
	return d.commit()
}

// endUpload is for an apply that has made its change, or has been refused for good.
func (d *Domain) endUpload(hash string) {
	switch u := d.uploads.rows[hash]; {
	case u == nil:
	case u.Applies > 1:
		d.uploads.change(hash, func(u *upload) { u.Applies-- })
	default:
		d.uploads.delete(hash)
	}
}

// noteTransfer counts a file as arriving until done is called. An apply uploads its
// bundles one after another, so its first ones must be kept while any file arrives.
func (d *Domain) noteTransfer() (done func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.expireUploads()
	d.transfers++
	return func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.transfers--
		d.lastTransfer = time.Now()
	}
}

// expireUploads forgets the applies that were interrupted.
func (d *Domain) expireUploads() {
	quiet := d.transfers == 0 && time.Since(d.lastTransfer) > uploadPatience && time.Since(d.started) > uploadPatience
	if quiet {
		d.uploads.deleteFunc(func(u *upload) bool { return time.Since(u.named) > uploadPatience })
	}
}

// bundlesOf lists each bundle of a change once.
func bundlesOf(change api.Change) []string {
	if change.Waveform == nil {
		return nil
	}
	return slices.Compact(slices.Sorted(maps.Values(change.Waveform.SourceHashes)))
}

// holdBundles keeps the bundles of a change from being pruned while it is checked.
// The caller passes the outcome of the change to release.
func (d *Domain) holdBundles(key string, change api.Change) (release func(outcome error)) {
	bundles := bundlesOf(change)
	if len(bundles) == 0 {
		return func(error) {}
	}
	d.pruning.Lock()
	defer d.pruning.Unlock()
	d.mu.Lock()
	defer d.mu.Unlock()
	repeated := d.operations.rows[key] != nil
	d.submitted[&change] = bundles
	return func(outcome error) {
		d.mu.Lock()
		defer d.mu.Unlock()
		delete(d.submitted, &change)
		refusal, refused := errors.AsType[*api.Error](outcome)
		final := outcome == nil || refused && !refusal.Passing
		for _, hash := range bundles {
			if u := d.uploads.rows[hash]; u != nil {
				u.named = time.Now()
			}
			if final && !repeated {
				d.endUpload(hash)
			}
		}
	}
}
