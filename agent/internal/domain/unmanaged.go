package domain

import (
	"fmt"

	"terraform-provider-rh/agent/internal/placement"
	"terraform-provider-rh/internal/api"
)

// unmanaged tells of the components under a waveform's name that nodes have and
// the domain has no record of, or is empty.
func (d *Core) unmanaged(waveform string) string {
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
func (d *Core) checkNotUnmanaged(waveform string) error {
	if message := d.unmanaged(waveform); message != "" {
		return api.Errorf(api.CodeExists, "%s\n\nA create would run them twice. To keep them as they are:\n\n%s", message, api.ImportBlock(api.KindWaveform, waveform)).At("name")
	}
	return nil
}

// checkNotEnding holds a change back while EndUnmanaged is at work under its name.
func (d *Core) checkNotEnding(waveform string) error {
	for node := range api.Sorted(d.strays) {
		for _, o := range d.links[node].orphans {
			if t := d.tombstones.rows[o.ID]; t != nil && !t.Abandoned && o.Waveform == waveform && d.connected(node) {
				return api.Errorf(api.CodeNotReady, "The unmanaged %s of waveform %s on %s has yet to stop.", api.Printable(o.Component), waveform, node).ForNow()
			}
		}
	}
	return nil
}

func (d *Core) unmanagedWarning(waveform string) []api.Warning {
	if message := d.unmanaged(waveform); message != "" {
		return []api.Warning{warning("There are unmanaged components", nil, "%s", message)}
	}
	return nil
}

// EndUnmanaged orders the end of the unmanaged components under a waveform's name.
func (d *Core) EndUnmanaged(waveform string) error {
	for _, o := range d.orphans(waveform) {
		d.tombstones.put(o.ID, &tombstone{Node: o.node, Waveform: waveform})
	}
	if !d.IsEnding(waveform) {
		return api.Errorf(api.CodeNotFound, "no node reports an unmanaged component of %.80q", waveform)
	}
	return nil
}

// IsEnding reports whether a node has yet to confirm the end of one of a waveform's components.
func (d *Core) IsEnding(waveform string) bool {
	for _, t := range d.tombstones.rows {
		if t.Waveform == waveform && !t.Abandoned {
			return true
		}
	}
	return false
}
