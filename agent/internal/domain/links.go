package domain

import (
	"fmt"
	"maps"
	"slices"

	"terraform-provider-rh/agent/internal/placement"
	"terraform-provider-rh/internal/api"
)

// meshesOf gives linked components, however indirectly, the same name.
func meshesOf(spec api.WaveformSpec) map[string]string {
	neighbours := map[string][]string{}
	for _, l := range spec.Links() {
		if a, b := l.Uses.Component, l.Provides.Component; a != "" && b != "" {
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

// crossing returns the two ends of a link to another waveform.
func crossing(l api.Link) (own, other api.End, crosses bool) {
	if l.Uses.Waveform != "" {
		return l.Provides, l.Uses, true
	}
	return l.Uses, l.Provides, l.Provides.Waveform != ""
}

// undecidedPeer returns a linked waveform whose placement is not known yet, or "".
func (v *view) undecidedPeer(a api.Assembly) string {
	for _, l := range a.Links {
		if _, other, crosses := crossing(l); crosses && v.plan.deferred[other.Waveform] {
			return other.Waveform
		}
	}
	return ""
}

// findPeers tells the unit's members where their peers in other waveforms are.
func (v *view) findPeers(unit *placement.Unit, spec api.Spec) *misfit {
	if spec.Waveform == nil || spec.Waveform.Assembly == nil {
		return nil
	}
	for _, l := range spec.Waveform.Assembly.Links {
		own, other, crosses := crossing(l)
		for i := range unit.Members {
			if !crosses || unit.Members[i].Name != own.Component {
				continue
			}
			node, err := v.nodeOfExternal(other)
			if err != nil {
				return &misfit{Problem: api.Problem{Path: api.Path{"connections"}, Message: fmt.Sprintf("connection %s of %s: %v", l.Key, own.Component, err)}}
			}
			unit.Members[i].Peers = append(unit.Members[i].Peers, v.site(node).machine)
		}
	}
	for _, stakes := range api.Sorted(maps.Collect(v.about(linksToWaveform + spec.Waveform.Name))) {
		v.findTakers(unit, *spec.Waveform, stakes[len(stakes)-1].claim)
	}
	return nil
}

// findTakers adds the components of another waveform that are linked to the
// unit's external ports.
func (v *view) findTakers(unit *placement.Unit, spec api.WaveformSpec, other claim) {
	for _, l := range other.Waveform.Links() {
		taker, end, _ := crossing(l)
		for i := range unit.Members {
			if member := &unit.Members[i]; end.Waveform == spec.Name && spec.Assembly.Ports[end.Port].Component == member.Name {
				member.Peers = append(member.Peers, v.site(other.Placement[taker.Component]).machine)
			}
		}
	}
}

// checkConnectionIDs refuses an id that a running waveform, which the view keeps,
// has on the same outside port. The two would take the connection from each other.
func (v *view) checkConnectionIDs(spec api.WaveformSpec) *api.Error {
	for _, l := range spec.Links() {
		if l.Uses.Component != "" {
			continue
		}
		holders := v.d.waveformsWith(func(other *version) bool {
			return other.Spec.Name != spec.Name && slices.ContainsFunc(other.Spec.Links(), func(theirs api.Link) bool {
				return theirs.Uses == l.Uses && theirs.ID == l.ID
			})
		})
		if i := slices.IndexFunc(holders, func(key string) bool { return len(v.stakes(key)) > 0 }); i >= 0 {
			return api.Errorf(api.CodeExists, "The %s has a connection with the id %q on the same port. Give one of them another id, "+
				"or if this one is to take its place, destroy that first.", holders[i], l.ID).At("connections")
		}
	}
	return nil
}

func (v *view) nodeOfExternal(end api.End) (string, error) {
	peer := v.latest(api.KindWaveform, end.Waveform)
	if peer == nil {
		return "", fmt.Errorf("there is no waveform %.80q. If it is in this configuration, refer to it as rh_waveform.NAME.name, so that it is planned first", end.Waveform)
	}
	ports := api.Value(peer.Waveform.Assembly, api.Assembly{}).Ports
	if _, exists := ports[end.Port]; !exists {
		return "", fmt.Errorf("waveform %s has no external port %.80q; it has [%s]", end.Waveform, end.Port, joinKeys(ports))
	}
	return peer.Placement[ports[end.Port].Component], nil
}
