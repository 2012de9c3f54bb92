package core

import (
	"slices"
	"strings"
	"time"

	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/internal/api"
)

// UploadPatience is how long an apply's files are kept without a sign of life from it. An apply that is alive keeps
// uploading, or repeats its change every second.
const UploadPatience = 2 * time.Minute

// BeginUpload keeps a bundle from being pruned, because an apply has announced that it needs it.
func (c *Core) BeginUpload(hash string) error {
	if err := c.refuseUnderAlarm(); err != nil {
		return err
	}
	c.State.Uploads.Put(hash, &state.Upload{Applies: api.Value(c.State.Uploads.Rows[hash], state.Upload{}).Applies + 1, Named: c.State.Now})
	return nil
}

// RenewUpload notes that the apply which needs a bundle is still alive.
func (c *Core) RenewUpload(hash string) {
	if u := c.State.Uploads.Rows[hash]; u != nil {
		u.Named = c.State.Now
	}
}

// EndUpload notes that an apply no longer needs its bundles kept, as it has made its change or has been refused for
// good.
func (c *Core) EndUpload(hash string) {
	switch u := c.State.Uploads.Rows[hash]; {
	case u == nil:
	case u.Applies > 1:
		c.State.Uploads.Change(hash, func(u *state.Upload) { u.Applies-- })
	default:
		c.State.Uploads.Delete(hash)
	}
}

// ExpireUploads forgets the applies that were interrupted.
func (c *Core) ExpireUploads() {
	c.State.Uploads.DeleteFunc(func(u *state.Upload) bool { return c.State.Now.Sub(u.Named) > UploadPatience })
}

// NeededBundles returns those of the waveforms and the nodes, and of every apply that has yet to make its change.
func (c *Core) NeededBundles() map[string]bool {
	needed := map[string]bool{}
	for hash := range c.State.Uploads.Rows {
		needed[hash] = true
	}
	for _, w := range c.State.Waveforms.Rows {
		w.AddBundles(needed)
	}
	for _, n := range c.State.Nodes.Rows {
		n.AddBundles(needed)
	}
	return needed
}

// BundlesUnder returns those of the waveforms whose names have a prefix.
func (c *Core) BundlesUnder(prefix string) map[string]bool {
	bundles := map[string]bool{}
	for name, w := range c.State.Waveforms.Rows {
		if strings.HasPrefix(name, prefix) {
			w.AddBundles(bundles)
		}
	}
	return bundles
}

// IsAssigned reports whether a node has an instance or an accelerator that needs a bundle.
func (c *Core) IsAssigned(node, hash string) bool {
	ofAccelerators := map[string]bool{}
	c.State.Nodes.Rows[node].AddBundles(ofAccelerators)
	return ofAccelerators[hash] || hash != "" && slices.ContainsFunc(c.State.WaveformsOn(node), func(w *state.Waveform) bool {
		return slices.ContainsFunc(w.InstancesOn(node), func(in *state.Instance) bool { return in.Bundle == hash || w.ApplicationOf(in).Files == hash })
	})
}
