package domain

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"terraform-provider-rh/agent/internal/gpp"
	"terraform-provider-rh/agent/internal/placement"
	"terraform-provider-rh/internal/api"
)

// subject is something to place. The parts that pins places go to those nodes, and hold
// what it says, if it says anything of them.
type subject struct {
	api.Proposal
	pins layout
	// excused lets what is pinned where it runs stay, even if the node no longer suits it.
	excused bool
}

// problem turns the placing of subjects in v into the solver's terms. Its nodes are
// good until the next call.
func (v *view) problem(subjects ...subject) (placement.Problem, *misfit) {
	var p placement.Problem
	var claims []claim
	for _, s := range subjects {
		c := v.d.proposed(s.Proposal, layout{})
		units := c.units()
		for i := range units {
			if m := v.settle(&units[i], s, subjects); m != nil {
				return p, m
			}
		}
		if s.Waveform != nil {
			if m := cmp.Or(v.checkPools(s), v.checkLicensesOfRunning(s.Proposal)); m != nil {
				return p, m
			}
			if hasThrottled(s.Waveform) && !v.allRun {
				v.relieve(units, s.Waveform)
			}
			p.Edges = append(p.Edges, edges(*s.Waveform, units, len(p.Units))...)
		}
		claims, p.Units = append(claims, c), append(p.Units, units...)
	}
	p.Nodes, p.Residents = v.solverNodes(subjects, claims, p.Units), v.residents(claims, p.Units)
	v.addInventories(&p, claims)
	return p, nil
}

// settle adds to a unit what follows from the rest of the fleet.
func (v *view) settle(unit *placement.Unit, s subject, subjects []subject) *misfit {
	v.measure(unit, s.Name)
	for i := range unit.Members {
		member := &unit.Members[i]
		unit.Pin = cmp.Or(unit.Pin, s.pins.Placement[member.Name])
		if holding := s.pins.Holdings[member.Name]; holding != nil && s.pins.Placement[member.Name] != "" {
			member.Holding, member.Fixed = holding, true
		}
	}
	if s.excused && unit.Pin != "" && unit.Pin == unit.Members[0].Home {
		v.excuse(unit)
		return nil
	}
	if unit.IsReservation {
		v.root(unit, subjects)
	} else if unit.Reservation != "" {
		if m := v.bind(unit, s, subjects); m != nil {
			return m
		}
	}
	return v.findPeers(unit, s.Spec)
}

// excuse keeps of a unit what bears on others.
func (v *view) excuse(unit *placement.Unit) {
	spec := v.site(unit.Pin).spec()
	unit.Requires = spec.DeployerRequires
	for i, m := range unit.Members {
		needs := &placement.Needs{Demand: m.Demand, Implementations: m.Implementations, Request: m.Request, Mesh: m.Mesh, Company: m.Company}
		if _, labelled := spec.Labels[api.Value(m.Role, placement.Role{}).Label]; m.Role != nil && m.Role.Label != "" && !labelled {
			needs.Role = nil
		}
		unit.Members[i].Needs = needs
	}
}

// root keeps a reservation on its node for as long as it may be there, so that
// it changes size in place.
func (v *view) root(unit *placement.Unit, subjects []subject) {
	if home := unit.Members[0].Home; home != "" && unit.Pin == "" {
		if node := v.solverNode(v.site(home), allReplace(subjects)); unit.Mismatch(&node).Cause == placement.CauseNone {
			unit.Pin = home
		}
	}
}

// bind gives a collocation the node and the device_requires of its reservation.
func (v *view) bind(unit *placement.Unit, s subject, subjects []subject) *misfit {
	refuse := func(format string, args ...any) *misfit {
		collocation := *s.Waveform.Component(unit.Members[0].Name).Collocation
		return &misfit{Problem: api.Problem{
			Path:    api.Path{"collocations", collocation, "reservation"},
			Message: fmt.Sprintf("%s needs reservation %s, ", unit.Label, unit.Reservation) + fmt.Sprintf(format, args...),
		}, unit: unit}
	}
	var r claim
	beside := slices.IndexFunc(subjects, func(s subject) bool { return s.Reservation != nil && s.Name == unit.Reservation })
	if beside >= 0 {
		r.Spec = subjects[beside].Spec
	} else if st := v.latest(api.KindReservation, unit.Reservation); st != nil {
		r = st.claim
	}
	old, _ := v.d.replaced(s.Proposal)
	node := r.Placement[unit.Reservation]
	switch {
	case r.Reservation == nil:
		return refuse("which does not exist. If it is in this configuration, refer to it as rh_hostcollocation_reservation.NAME.name, so that it is planned first")
	case r.Retired && (old.Waveform == nil || !old.Waveform.Uses(unit.Reservation)):
		return refuse("which is destroyed and takes no new users")
	case len(unit.Requires) > 0 && len(r.Reservation.DeviceRequires) > 0 && !maps.Equal(unit.Requires, r.Reservation.DeviceRequires):
		return refuse("which requires %s, while the collocation requires %s", api.FormatPairs(r.Reservation.DeviceRequires), api.FormatPairs(unit.Requires))
	case beside >= 0:
	// It has been left behind by its reservation, and can run nowhere else.
	case unit.Pin != "" && unit.Pin == unit.Members[0].Home && v.leaving(v.site(unit.Pin), s.Waveform.Replaces()) != "":
	case unit.Owner.Candidates != nil && !slices.Contains(unit.Owner.Candidates, node):
		return refuse("which is on %s, and that is not among the waveform's nodes", node)
	case unit.Pin != "" && unit.Pin != node:
		return refuse("which is on %s and not on %s", node, unit.Pin)
	default:
		unit.Pin = node
	}
	if len(unit.Requires) == 0 {
		unit.Requires = r.Reservation.DeviceRequires
	}
	return nil
}

func (v *view) solverNodes(subjects []subject, claims []claim, units []placement.Unit) []placement.Node {
	// held is what the subjects have now and would give up.
	held, there := map[string]gpp.Ledger{}, map[string]bool{}
	for i, s := range subjects {
		if old, ok := v.d.replaced(s.Proposal); ok {
			st := newStake(old)
			for node := range st.byNode {
				held[node] = held[node].Plus(v.charge(st, v.site(node)))
				there[node] = true
			}
		}
		for _, o := range v.d.reclaimable(s.Proposal) {
			held[o.node] = held[o.node].Plus(v.chargeOrphan(o, v.site(o.node)))
			there[o.node] = true
		}
		for _, st := range v.stakes(claims[i].key()) {
			for node := range st.byNode {
				there[node] = true
			}
		}
	}
	for i, s := range subjects {
		v.countAsHeld(held, s.Proposal, claims[i], claims)
	}
	nodes, replacing := v.d.nodeBuffer[:0], allReplace(subjects)
	sites, wholeFleet := v.sitesFor(units)
	offers, allShared := v.offersFor(sites, wholeFleet), len(there)+len(v.plan.touched) == 0
	for i, s := range sites {
		shared := offers != nil && (allShared || !there[s.name] && !v.plan.touched[s.name])
		if shared && v.d.Now.Before(offers[i].until) {
			nodes = append(nodes, offers[i].Node)
			continue
		}
		node := v.solverNode(s, replacing)
		node.Others, node.Held = v.chargedBeside(s, claims, there[s.name]), held[s.name]
		if nodes = append(nodes, node); shared {
			offers[i] = v.offer(s, node)
		}
	}
	v.d.nodeBuffer = nodes
	return nodes
}

// sitesFor returns every node that the units could use, or an explanation mention.
func (v *view) sitesFor(units []placement.Unit) (sites []*site, anywhere bool) {
	named := map[string]bool{}
	var last *placement.Owner
	for _, unit := range units {
		switch {
		case unit.Pin != "":
			named[unit.Pin] = true
		case unit.Owner != last:
			last, anywhere = unit.Owner, anywhere || unit.Owner.Candidates == nil
			for _, name := range unit.Owner.Candidates {
				named[name] = true
			}
		}
	}
	if anywhere {
		sites = slices.Clone(v.d.allSites())
		for name := range v.plan.sites {
			named[name] = true
		}
	}
	for name := range api.Sorted(named) {
		if i, listed := slices.BinarySearchFunc(sites, name, func(s *site, name string) int { return strings.Compare(s.name, name) }); listed {
			sites[i] = v.site(name)
		} else {
			sites = slices.Insert(sites, i, v.site(name))
		}
	}
	return sites, anywhere
}
