package domain

import (
	"maps"
	"math"
	"path"
	"slices"

	"terraform-provider-rh/internal/api"
)

// addHosts gives the shared libraries on each node a ComponentHost. It is one
// process, so a change to any of them is a change to all.
func (v *version) addHosts(key string) {
	v.Hosts = map[string]host{}
	for name, c := range api.Sorted(v.Choices) {
		if node := v.Placement[name]; v.Spec.Components[name].Program.Builds[c.Key].Shared {
			v.Hosts[hostName(node)] = host{Node: node, Guests: append(v.Hosts[hostName(node)].Guests, name)}
		}
	}
	for name, h := range v.Hosts {
		parts := []any{v.Spec.SourceHashes[api.SourceKey(api.HostKey, "")], v.Spec.Assembly.Host}
		for _, guest := range h.Guests {
			parts = append(parts, v.Revisions[guest])
		}
		h.Revision = keyedHash(key, parts)
		for _, guest := range h.Guests {
			v.Revisions[guest] = keyedHash(key, []string{h.Revision, guest})
		}
		v.Hosts[name] = h
	}
}

// hostName has a ".", so that it is no component's.
func hostName(node string) string { return "ComponentHost." + node }

// hostOf returns the name of the host that loads a component, or "".
func (v *version) hostOf(component string) string {
	if name := hostName(v.Placement[component]); slices.Contains(v.Hosts[name].Guests, component) {
		return name
	}
	return ""
}

// hostAssignment gives a host the variables and search paths of all its guests.
func (v variables) hostAssignment(name string) api.Assignment {
	h, program := v.Hosts[name], *v.Spec.Assembly.Host
	a := api.Assignment{
		Bundle: v.Spec.SourceHashes[api.SourceKey(api.HostKey, "")],
		Launch: &api.Launch{Program: program, Code: program.Builds[""].Code, IsHost: true, Address: v.Nodes[h.Node].CORBAAddress},
		Policy: api.Policy{Restart: api.RestartAlways, StartOrder: math.MinInt64},
	}
	paths, env := map[string][]string{}, map[string]string{}
	for variable, dirs := range a.Launch.Code.Paths {
		paths[variable] = slices.Clone(dirs)
	}
	for _, guest := range h.Guests {
		maps.Copy(env, v.componentLayer(guest).env)
		maps.Copy(env, v.own(guest, v.address))
		policy := v.Spec.Policy(guest)
		a.Policy.SettleTime, a.Policy.StopTimeout = policy.SettleTime, max(a.Policy.StopTimeout, policy.StopTimeout)
		for variable, dirs := range v.launch(guest).Code.Paths {
			for _, dir := range dirs {
				paths[variable] = append(paths[variable], path.Join("..", guest, dir))
			}
		}
	}
	env[api.VarComponent], a.Launch.Code.Paths, a.Launch.Builds = name, paths, nil
	setEnv(&a, env, v.Nodes[h.Node].Env)
	return a
}

// processOf returns the instance whose process in runs in: its host, or itself.
func (w *waveform) processOf(in *instance) *instance {
	if in.Hosted() && w.Instances[in.Launch.Host] != nil {
		return w.Instances[in.Launch.Host]
	}
	return in
}

// sharers returns the components that are charged for an instance's load. One
// that is launched but not started keeps its forecast.
func (w *waveform) sharers(in *instance) []string {
	if !in.IsHost() && (in.Status.Started || !in.SpeaksCORBA()) {
		return []string{in.Component}
	}
	var guests []string
	for _, other := range w.Instances {
		if other.Hosted() && other.Launch.Host == in.ID && other.Status.Started {
			guests = append(guests, other.Component)
		}
	}
	return guests
}

// bundlesByNode returns the bundles that each node needs for v, which may be nil.
func (v *version) bundlesByNode() groups {
	byNode := groups{}
	if v == nil {
		return byNode
	}
	add := func(node, hash string) {
		if hash != "" {
			byNode.add(node, hash)
		}
	}
	for name, node := range v.Placement {
		add(node, v.bundle(name))
	}
	for _, h := range v.Hosts {
		add(h.Node, v.Spec.SourceHashes[api.SourceKey(api.HostKey, "")])
	}
	return byNode
}
