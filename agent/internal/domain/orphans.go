package domain

import (
	"encoding/json"
	"slices"

	"terraform-provider-rh/agent/internal/gpp"
	"terraform-provider-rh/internal/api"
)

// orphan is an instance that a node has and the domain has no record of.
type orphan struct {
	api.InstanceReport
	keepsake
	node string
}

func newOrphan(node string, reported api.InstanceReport) orphan {
	o := orphan{InstanceReport: reported, node: node}
	_ = json.Unmarshal(reported.Keepsake, &o.keepsake) // without one it matches nothing
	return o
}

func (o orphan) launched() bool {
	return !slices.Contains([]api.State{api.StatePending, api.StateFetched, api.StateStaged}, o.State)
}

// orphans returns those under a waveform's name, the ones that have been launched last.
func (d *Domain) orphans(waveform string) []orphan {
	var waiting, launched []orphan
	for node := range api.Sorted(d.strays) {
		for _, o := range d.links[node].unmanaged {
			switch {
			case o.Waveform != waveform:
			case o.launched():
				launched = append(launched, o)
			default:
				waiting = append(waiting, o)
			}
		}
	}
	return append(waiting, launched...)
}

// orphansBeside leaves out those of a node that the subjects or the plan are to take up or end.
func (v *view) orphansBeside(s *site, subjects []claim) []orphan {
	return slices.DeleteFunc(slices.Clone(s.link.unmanaged), func(o orphan) bool {
		key := claimKey(api.KindWaveform, o.Waveform)
		_, planned := v.plan.stakes[key]
		return planned || slices.ContainsFunc(subjects, func(c claim) bool { return c.key() == key })
	})
}

// charge is the orphan's load, as its floor was lost with the record.
func (o orphan) charge(node *gpp.Node) gpp.Ledger {
	if o.State.Over() {
		return gpp.Ledger{}
	}
	return node.Charge(gpp.Group{Members: []gpp.Component{{Measured: gpp.Optional(o.Cores)}}})
}
