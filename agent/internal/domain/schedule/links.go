package schedule

import (
	"fmt"
	"maps"
	"slices"

	"terraform-provider-rh/agent/internal/domain/schedule/placement"
	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/internal/api"
)

// undecidedPeer returns a linked waveform whose placement is not known yet, or "".
func (v *View) undecidedPeer(a api.Assembly) string {
	for _, l := range a.Links {
		if _, other, crosses := state.Crossing(l); crosses && v.plan.deferred[other.Waveform] {
			return other.Waveform
		}
	}
	return ""
}

// findPeers tells the unit's members where their peers in other waveforms are.
func (v *View) findPeers(unit *placement.Unit, spec api.Spec) *Misfit {
	if spec.Waveform == nil || spec.Waveform.Assembly == nil {
		return nil
	}
	for _, l := range spec.Waveform.Assembly.Links {
		own, other, crosses := state.Crossing(l)
		for i := range unit.Members {
			if !crosses || unit.Members[i].Name != own.Component {
				continue
			}
			node, err := v.nodeOfExternal(other)
			if err != nil {
				return &Misfit{Problem: api.Problem{Path: api.Path{"connections"}, Message: fmt.Sprintf("connection %s of %s: %v", l.Key, own.Component, err)}}
			}
			unit.Members[i].Peers = append(unit.Members[i].Peers, v.NodeInfo(node).Machine)
		}
	}
	for _, allocations := range api.Sorted(maps.Collect(v.About(state.TopicLinks + spec.Waveform.Name))) {
		v.findTakers(unit, *spec.Waveform, allocations[len(allocations)-1].Workload)
	}
	return nil
}

// findTakers adds, as peers of the unit, the components of another waveform that are connected to its external ports.
func (v *View) findTakers(unit *placement.Unit, spec api.WaveformSpec, other state.Workload) {
	for _, l := range other.Waveform.Links() {
		taker, end, _ := state.Crossing(l)
		for i := range unit.Members {
			if member := &unit.Members[i]; end.Waveform == spec.Name && spec.Assembly.Ports[end.Port].Component == member.Name {
				member.Peers = append(member.Peers, v.NodeInfo(other.Placement[taker.Component]).Machine)
			}
		}
	}
}

// checkConnectionIDs refuses an id that a running waveform, which the view keeps,
// has on the same outside port. The two would take the connection from each other.
func (v *View) checkConnectionIDs(spec api.WaveformSpec) *api.Error {
	for _, l := range spec.Links() {
		if l.Uses.Component != "" {
			continue
		}
		holders := v.sch.waveformsWith(func(other *state.Version) bool {
			return other.Spec.Name != spec.Name && slices.ContainsFunc(other.Spec.Links(), func(theirs api.Link) bool {
				return theirs.Uses == l.Uses && theirs.ID == l.ID
			})
		})
		if i := slices.IndexFunc(holders, func(key string) bool { return len(v.allocations(key)) > 0 }); i >= 0 {
			return api.Errorf(api.CodeExists, "The %s has a connection with the id %q on the same port. Give one of them another id, "+
				"or if this one is to take its place, destroy that first.", holders[i], l.ID).At("connections")
		}
	}
	return nil
}

func (v *View) nodeOfExternal(end api.End) (string, error) {
	peer := v.latest(api.KindWaveform, end.Waveform)
	if peer == nil {
		return "", fmt.Errorf("there is no waveform %.80q. If it is in this configuration, refer to it as rh_waveform.NAME.name, so that it is planned first", end.Waveform)
	}
	ports := api.Value(peer.Waveform.Assembly, api.Assembly{}).Ports
	if _, exists := ports[end.Port]; !exists {
		return "", fmt.Errorf("waveform %s has no external port %.80q; it has [%s]", end.Waveform, end.Port, state.JoinKeys(ports))
	}
	return peer.Placement[ports[end.Port].Component], nil
}

func (sch *Scheduler) waveformsWith(match func(*state.Version) bool) []string {
	var keys []string
	for name, w := range api.Sorted(sch.Waveforms.Rows) {
		if slices.ContainsFunc(w.Versions(), match) {
			keys = append(keys, state.ResourceKey(api.KindWaveform, name))
		}
	}
	return keys
}
