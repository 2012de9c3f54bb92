package state

import (
	"cmp"
	"maps"

	"terraform-provider-rh/internal/api"
)

// Layout is all that placement decides. Its Placement is nil while that is undecided.
type Layout struct {
	Placement api.Placement `json:"placement,omitempty"`
	Holdings  api.Holdings  `json:"holdings,omitempty"`
}

// Equal reports whether two layouts put each part on the same node, with the same holdings.
func (l Layout) Equal(other Layout) bool {
	return maps.Equal(l.Placement, other.Placement) && len(l.Holdings) == len(other.Holdings) && (len(l.Holdings) == 0 || SameJSON(l.Holdings, other.Holdings))
}

// Workload is a waveform or a reservation, as far as placement is concerned.
type Workload struct {
	api.Spec
	Layout
	// Homes is where its parts are now, and Had what they hold there.
	Homes   api.Placement
	Had     api.Holdings
	Retired bool
	// Lost holds the parts that have a place in the Layout, but hold nothing there.
	Lost map[string]bool
}

// ResourceKey names a resource among all kinds, in a form that also suits messages.
func ResourceKey(kind api.Kind, name string) string { return string(kind) + " " + name }

// Name returns the name of the waveform or the reservation.
func (c Workload) Name() string {
	if c.Reservation != nil {
		return c.Reservation.Name
	}
	return c.Waveform.Name
}

// Kind says whether it is a waveform or a reservation.
func (c Workload) Kind() api.Kind {
	if c.Reservation != nil {
		return api.KindReservation
	}
	return api.KindWaveform
}

// Key returns its ResourceKey.
func (c Workload) Key() string { return ResourceKey(c.Kind(), c.Name()) }

// Workload returns one of the waveform's versions as a workload.
func (w *Waveform) Workload(v *Version) Workload {
	c := Workload{Spec: api.Spec{Waveform: &v.Spec, Origin: v.Origin}, Layout: v.Layout, Lost: v.Lost}
	if w.Current != nil {
		c.Homes, c.Had = w.Current.Placement, w.Current.Holdings
	}
	return c
}

// Workload returns the reservation as a workload.
func (r *Reservation) Workload() Workload {
	at := api.Placement{r.Spec.Name: r.Node}
	return Workload{Spec: api.Spec{Reservation: &r.Spec}, Layout: Layout{Placement: at}, Homes: at, Retired: r.Retired}
}

// Moves counts the parts that at would take away from their homes.
func (c Workload) Moves(at api.Placement) int {
	moves := 0
	for name, node := range at {
		if home := c.Homes[name]; home != "" && home != node {
			moves++
		}
	}
	return moves
}

// StaysPut reports whether at leaves every part where it is now, and adds none.
func (c Workload) StaysPut(at Layout) bool {
	for name, node := range at.Placement {
		if c.Homes[name] != node || at.Holdings[name] != nil && !SameJSON(c.Had[name], at.Holdings[name]) {
			return false
		}
	}
	return true
}

// meshesOf gives linked components, however indirectly, the same name.
func meshesOf(spec api.WaveformSpec) map[string]string {
	neighbours := map[string][]string{}
	for _, l := range spec.Links() {
		// The component that has a request can reach its device, and so can all that can reach that component.
		a, b := cmp.Or(l.Uses.Component, spec.HolderOf(l.Uses.Request)), cmp.Or(l.Provides.Component, spec.HolderOf(l.Provides.Request))
		if a != "" && b != "" {
			neighbours[a], neighbours[b] = append(neighbours[a], b), append(neighbours[b], a)
		}
	}
	meshes := map[string]string{}
	for first := range api.Sorted(neighbours) {
		for queue := []string{first}; len(queue) > 0; queue = queue[1:] {
			if meshes[queue[0]] == "" {
				meshes[queue[0]], queue = spec.Name+"/"+first, append(queue, neighbours[queue[0]]...)
			}
		}
	}
	return meshes
}

// Crossing returns the two ends of a link to another waveform.
func Crossing(l api.Link) (own, other api.End, crosses bool) {
	if l.Uses.Waveform != "" {
		return l.Provides, l.Uses, true
	}
	return l.Uses, l.Provides, l.Provides.Waveform != ""
}

// HasThrottled reports whether a waveform, which may be nil, has a job that can be queued.
func HasThrottled(spec *api.WaveformSpec) bool {
	if spec != nil {
		for _, c := range spec.Components {
			if c.Throttled() {
				return true
			}
		}
	}
	return false
}
