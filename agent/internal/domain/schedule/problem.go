package schedule

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"terraform-provider-rh/agent/internal/domain/schedule/placement"
	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/agent/internal/gpp"
	"terraform-provider-rh/internal/api"
)

// Subject is a workload to place. Pins fixes the node, and perhaps the holdings, of some or all of its
// parts.
type Subject struct {
	api.Proposal
	Pins state.Layout
	// MayStayAsIs lets what is pinned where it runs stay, even if the node no longer suits it.
	MayStayAsIs bool
	// pinsAllReplicas says that the per_node replicas are just those in Pins. MayStayAsIs implies it.
	pinsAllReplicas bool
	// rebalanceFrom is set to have the parts that are not pinned evened out, from where it has them.
	rebalanceFrom state.Layout
	// leavesAbsent lets only the pinned holdings have hardware that is absent.
	leavesAbsent bool
}

// Problem turns the placing of subjects into the solver's terms. The problem's Nodes are overwritten by
// the next call.
func (v *View) Problem(subjects ...Subject) (placement.Problem, *Misfit) {
	complete, m := v.withReplicas(subjects)
	if m != nil {
		return placement.Problem{}, m
	}
	return v.problemOf(complete)
}

// problemOf is Problem for subjects whose per_node components have their replicas.
func (v *View) problemOf(subjects []Subject) (placement.Problem, *Misfit) {
	var p placement.Problem
	var workloads []state.Workload
	for _, s := range subjects {
		c := v.sch.proposedWorkload(s.Proposal, state.Layout{})
		units, links := c.Units(), outerLinksOf(s.Waveform)
		for i := range units {
			if m := v.addConstraints(&units[i], s, links, subjects); m != nil {
				return p, m
			}
		}
		if s.Waveform != nil {
			if m := cmp.Or(v.checkPools(s), v.checkLicensesOfRunning(s.Proposal)); m != nil {
				return p, m
			}
			if state.HasThrottled(s.Waveform) && !v.allRun {
				v.relaxForQueuedJobs(units, s.Waveform)
			}
			p.Edges = append(p.Edges, edges(*s.Waveform, units, len(p.Units))...)
		}
		workloads, p.Units = append(workloads, c), append(p.Units, units...)
	}
	p.Nodes, p.Residents = v.solverNodes(subjects, workloads, p.Units), v.residents(workloads, p.Units)
	p.Residents = append(p.Residents, v.portResidents(workloads, p.Units)...)
	joinMeshes(p.Units, subjects)
	v.addInventories(&p, subjects, workloads)
	v.addRadios(&p, workloads)
	return p, nil
}

// addConstraints adds to a unit its pins, its measured load, and what its reservation and its peers
// require.
func (v *View) addConstraints(unit *placement.Unit, s Subject, links map[string][]outerLink, subjects []Subject) *Misfit {
	v.measure(unit, s.Name)
	for i := range unit.Members {
		member := &unit.Members[i]
		unit.Pin = cmp.Or(unit.Pin, s.Pins.Placement[member.Name])
		if holding := s.Pins.Holdings[member.Name]; holding != nil && s.Pins.Placement[member.Name] != "" {
			member.Holding, member.ChosenTuners, member.Fixed = holding.Resources(), holding.Tuners(), true
		} else if s.leavesAbsent {
			member.HadTuners = nil // They would let it keep a radio that is unplugged.
		}
		member.Holding = v.followRenames(cmp.Or(s.Pins.Placement[member.Name], member.Home), member.Holding)
	}
	startFrom(unit, s.rebalanceFrom)
	if s.MayStayAsIs && unit.Pin != "" && unit.Pin == unit.Members[0].Home {
		v.dropNodeConstraints(unit)
		return nil
	}
	v.admitDevice(unit, s.Waveform)
	if unit.IsReservation {
		v.pinReservation(unit, subjects)
	} else if unit.Reservation != "" {
		if m := v.bindToReservation(unit, s, subjects); m != nil {
			return m
		}
	}
	return v.findPeers(unit, links, subjects)
}

// dropNodeConstraints lets a unit stay on a node that no longer suits it. It keeps the unit's demand, its tuners and
// its anti-affinity, which still affect other units.
func (v *View) dropNodeConstraints(unit *placement.Unit) {
	spec := v.NodeInfo(unit.Pin).Spec()
	unit.Requires = spec.DeployerRequires
	for i, m := range unit.Members {
		needs := &placement.Needs{Demand: m.Demand, Implementations: m.Implementations, Request: m.Request, Mesh: m.Mesh, AntiAffinity: m.AntiAffinity}
		needs.KeepsTuners = len(m.Tuners) > 0
		if _, labelled := spec.Labels[api.Value(m.Role, placement.Role{}).Label]; m.Role != nil && m.Role.Label != "" && !labelled {
			needs.Role = nil
		}
		unit.Members[i].Needs = needs
	}
}

// pinReservation keeps a reservation on its node for as long as that node suits it, so that it changes
// size in place.
func (v *View) pinReservation(unit *placement.Unit, subjects []Subject) {
	if home := unit.Members[0].Home; home != "" && unit.Pin == "" {
		if node := v.solverNode(v.NodeInfo(home), allReplace(subjects)); unit.Mismatch(&node).Cause == placement.CauseNone {
			unit.Pin = home
		}
	}
}

// bindToReservation gives a collocation the node and the device_requires of its reservation.
func (v *View) bindToReservation(unit *placement.Unit, s Subject, subjects []Subject) *Misfit {
	refuse := func(format string, args ...any) *Misfit {
		collocation := *s.Waveform.Component(unit.Members[0].Name).Collocation
		return &Misfit{Problem: api.Problem{
			Path:    api.Path{"collocations", collocation, "reservation"},
			Message: fmt.Sprintf("%s needs reservation %s, ", unit.Label, unit.Reservation) + fmt.Sprintf(format, args...),
		}, unit: unit}
	}
	var r state.Workload
	beside := slices.IndexFunc(subjects, func(s Subject) bool { return s.Reservation != nil && s.Name == unit.Reservation })
	if beside >= 0 {
		r.Spec = subjects[beside].Spec
	} else if alloc := v.latest(api.KindReservation, unit.Reservation); alloc != nil {
		r = alloc.Workload
	}
	old, _ := v.sch.replacedWorkload(s.Proposal)
	node := r.Placement[unit.Reservation]
	switch {
	case r.Reservation == nil:
		return refuse("which does not exist. If it is in this configuration, refer to it as rh_hostcollocation_reservation.NAME.name, so that it is planned first")
	case r.Retired && (old.Waveform == nil || !old.Waveform.Uses(unit.Reservation)):
		return refuse("which is destroyed and takes no new users")
	case len(unit.Requires) > 0 && len(r.Reservation.DeviceRequires) > 0 && !maps.Equal(unit.Requires, r.Reservation.DeviceRequires):
		return refuse("which requires %s, while the collocation requires %s", api.FormatPairs(r.Reservation.DeviceRequires), api.FormatPairs(unit.Requires))
	case beside >= 0:
	// Its reservation has moved away, but the unit can run nowhere else and so stays.
	case unit.Pin != "" && unit.Pin == unit.Members[0].Home && v.leaving(v.NodeInfo(unit.Pin), s.Waveform.Replaces()) != "":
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

func (v *View) solverNodes(subjects []Subject, workloads []state.Workload, units []placement.Unit) []placement.Node {
	// held is what the subjects have now and would give up.
	held, there := map[string]gpp.Ledger{}, map[string]bool{}
	for i, s := range subjects {
		if old, ok := v.sch.replacedWorkload(s.Proposal); ok {
			alloc := state.NewAllocation(old)
			for node := range alloc.ByNode {
				held[node] = held[node].Plus(v.charge(alloc, v.NodeInfo(node)))
				there[node] = true
			}
		}
		orphans := map[string][]state.Orphan{}
		for _, o := range v.sch.reclaimable(s.Proposal) {
			there[o.Node] = true
			if o.Runs() {
				orphans[o.Node] = append(orphans[o.Node], o)
			}
		}
		for node := range orphans {
			held[node] = held[node].Max(v.chargeOrphans(orphans[node]...))
		}
		for _, alloc := range v.allocations(workloads[i].Key()) {
			for node := range alloc.ByNode {
				there[node] = true
			}
		}
	}
	for i, s := range subjects {
		v.countAsHeld(held, s.Proposal, workloads[i], workloads)
	}
	nodes, replacing := v.sch.nodeBuffer[:0], allReplace(subjects)
	nodeInfos, wholeFleet := v.candidateNodes(units)
	offers, allShared := v.offersFor(nodeInfos, wholeFleet), len(there)+len(v.plan.touched) == 0
	for i, s := range nodeInfos {
		shared := offers != nil && (allShared || !there[s.Name] && !v.plan.touched[s.Name])
		if shared && v.sch.Now.Before(offers[i].Until) {
			nodes = append(nodes, offers[i].Node)
			continue
		}
		node := v.solverNode(s, replacing)
		node.Others, node.Held = v.ChargedBeside(s, workloads, there[s.Name]), held[s.Name]
		nodes = append(nodes, node)
		if shared {
			offers[i] = v.offer(s, node)
		}
	}
	v.sch.nodeBuffer = nodes
	return nodes
}

// candidateNodes returns every node that the units could use, or an explanation mention.
func (v *View) candidateNodes(units []placement.Unit) (nodeInfos []*state.NodeInfo, anywhere bool) {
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
		nodeInfos = slices.Clone(v.sch.AllNodes())
		for name := range v.plan.nodeInfos {
			named[name] = true
		}
	}
	for name := range api.Sorted(named) {
		if i, listed := slices.BinarySearchFunc(nodeInfos, name, func(s *state.NodeInfo, name string) int { return strings.Compare(s.Name, name) }); listed {
			nodeInfos[i] = v.NodeInfo(name)
		} else {
			nodeInfos = slices.Insert(nodeInfos, i, v.NodeInfo(name))
		}
	}
	return nodeInfos, anywhere
}

// edges returns a waveform's connections, between units that stand from first on in a problem.
func edges(spec api.WaveformSpec, units []placement.Unit, first int) []placement.Edge {
	if len(spec.Connections)+len(spec.Links()) == 0 {
		return nil
	}
	unitOf := map[string]int{}
	for i, unit := range units {
		for _, member := range unit.Members {
			unitOf[member.Name] = first + i
		}
	}
	var all []placement.Edge
	join := func(one, other string) {
		a, knowsA := unitOf[one]
		if b, knowsB := unitOf[other]; knowsA && knowsB && a != b {
			all = append(all, placement.Edge{A: a, B: b, Weight: 1})
		}
	}
	for _, stream := range spec.Streams() {
		for _, dialer := range stream.Dialers {
			join(stream.Listener, dialer)
		}
	}
	for _, l := range spec.Links() {
		join(l.Uses.Component, l.Provides.Component)
	}
	return all
}
