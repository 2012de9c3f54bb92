package domain

import (
	"maps"
	"net/netip"
	"slices"

	"terraform-provider-rh/internal/api"
)

// describeWaveform adds to a preview what follows from the placement.
func (pl *planner) describeWaveform(preview *api.Preview) error {
	// An existing one is refused only at apply, so that its destroy can be planned.
	if err := pl.d.checkNotUnmanaged(pl.Name); err != nil && pl.Prior.ID == "" {
		return err
	}
	pl.warnings = append(pl.warnings, pl.d.unmanagedWarning(pl.Name)...)
	if err := pl.view.checkConnectionIDs(*pl.Waveform); err != nil {
		return err
	}
	if err := pl.checkSources(); err != nil {
		return err
	}
	if !pl.Unknown.Touch(api.Path{"started"}) {
		preview.Status = pl.Waveform.IntendedStatus()
	}
	if preview.Placement != nil {
		next := pl.view.newVersion(pl.Proposal, preview.Placement)
		unknown := func(component string) bool {
			return slices.ContainsFunc(api.RestartingPaths(component), pl.Unknown.Touch) ||
				pl.view.nodes[next.Placement[component]].unknown.Touch(api.Path{"env"})
		}
		maps.DeleteFunc(next.Revisions, func(component, _ string) bool {
			return unknown(component) || slices.ContainsFunc(next.Hosts[next.hostOf(component)].Guests, unknown)
		})
		preview.Revisions, preview.Implementations = next.Revisions, next.implementations()
		if !pl.applying() {
			if err := pl.checkConnections(next); err != nil {
				return err
			}
			if pl.Takeover != nil {
				pl.warnOfTakeover(next, preview.Revisions)
			}
		}
	} else if pl.Takeover != nil && !pl.applying() {
		// Its apply could not be held to restarts that nobody has seen.
		return api.Errorf(api.CodeInvalid, "What a takeover would restart must be known at plan, and %s.", pl.deferredFor)
	}
	if !pl.applying() {
		pl.warnOfTrouble()
	}
	preview.Warnings = pl.warnings
	return nil
}

// checkSources refuses, at apply, files that no plan has seen.
func (pl *planner) checkSources() error {
	changed, sources := "", sourcesOf(pl.Spec)
	for _, m := range slices.Backward(pl.earlier) {
		changed = ""
		for component, hash := range api.Sorted(m.Sources) {
			if now, ok := sources[component]; ok && now != hash {
				changed = api.ComponentOf(component)
			}
		}
		if changed == "" {
			return nil
		}
	}
	if changed == "" || !api.Value(pl.Applying, true) {
		return nil
	}
	// The files that run now may be those of a plan that needed no memo.
	old, _ := pl.d.replaced(pl.Proposal)
	running := old.Waveform != nil && maps.Equal(sourcesOf(old.Spec), sources)
	path := api.Path{"components", changed, "source"}
	if pl.Waveform.Components[changed].Source == nil {
		path = api.Path{"sad_file"}
	}
	if pl.applying() && !running {
		return api.Errorf(api.CodePlanAgain, "The files of %s differ from those in the plan, so nothing was applied. Run plan again.", changed).At(path...)
	}
	if pl.applying() || !running {
		pl.warn("The files differ from an earlier plan", path,
			"The files of %s have changed since a plan that was not applied. If this is the apply of that plan, Terraform refuses it: run plan again.", changed)
	}
	return nil
}

func (pl *planner) checkConnections(next *version) error {
	if pl.Unknown.Touch(api.Path{"connections"}) {
		return nil
	}
	// The ports of this waveform's own replacement are free by then.
	var current *version
	if w := pl.d.waveforms.rows[pl.Name]; w != nil {
		current = w.Current
	}
	if err := pl.d.assignPorts(next, current, nil); err != nil {
		return err
	}
	for name, connection := range api.Sorted(next.Spec.Connections) {
		_, dialer := connection.Ends()
		l, dialerNode := next.Listeners[name], next.Placement[dialer]
		if l.Node != dialerNode && isLoopback(l.Host) && !isLoopback(pl.view.facts(dialerNode).Host()) {
			pl.warn("A connection may be out of reach", api.Path{"connections", name},
				"Connection %s listens on %s at %s, which %s cannot reach from another machine. Start the agent of %[2]s with --advertise.",
				name, l.Node, l.Host, dialerNode)
		}
	}
	return nil
}

func isLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && address.IsLoopback()
}

// warnOfTrouble tells what lies behind a degraded status, and where the status
// may be out of date.
func (pl *planner) warnOfTrouble() {
	w := pl.d.waveforms.rows[pl.Name]
	if w == nil || w.Current == nil || pl.Prior.ID == "" {
		return
	}
	silent := map[string]bool{}
	for component, id := range api.Sorted(w.Current.Instances) {
		in := w.Instances[id]
		if in != nil && in.Status.State.Degraded() && !in.IsHost() {
			pl.warn("A component is not running", api.Path{"components", component}, "%s", in.failure())
		}
		if in != nil && !pl.view.connected(in.Node) {
			silent[in.Node] = true
		}
	}
	if len(silent) > 0 {
		pl.warn("A node is not connected", nil, "The domain has lost contact with %s, so the status of waveform %s is as last reported. "+
			"Its components there may still be running.", joinKeys(silent), pl.Name)
	}
}
