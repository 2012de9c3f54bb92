package state

import (
	"maps"
	"math"
	"path"
	"slices"

	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/internal/api"
)

// HostName returns the name of the ComponentHost on a node. It has a ".", which no component's name can
// have.
func HostName(node string) string { return "ComponentHost." + node }

// HostOf returns the name of the host that loads a component, or "".
func (v *Version) HostOf(component string) string {
	if name := HostName(v.Placement[component]); slices.Contains(v.Hosts[name].Guests, component) {
		return name
	}
	return ""
}

// HostAssignment gives a host the variables, secrets and search paths of all its guests.
func (v Variables) HostAssignment(name string) model.Assignment {
	h, program := v.Hosts[name], *v.Spec.Assembly.Host
	a := model.Assignment{
		Bundle: v.Spec.SourceHashes[api.SourceKey(api.HostKey, "")],
		Launch: &model.Launch{Program: program, Code: program.Builds[""].Code, IsHost: true, Address: v.Nodes[h.Node].CORBAAddress},
		Policy: model.Policy{Restart: api.RestartAlways, StartOrder: math.MinInt64},
	}
	paths, env := map[string][]string{}, map[string]string{}
	for variable, dirs := range a.Launch.Code.Paths {
		paths[variable] = slices.Clone(dirs)
	}
	a.Secrets, a.SecretFiles = map[string]api.SecretRef{}, map[string]api.SecretRef{}
	called := true
	for _, guest := range h.Guests {
		maps.Copy(env, v.ComponentLayer(guest).Env)
		maps.Copy(env, v.Own(guest, v.address))
		maps.Copy(a.Secrets, v.Spec.Components[guest].Secrets)
		maps.Copy(a.SecretFiles, v.Spec.Components[guest].SecretFiles)
		policy := model.PolicyOf(v.Spec, guest)
		a.Policy.SettleTime, a.Policy.StopTimeout = policy.SettleTime, max(a.Policy.StopTimeout, policy.StopTimeout)
		a.Policy.RegisterTimeout = max(a.Policy.RegisterTimeout, policy.RegisterTimeout)
		called = called && policy.Health.Call
		for variable, dirs := range v.Launch(guest).Code.Paths {
			for _, dir := range dirs {
				paths[variable] = append(paths[variable], path.Join("..", guest, dir))
			}
		}
	}
	if !a.HasSecrets() {
		a.SecretSettings = api.SecretSettings{}
	}
	// A host that hangs is restarted with all its guests, so each of them must allow that.
	if called {
		a.Policy.Health = model.CheckOf(api.Component{Program: &program})
	}
	env[api.VarComponent], a.Launch.Code.Paths, a.Launch.Builds = name, paths, nil
	setEnv(&a, env, v.Nodes[h.Node].Env)
	return a
}

// ProcessOf returns the instance whose process in runs in: its host, or itself.
func (w *Waveform) ProcessOf(in *Instance) *Instance {
	if in.Hosted() && w.Instances[in.Launch.Host] != nil {
		return w.Instances[in.Launch.Host]
	}
	return in
}

// Sharers returns the components that are charged for an instance's load. One
// that is launched but not started keeps its forecast.
func (w *Waveform) Sharers(in *Instance) []string {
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

// BundlesByNode returns the bundles that each node needs for v, which may be nil.
func (v *Version) BundlesByNode() Groups {
	byNode := Groups{}
	if v == nil {
		return byNode
	}
	add := func(node, hash string) {
		if hash != "" {
			byNode.add(node, hash)
		}
	}
	for name, node := range v.Placement {
		add(node, v.Bundle(name))
	}
	for _, h := range v.Hosts {
		add(h.Node, v.Spec.SourceHashes[api.SourceKey(api.HostKey, "")])
	}
	return byNode
}
