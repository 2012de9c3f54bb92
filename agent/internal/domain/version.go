package domain

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"maps"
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
	ports := spec.PortVariables()
	for component, c := range spec.Parts() {
		next.HasJobs = next.HasJobs || c.IsJob()
		next.Revisions[component] = next.revision(component, ports[component], v.d.Credentials().RevisionKey)
	}
	next.addHosts(v.d.Credentials().RevisionKey)
	if before != nil {
		next.inherit(before)
	}
	return next
}

// revision hashes all whose change restarts a component. A change to this
// encoding would restart every component at its next apply.
func (v *version) revision(component string, ports []api.PortVariable, key string) string {
	// A port's number is not known at plan. It changes only with the stream's
	// key or the listener's node, so those stand in for it.
	env := v.env(component, ports, func(port api.PortVariable) string {
		l := v.Listeners[port.Stream]
		return string(encode([]any{port.Stream, l.Node, l.Host, port.Listens}))
	})
	c := v.Spec.Component(component)
	return keyedHash(key, struct {
		Bundle     string            `json:"bundle,omitempty"`
		Command    []string          `json:"command"`
		WorkingDir *string           `json:"working_dir,omitempty"`
		Env        map[string]string `json:"env"`
		Setup      api.Setup         `json:"setup,omitzero"`
		Blacklist  string            `json:"blacklist,omitempty"`
		Launch     *api.Launch       `json:"launch,omitempty"`
		Resets     int               `json:"resets,omitempty"`
		Requeued   int               `json:"requeued,omitempty"`
	}{
		v.bundle(component), c.Command, c.WorkingDir, env, c.Setup, v.Nodes[v.Placement[component]].Blacklist, withoutTunable(v.launch(component)),
		v.Choices[component].Resets, v.Requeued[api.ComponentName(component)],
	})
}

func keyedHash(key string, value any) string {
	mac := hmac.New(sha256.New, []byte(key))
	mac.Write(encode(value))
	return hex.EncodeToString(mac.Sum(nil)[:8])
}

// env returns the variables that the domain gives a component.
func (v *version) env(component string, ports []api.PortVariable, address func(api.PortVariable) string) map[string]string {
	node := v.Placement[component]
	env := map[string]string{api.VarWaveform: v.Spec.Name, api.VarComponent: component, api.VarNode: node}
	maps.Copy(env, v.Nodes[node].Env)
	name, index := api.SplitPart(component)
	maps.Copy(env, v.Spec.Components[name].Env)
	maps.Copy(env, v.Spec.PropertyVariables(name))
	maps.Copy(env, v.Holdings[component].Variables())
	if index != "" {
		env[api.VarReplica] = index
	}
	for _, port := range ports {
		env[port.Variable] = address(port)
	}
	return env
}

func (v *version) address(port api.PortVariable) string {
	l := v.Listeners[port.Stream]
	return net.JoinHostPort(l.Host, strconv.Itoa(l.Port))
}
