package state

import (
	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/internal/api"
)

// Radio is an rh_radio. Like a Node, it retires if it is destroyed while in use.
type Radio struct {
	Ref     api.Ref       `json:"ref"`
	Spec    api.RadioSpec `json:"spec"`
	Retired bool          `json:"retired,omitempty"`
}

func (r *Radio) identity() (api.Ref, bool) { return r.Ref, r.Retired }
func (r *Radio) retire()                   { r.Retired = true }

func (r *Radio) set(ref api.Ref, change api.Change, _ resourceRecord) {
	*r = Radio{Ref: ref, Spec: *change.Radio}
}

func (r *Radio) describe(_ *DB, resource *api.Resource) { resource.Radio = &r.Spec }

// RadioFacts returns what is known of a radio: the report of its node, with the declared tuners in place of any that were probed.
func (db *DB) RadioFacts(spec api.RadioSpec) model.RadioFacts {
	facts := db.NodeInfo(spec.Node).Facts().Radios[spec.Args]
	if spec.Tuners != nil {
		facts.Tuners, facts.ProbeError = spec.Tuners, ""
	}
	return facts
}

// RadiosOn returns the rh_radios of a node, in the order of their names.
func (db *DB) RadiosOn(node string) (specs []api.RadioSpec) {
	for name := range api.Sorted(db.radiosByNode[node]) {
		specs = append(specs, db.Radios.Rows[name].Spec)
	}
	return specs
}

// indexRadio follows a change of an rh_radio, and has its nodes told.
func (db *DB) indexRadio(name string, was, is *Radio) {
	regroup(db.radiosByNode, name, was, is, func(r *Radio) string { return r.Spec.Node })
	for _, r := range []*Radio{was, is} {
		if r != nil {
			db.wake(r.Spec.Node)
		}
	}
	db.Generation++
}

// radioTopics lists a workload among the users of each radio and each device that it holds.
func radioTopics(holdings api.Holdings) (topics []string) {
	for _, holding := range holdings {
		for _, grant := range holding.Tuners() {
			kind := api.KindRadio
			if grant.Device {
				kind = api.KindDevice
			}
			resource, _ := SplitDeviceRadio(grant.Radio)
			topics = append(topics, TopicUses(kind, resource))
		}
	}
	return topics
}
