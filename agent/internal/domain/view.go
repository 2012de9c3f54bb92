package domain

import (
	"slices"

	"terraform-provider-rh/agent/internal/gpp"
	"terraform-provider-rh/agent/internal/implementation"
	"terraform-provider-rh/agent/internal/placement"
	"terraform-provider-rh/internal/api"
)

// view is the fleet as it is, or as it will be. It lives only while the lock is held.
type view struct {
	d     *Domain
	nodes map[string]viewNode
	// claims has two entries under a key where a roll-out holds two versions.
	claims map[string][]claim
	// deferred holds the waveforms whose placement the plan leaves to the apply.
	deferred map[string]bool
	// calm leaves out all that passes by itself: measured load and lost contact.
	calm bool
}

// viewNode is an rh_node.
type viewNode struct {
	spec    api.NodeSpec
	retired bool
	// planned is set if it is only in a plan so far, with these values unknown.
	planned bool
	unknown api.Paths
}

// viewNow is what is held at this moment.
func (d *Domain) viewNow() *view {
	return d.newView((*waveform).versions)
}

// viewAhead is what will be held when the roll-outs under way have ended.
func (d *Domain) viewAhead() *view {
	return d.newView(func(w *waveform) []*version {
		if target := w.target(); target != nil {
			return []*version{target}
		}
		return nil
	})
}

func (d *Domain) newView(versions func(*waveform) []*version) *view {
	v := &view{d: d, nodes: map[string]viewNode{}, claims: map[string][]claim{}, deferred: map[string]bool{}}
	for name, n := range d.nodes.rows {
		v.nodes[name] = viewNode{spec: n.Spec, retired: n.Retired}
	}
	for _, r := range d.reservations.rows {
		v.set(r.claim())
	}
	for name, w := range d.waveforms.rows {
		key := claimKey(api.KindWaveform, name)
		for _, version := range versions(w) {
			v.claims[key] = append(v.claims[key], w.claim(version))
		}
	}
	return v
}

func (v *view) set(c claim) { v.claims[c.key()] = []claim{c} }

// overlay makes the changes that were planned, in the order given.
func (v *view) overlay(memos []*memo) *view {
	for _, m := range memos {
		key := claimKey(m.Kind, m.Name)
		switch {
		case m.Node != nil:
			v.nodes[m.Name] = viewNode{spec: *m.Node, planned: true, unknown: m.Unknown}
		case m.Kind == api.KindNode:
			v.nodes[m.Name] = viewNode{spec: v.nodes[m.Name].spec, retired: true}
		case m.Empty() && m.Kind == api.KindReservation:
			v.claims[key][0].Retired = true
		case m.Empty():
			delete(v.claims, key)
		case m.Kind == api.KindReservation:
			v.set(v.d.proposed(m.Proposal, m.Placement))
		default:
			if v.deferred[m.Name] = m.Placement == nil; m.Placement != nil {
				v.set(v.d.proposed(m.Proposal, m.Placement))
			}
		}
	}
	return v
}

func (v *view) reservation(name string) (claim, bool) {
	if claims := v.claims[claimKey(api.KindReservation, name)]; len(claims) > 0 {
		return claims[0], true
	}
	return claim{}, false
}

// undecided says why nothing can be said yet of what a node could take, or is empty.
func (v *view) undecided(name string) string {
	switch n := v.nodes[name]; {
	case n.planned && v.d.agents.rows[name] == nil:
		return "node " + name + " has not joined yet"
	case slices.ContainsFunc(api.NodeDecidingPaths, n.unknown.Touch):
		return "node " + name + " has attributes that are not known until apply"
	}
	return ""
}

func (v *view) facts(node string) api.Facts {
	if a := v.d.agents.rows[node]; a != nil {
		return a.Facts
	}
	return api.Facts{}
}

func (v *view) platform(node string) implementation.Platform {
	spec, facts := v.nodes[node].spec, v.facts(node)
	return implementation.Platform{Hardware: spec.Hardware(facts.Hardware), OSVersion: facts.OSVersion, Properties: spec.DeviceProperties, Interfaces: facts.Interfaces}
}

func (v *view) capacity(node string) gpp.Node {
	var load api.Load
	if l := v.d.links[node]; l != nil && !v.calm {
		load = l.load
	}
	return gpp.NewNode(v.nodes[node].spec, v.facts(node).Hardware, load)
}

func (v *view) connected(node string) bool {
	l := v.d.links[node]
	return l != nil && l.connected()
}

func (v *view) measured(node string, component componentKey) *gpp.Millicores {
	if l := v.d.links[node]; l != nil && !v.calm {
		if cores, ok := l.cores[component]; ok {
			return gpp.Optional(&cores)
		}
	}
	return nil
}

// ledgers is a sum of charges by node.
type ledgers map[string]gpp.Ledger

func (l ledgers) merge(other ledgers, how func(a, b gpp.Ledger) gpp.Ledger) {
	for node, ledger := range other {
		l[node] = how(l[node], ledger)
	}
}

// charges returns what one claim costs where it is placed.
func (v *view) charges(c claim) ledgers {
	sum := ledgers{}
	for _, unit := range v.units(c) {
		if node, ok := c.Placement[unit.Members[0].Name]; ok {
			sum[node] = sum[node].Plus(unit.Charge(&placement.Node{Name: node, Platform: v.platform(node), GPP: v.capacity(node)}))
		}
	}
	return sum
}

// chargesWithout sums every claim but those that are being placed anew.
func (v *view) chargesWithout(subjects ...claim) ledgers {
	skipped := map[string]bool{}
	for _, subject := range subjects {
		skipped[subject.key()] = true
	}
	remaining := slices.Clone(subjects)
	for key, claims := range v.claims {
		if !skipped[key] {
			remaining = append(remaining, claims...)
		}
	}
	// A retired reservation goes with its last user.
	abandoned := func(c claim) bool {
		return c.Retired && !slices.ContainsFunc(remaining, func(user claim) bool {
			return user.Waveform != nil && user.Waveform.Uses(c.Reservation.Name)
		})
	}

	sum := ledgers{}
	for key, claims := range v.claims {
		if skipped[key] || abandoned(claims[0]) {
			continue
		}
		held := ledgers{}
		for _, c := range claims {
			held.merge(v.charges(c), gpp.Ledger.Max)
		}
		sum.merge(held, gpp.Ledger.Plus)
	}
	return sum
}
