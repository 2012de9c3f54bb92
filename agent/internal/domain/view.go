package domain

import (
	"iter"
	"slices"

	"terraform-provider-rh/agent/internal/gpp"
	"terraform-provider-rh/agent/internal/placement"
	"terraform-provider-rh/internal/api"
)

// view is the fleet as it is, or as it will be. It lasts for one step of the core.
type view struct {
	d     *Core
	books *books
	// plan lies over the books and the sites, and may be empty.
	plan *overlay
	// attempt is set if slow problems are to be solved outside the core.
	attempt *Attempt
	// calm leaves out all that passes by itself: measured load and lost contact.
	calm bool
	// allRun charges the jobs that wait as if they ran. Otherwise costless has what stands
	// in for their needs.
	allRun bool
	// noneRun charges no job that the queue could hold back.
	noneRun  bool
	costless map[*placement.Needs]*placement.Needs
	// without holds the nodes that a question takes out.
	without map[string]bool
}

// viewNow is what is held at this moment.
func (d *Core) viewNow() *view {
	d.book()
	return &view{d: d, books: d.now, plan: &overlay{}, costless: map[*placement.Needs]*placement.Needs{}}
}

// viewAhead is what will be held when the roll-outs under way have ended.
func (d *Core) viewAhead() *view {
	v := d.viewNow()
	v.books = d.ahead
	return v
}

func (v *view) site(name string) *site {
	if s := v.plan.sites[name]; s != nil {
		return s
	}
	return v.d.site(name)
}

func (v *view) stakes(key string) []*stake {
	if stakes, planned := v.plan.stakes[key]; planned {
		return stakes
	}
	return v.books.stakes[key]
}

// latest returns the claim that a waveform or a reservation is heading for, or nil.
func (v *view) latest(kind api.Kind, name string) *stake {
	if stakes := v.stakes(claimKey(kind, name)); len(stakes) > 0 {
		return stakes[len(stakes)-1]
	}
	return nil
}

// on ranges over the claims on a node, and about over those with a topic.
func (v *view) on(node string) iter.Seq2[string, []*stake] {
	return v.among(v.books.on[node], v.plan.on[node])
}

func (v *view) about(topic string) iter.Seq2[string, []*stake] {
	return v.among(v.books.about[topic], v.plan.about[topic])
}

func (v *view) among(booked, planned map[string]bool) iter.Seq2[string, []*stake] {
	return func(yield func(string, []*stake) bool) {
		for key := range booked {
			if _, hidden := v.plan.stakes[key]; !hidden && !yield(key, v.books.stakes[key]) {
				return
			}
		}
		for key := range planned {
			if !yield(key, v.plan.stakes[key]) {
				return
			}
		}
	}
}

func (v *view) connected(s *site) bool { return v.d.Now.Sub(s.link.heard) < v.d.downAfter }

// measure gives the members of a unit their load at home.
func (v *view) measure(unit *placement.Unit, waveform string) {
	for i := range unit.Members {
		m := &unit.Members[i]
		if m.Measured = nil; m.Home != "" && !v.calm && !unit.IsReservation {
			if l := v.d.links[m.Home]; l != nil {
				m.Measured = l.cores[componentKey{waveform, m.Name}]
			}
		}
	}
}

// charge returns what one stake costs on a node.
func (v *view) charge(st *stake, s *site) (ledger gpp.Ledger) {
	for _, unit := range st.byNode[s.name] {
		ledger = ledger.Plus(v.chargeUnit(st, unit, s))
	}
	return ledger
}

func (v *view) chargeUnit(st *stake, unit placement.Unit, s *site) gpp.Ledger {
	v.measure(&unit, st.name())
	if st.throttled && !v.allRun {
		unit, _ = v.relieved(unit, st.Waveform)
	}
	return unit.Charge(&placement.Node{Machine: s.machine, GPP: s.capacity(v.calm)})
}

// charged sums all that is on a node.
func (v *view) charged(s *site) gpp.Ledger { return v.chargedBeside(s, nil, false) }

// chargedBeside leaves out the claims that are being placed anew. Unless it is told
// that one is on the node, it may return a sum that it has kept.
func (v *view) chargedBeside(s *site, subjects []claim, there bool) gpp.Ledger {
	sums := v.books.sums
	if v.plan.touched[s.name] {
		sums = v.plan.sums
	}
	keep := !there && len(s.link.orphans) == 0 && !v.calm && !v.allRun
	if kept, ok := sums[s.name]; keep && ok && kept.changes == s.link.changes {
		return kept.Ledger
	}
	var total gpp.Ledger
	for key, stakes := range v.on(s.name) {
		if there && slices.ContainsFunc(subjects, func(c claim) bool { return c.key() == key }) {
			continue
		}
		// A retired reservation goes with its last user.
		if stakes[0].Retired {
			if keep = false; !v.inUse(stakes[0].name(), subjects) {
				continue
			}
		}
		var held gpp.Ledger
		for _, st := range stakes {
			held = held.Max(v.charge(st, s))
		}
		total = total.Plus(held)
	}
	for _, o := range v.orphansBeside(s, subjects) {
		total = total.Plus(v.chargeOrphan(o, s))
	}
	if keep && (s.agent != nil || s.node != nil) {
		sums[s.name] = sum{total, s.link.changes}
	}
	return total
}

func (v *view) inUse(reservation string, subjects []claim) bool {
	for key := range v.about(uses(api.KindReservation, reservation)) {
		if !slices.ContainsFunc(subjects, func(c claim) bool { return c.key() == key }) {
			return true
		}
	}
	return slices.ContainsFunc(subjects, func(c claim) bool { return c.Waveform != nil && c.Waveform.Uses(reservation) })
}
