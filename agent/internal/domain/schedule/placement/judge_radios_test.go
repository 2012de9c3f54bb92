package placement

import (
	"math"
	"slices"

	"terraform-provider-rh/agent/internal/domain/schedule/tuner"
	"terraform-provider-rh/internal/api"
)

// What follows judges assignments of tuners, with none of the matcher's own code.

// asked is one request of a member, on the node that was chosen for it.
type asked struct {
	tuner.Request
	member *Member
	node   Node
	// radio and tuner are what it gets.
	radio *tuner.Radio
	tuner string
}

func requestsOn(p Problem, chosen []string) (all []asked) {
	for u := range p.Units {
		node := p.Nodes[slices.IndexFunc(p.Nodes, func(n Node) bool { return n.Name == chosen[u] })]
		for m := range p.Units[u].Members {
			for _, request := range p.Units[u].Members[m].Tuners {
				all = append(all, asked{Request: request, member: &p.Units[u].Members[m], node: node})
			}
		}
	}
	return all
}

func (a asked) listens() bool  { return a.Tuner != nil && a.Tuner.Listen != nil }
func (a asked) controls() bool { return a.Tuner != nil && !a.listens() }

// suits judges what a request gets, whatever the others get.
func (a asked) suits(p Problem) bool {
	radio, wish := a.radio, api.Value(a.Tuner, api.TunerRequest{})
	has := slices.ContainsFunc(a.member.HadTuners, func(g api.TunerGrant) bool { return g.Radio == radio.Name })
	wantsDevice := a.Uses || a.listens() || wish.GroupID != nil
	plainExists := slices.ContainsFunc(p.Radios, func(r tuner.Radio) bool { return !r.Device })
	switch {
	case radio.Node != a.node.Name && (a.Collocated || !radio.Reachable || !a.node.corba),
		wish.Radio != nil && *wish.Radio != radio.Name,
		radio.Closed != "" && !has,
		wantsDevice && !radio.Device,
		radio.Device && a.Unsuitable[radio.Name] != "",
		radio.Device && !wantsDevice && wish.Radio == nil && plainExists && !has:
		return false
	case a.Tuner == nil:
		return a.tuner == ""
	}
	t, exists := radio.Tuners[a.tuner]
	if !exists || t.TypeName() != api.Value(wish.Type, api.DefaultTunerType) || wish.GroupID != nil && *wish.GroupID != api.Value(t.GroupID, "") {
		return false
	}
	if a.listens() {
		return t.TypeName() != "TX"
	}
	frequency, rate := *wish.CenterFrequency, api.Value(wish.SampleRate, 0)
	return frequency >= api.Value(t.MinFrequency, 0) && frequency <= api.Value(t.MaxFrequency, math.Inf(1)) &&
		!slices.ContainsFunc(t.FrequencyGaps, func(gap api.Band) bool { return gap.From < frequency && frequency < gap.To }) &&
		rate <= api.Value(t.MaxSampleRate, math.Inf(1)) && (rate == 0 || t.SampleRates == nil || slices.Contains(t.SampleRates, rate)) &&
		!slices.ContainsFunc(radio.Held, func(h tuner.Hold) bool { return !radio.Device || h.Tuner == a.tuner })
}

func (a asked) clashesWith(other asked) bool {
	return a.controls() && other.controls() && a.radio == other.radio && (a.tuner == other.tuner || !a.radio.Device && a.member != other.member)
}

// listenersHaveControllers relies on frequencies that are too far apart for one band to hold two.
func listenersHaveControllers(all []asked) bool {
	return !slices.ContainsFunc(all, func(a asked) bool {
		return a.listens() &&
			!slices.ContainsFunc(a.radio.Held, func(h tuner.Hold) bool { return h.Tuner == a.tuner && h.CenterFrequency == *a.Tuner.CenterFrequency }) &&
			!slices.ContainsFunc(all, func(c asked) bool {
				return c.controls() && c.radio == a.radio && c.tuner == a.tuner && *c.Tuner.CenterFrequency == *a.Tuner.CenterFrequency
			})
	})
}

// tunersExist tries every tuner for each of the requests from i on.
func tunersExist(p Problem, all []asked, i int) bool {
	if i == len(all) {
		return listenersHaveControllers(all)
	}
	for r := range p.Radios {
		for _, name := range []string{"", "t0", "t1", "t2"} {
			all[i].radio, all[i].tuner = &p.Radios[r], name
			if all[i].suits(p) && !slices.ContainsFunc(all[:i], all[i].clashesWith) && tunersExist(p, all, i+1) {
				return true
			}
		}
	}
	return false
}

func validTuners(p Problem, solution Solution) bool {
	all, grants := requestsOn(p, solution.Nodes), slices.Concat(slices.Concat(solution.Tuners...)...)
	if len(grants) != len(all) {
		return false
	}
	for i, grant := range grants {
		all[i].radio, all[i].tuner = &p.Radios[slices.IndexFunc(p.Radios, func(r tuner.Radio) bool { return r.Name == grant.Radio })], grant.Tuner
		if grant.Request != all[i].ID || !all[i].suits(p) || slices.ContainsFunc(all[:i], all[i].clashesWith) {
			return false
		}
	}
	return listenersHaveControllers(all)
}
