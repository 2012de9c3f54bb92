package domain

import (
	"context"
	"fmt"

	"terraform-provider-rh/agent/internal/placement"
	"terraform-provider-rh/internal/api"
)

// unmanaged tells of the components under a waveform's name that nodes have and
// the domain has no record of, or is empty.
func (d *Domain) unmanaged(waveform string) string {
	var names []string
	for _, o := range d.orphans(waveform) {
		names = append(names, api.Printable(o.Component)+" on "+o.node)
	}
	if len(names) == 0 {
		return ""
	}
	return fmt.Sprintf("Waveform %s has components that the domain has no record of: %s. To end them, run: rh-agent end-unmanaged %[1]s", waveform, placement.Abridge(names))
}

// checkNotUnmanaged refuses to start what a node may be running already.
func (d *Domain) checkNotUnmanaged(waveform string) error {
	if message := d.unmanaged(waveform); message != "" {
		return api.Errorf(api.CodeExists, "%s\n\nA create would run them twice. To keep them as they are:\n\n%s", message, api.ImportBlock(api.KindWaveform, waveform)).At("name")
	}
	return nil
}

// checkNotEnding holds a change back while EndUnmanaged is at work under its name.
func (d *Domain) checkNotEnding(waveform string) error {
	for node := range d.strays {
		for _, o := range d.links[node].orphans {
			if t := d.tombstones.rows[o.ID]; t != nil && !t.Abandoned && o.Waveform == waveform && d.connected(node) {
				return api.Errorf(api.CodeNotReady, "The unmanaged %s of waveform %s on %s has yet to stop.", api.Printable(o.Component), waveform, node).ForNow()
			}
		}
	}
	return nil
}

func (d *Domain) unmanagedWarning(waveform string) []api.Warning {
	if message := d.unmanaged(waveform); message != "" {
		return []api.Warning{warning("There are unmanaged components", nil, "%s", message)}
	}
	return nil
}

// EndUnmanaged writes tombstones for those components, and waits for their end.
func (d *Domain) EndUnmanaged(ctx context.Context, waveform string) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.awaitFirstReports(ctx)
	for _, o := range d.orphans(waveform) {
		d.tombstones.put(o.ID, &tombstone{Node: o.node, Waveform: waveform})
		d.notify(o.node)
	}
	ended := func() bool {
		for _, t := range d.tombstones.rows {
			if t.Waveform == waveform && !t.Abandoned {
				return false
			}
		}
		return true
	}
	if ended() {
		return api.Errorf(api.CodeNotFound, "no node reports an unmanaged component of %.80q", waveform)
	}
	if err := d.commit(); err != nil {
		return err
	}
	if d.waitFor(ctx, 2*api.DefaultStopTimeout, ended); !ended() {
		return api.Errorf(api.CodeNotReady, "the order stands, but not every node has confirmed it yet")
	}
	return nil
}
