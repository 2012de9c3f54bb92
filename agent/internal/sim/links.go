package sim

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/internal/api"
)

// Each waveform but that of jobs has a partner. Its x has an external port, and its y may be connected to the partner's.
var partners = map[string]string{"fixed": "roving", "roving": "fixed", "fixedsad": "rovingsad", "rovingsad": "fixedsad"}

const (
	externalPort = "feed"
	// fixedPort is the number that a plain external port may ask for. The domain would choose it too.
	fixedPort = firstPort + 2
)

// addLinks gives a waveform its external port, and perhaps a connection to its partner's.
func (u *user) addLinks(spec *api.WaveformSpec) {
	w, partner := u.w, partners[u.name]
	if partner == "" {
		return
	}
	theirs := api.Value(w.userOf(partner).config.Waveform, api.WaveformSpec{})
	x, y := spec.Components["x"], spec.Components["y"]
	switch {
	case x.Program != nil:
		spec.Assembly.Ports = map[string]api.End{externalPort: {Component: "x", Port: "in"}}
	case x.Command != nil && x.Replicas == nil && !x.IsPerNode():
		port := api.ExternalPort{From: new("x.feed")}
		if w.chance(0.3) {
			port.Protocol, port.Port = new(api.ProtocolUDP), new(int64(fixedPort))
		}
		spec.ExternalPorts = map[string]api.ExternalPort{externalPort: port}
	}
	switch {
	case !hasExternalPort(theirs) || w.chance(0.3):
	case y.Program != nil:
		link := api.Link{Key: "tap", ID: "tap", Uses: api.End{Component: "y", Port: "out"}, Provides: api.End{Waveform: partner, Port: externalPort}}
		spec.Assembly.Links = append(slices.Clip(spec.Assembly.Links), link)
	case y.Command != nil:
		connections := map[string]api.Connection{"tap": {From: partner + "/" + externalPort, To: "y.tap"}}
		maps.Copy(connections, spec.Connections)
		spec.Connections = connections
	}
}

func hasExternalPort(spec api.WaveformSpec) bool {
	return len(spec.ExternalPorts)+len(api.Value(spec.Assembly, api.Assembly{}).Ports) > 0
}

func (w *world) userOf(waveform string) *user {
	return w.users[slices.IndexFunc(w.users, func(u *user) bool { return u.name == waveform })]
}

// sourceFor returns the process behind the external port of a waveform's partner, or nil if there is none that the domain manages.
// A waveform can change its kind through an import, and its port is then of no use to a peer of the other kind.
func (w *world) sourceFor(waveform string, corba bool) *process {
	partner := partners[waveform]
	resource, _ := w.leader.core.Read(api.KindWaveform, partner) // One that does not exist has no spec.
	spec := api.Value(resource.Waveform, api.WaveformSpec{})
	if !hasExternalPort(spec) || spec.Components["x"].SpeaksCORBA() != corba || len(w.leader.core.State.OrphansOf(partner)) > 0 {
		return nil
	}
	for _, p := range w.owned() {
		if p.owner.waveform == partner && p.owner.part == "x" && !p.owner.oneShot {
			return p
		}
	}
	return nil
}

// unlinked describes a process that does not have the address or the reference of its peer in another waveform, or is
// empty. Until a plain waveform has been applied again, it is enough that the status says so.
func (w *world) unlinked(resource api.Resource, applied bool) string {
	spec := resource.Waveform
	isLinked := slices.ContainsFunc(spec.Links(), func(l api.Link) bool { return l.Provides.Waveform != "" })
	source := w.sourceFor(spec.Name, isLinked)
	for _, p := range w.owned() {
		switch {
		case source == nil || p.owner.waveform != spec.Name || p.owner.oneShot:
		case isLinked && p.owner.part == "y" && p.peer != source.reference():
			return fmt.Sprintf("%s is connected to %q, and not to %s", p, p.peer, source)
		case p.taps != "" && p.taps != source.feeds && (applied || resource.Status != api.StatusDegraded):
			return fmt.Sprintf("%s dials %s, and %s listens on %s", p, p.taps, source, source.feeds)
		case p.taps != "" || isLinked && p.owner.part == "y":
			w.Work["links between waveforms checked"]++
		}
	}
	return ""
}

// relink applies each waveform that dials its partner as it is. If that succeeds, it must have the partner's address.
func (w *world) relink() {
	for name := range api.Sorted(partners) {
		resource, _ := w.leader.core.Read(api.KindWaveform, name) // One that does not exist has no spec.
		if resource.Waveform == nil || resource.Waveform.Connections["tap"].From == "" {
			continue
		}
		u := w.userOf(name)
		err := u.runToEnd(func(a *apply) {
			w.must(json.Unmarshal(state.Encode(resource.Spec), &a.Spec)) // A user has only what the domain sends.
			u.plan(a)
		})
		if wrong := w.unlinked(resource, true); err == nil && wrong != "" {
			w.fail("%s was applied again, and still %s", name, wrong)
		}
	}
}

// mayFollow reports whether the domain may restart p by itself, as what it dials could have been replaced.
func (j *judge) mayFollow(p *process) bool {
	return p.taps != "" && isRoving(partners[p.owner.waveform]) && len(j.lost) > 0
}
