package state

import (
	"cmp"
	"maps"
	"slices"

	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/internal/api"
)

// Transition says how much of two versions may run at once during a roll-out. The zero
// value stops all that changes before it starts anything.
type Transition struct {
	// Batched is set if replicas are replaced a few at a time.
	Batched bool `json:"batched,omitempty"`
	// StartFirst has the parts whose new copy is started before the old one is stopped.
	StartFirst map[string]bool `json:"start_first,omitempty"`
}

// Overlaps reports whether parts of both versions may run at the same time.
func (t Transition) Overlaps() bool { return t.Batched || len(t.StartFirst) > 0 }

// Serves reports whether the instance is up and doing its work. in may be nil.
func (in *Instance) Serves() bool {
	return in != nil && !in.Ending && in.Status.State == api.StateRunning
}

// PartsByComponent returns the parts of each component, with replicas in the order of their numbers.
func (v *Version) PartsByComponent() map[string][]string {
	parts := map[string][]string{}
	for _, part := range slices.SortedFunc(maps.Keys(v.Placement), func(a, b string) int { return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b)) }) {
		name := api.ComponentName(part)
		parts[name] = append(parts[name], part)
	}
	return parts
}

// BatchSizes returns, by component, how many replicas a roll-out between two versions replaces at a
// time. It goes by the settings of next, and by the number of replicas that both versions have.
func BatchSizes(current, next *Version) map[string]int {
	sizes, before := map[string]int{}, current.PartsByComponent()
	for name, parts := range next.PartsByComponent() {
		sizes[name] = next.Spec.BatchSize(min(len(parts), len(before[name])))
	}
	return sizes
}

// SameConfiguration reports whether two versions give a component the same files, command, variables
// and connections. Its revision may differ all the same, because it or a peer is on another node.
func SameConfiguration(a, b *Version, component string) bool {
	return a.configuration(component) == b.configuration(component)
}

func (v *Version) configuration(name string) string {
	if hash, known := v.configurations[name]; known {
		return hash
	}
	c, sources, connections := v.Spec.Components[name], map[string]string{}, map[string]api.Connection{}
	for key, hash := range v.Spec.SourceHashes {
		if api.ComponentOf(key) == name {
			sources[key] = hash
		}
	}
	for key, connection := range v.Spec.PlainConnections() {
		if listener, dialer := connection.Ends(); listener == name || dialer == name {
			connections[key] = connection
		}
	}
	process := model.Process{Component: c, Env: api.MergeEnv(v.Spec.PropertyVariables(name), c.Env), Requeued: v.Requeued[name]}
	if v.configurations == nil {
		v.configurations = map[string]string{}
	}
	v.configurations[name] = HashJSON([]any{process.RestartsOn(), c.Program, c.ResourceRequest, sources, connections})
	return v.configurations[name]
}

// HasRunOnce reports whether a part of next is a job with restart = "never" that the current version has
// launched already, and that the user has not changed since. Only rh-agent restart runs it again.
func (w *Waveform) HasRunOnce(next *Version, part string) bool {
	in, node := w.InstanceOf(w.Current, part), next.Placement[part]
	if in == nil || !in.WasLaunched() || api.Value(next.Spec.Component(part).Restart, "") != api.RestartNever {
		return false
	}
	return SameConfiguration(w.Current, next, api.ComponentName(part)) && (node != in.Node || SameJSON(w.Current.Nodes[node], next.Nodes[node]))
}

// WasLaunched also goes by the node's report, since after a restore the goal on record may be out of date.
func (in *Instance) WasLaunched() bool {
	launched := []api.State{api.StateSettling, api.StateRunning, api.StateRestarting, api.StateWaiting, api.StatePaused, api.StateSuspended}
	return in.Goal == model.GoalRun || slices.Contains(launched, in.Status.State) || in.Status.State.Failing()
}

// IsPlaceholder reports whether the instance only records how a job with restart = "never" ended.
// No node is told of it.
func (in *Instance) IsPlaceholder() bool { return in.Unassigned && !in.Reclaimed }

// Again returns a version like v that has no instances yet.
func (v *Version) Again() *Version {
	again := *v
	again.Instances, again.Tuned, again.allocation = map[string]string{}, maps.Clone(v.Tuned), nil
	return &again
}
