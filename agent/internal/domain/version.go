package domain

import (
	"net"
	"slices"
	"strconv"

	"terraform-provider-rh/internal/api"
)

// newVersion works out all that follows from a placement, except for the ports.
func (v *view) newVersion(proposed api.Proposal, at layout) *version {
	before := v.d.before(proposed)
	if proposed.Takeover != nil {
		before = v.foundVersion(proposed)
	}
	return v.versionAfter(before, proposed.Spec, at, basis{takesOver: proposed.Takeover != nil})
}

// basis is what a version is made from, other than by an apply.
type basis struct {
	// running is what the version is to describe, for a takeover.
	running map[string]api.Sighting
	// keepsSettings leaves out what has changed in the rh_nodes since the version
	// before, as no plan has shown the restarts.
	keepsSettings bool
	// takesOver is set if the version before is what was found running, which is not queued.
	takesOver bool
}

// versionAfter takes a before that may be nil.
func (v *view) versionAfter(before *version, proposed api.Spec, decided layout, from basis) *version {
	spec, at := *proposed.Waveform, decided.Placement
	next := &version{
		Spec: spec, Origin: proposed.Origin, layout: decided, Revisions: map[string]string{},
		Listeners: map[string]listener{}, Nodes: map[string]nodeSettings{}, Instances: map[string]string{},
	}
	was := api.Value(before, version{})
	for _, node := range at {
		spec := v.site(node).spec()
		next.Nodes[node] = nodeSettings{spec.Env, api.Value(spec.BlacklistCPUs, ""), api.Value(spec.CORBAAddress, "")}
		if settings, used := was.Nodes[node]; used && from.keepsSettings {
			next.Nodes[node] = settings
		}
	}
	for _, stream := range spec.Streams() {
		// A stream within one node is not opened to the network. One that has been stays
		// so, which spares the listener a restart when its peer moves in.
		l, old := listener{Node: at[stream.Listener], Host: "127.0.0.1"}, was.Listeners[stream.Key]
		if l.Open = old.Open && old.Node == l.Node || slices.ContainsFunc(stream.Dialers, func(dialer string) bool { return at[dialer] != l.Node }); l.Open {
			l.Host = v.site(l.Node).facts().Host()
		}
		next.Listeners[stream.Key] = l
	}
	next.choose(v, before, from.running)
	if !from.takesOver {
		next.countRequeues(was)
	}
	for _, c := range spec.Parts() {
		next.HasJobs = next.HasJobs || c.IsJob()
	}
	vars := v.variablesOf(next)
	if from.keepsSettings {
		clear(vars.nodes)
	}
	var kept map[string]keptHash
	var inFull map[string]bool
	if before != nil {
		kept, inFull = v.d.fullHashesOf(spec.Name)
	}
	newHasher(vars, v.d.revisionKey()).setRevisions(kept, inFull)
	next.addHosts(v.d.revisionKey())
	if before != nil {
		next.inherit(before)
	}
	return next
}

// variablesOf is for a version that has its nodes' settings as they are in the view.
func (v *view) variablesOf(next *version) variables {
	vars := next.variables()
	for node := range next.Nodes {
		vars.nodes[node] = v.site(node).envLayer()
	}
	return vars
}

func (v *version) address(port api.PortVariable) string {
	l := v.Listeners[port.Stream]
	return net.JoinHostPort(l.Host, strconv.Itoa(l.Port))
}
