package domain

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"terraform-provider-rh/agent/internal/gpp"
	"terraform-provider-rh/agent/internal/placement"
	"terraform-provider-rh/internal/api"
)

// A message names the largest few holders, on the few nodes that came closest.
const (
	holdersNamed = 4
	nodesNamed   = 3
)

// holder is something that takes up an amount of what another lacks.
type holder struct {
	name   string
	amount int64
	// shown is the amount as a message gives it.
	shown string
}

// measure is one of the quantities that a node can run out of.
type measure struct {
	cause placement.Cause
	of    func(gpp.Amount) int64
	show  func(int64) string
}

var measures = []measure{
	{placement.CauseCPU, func(a gpp.Amount) int64 { return int64(a.CPU) }, func(n int64) string { return gpp.Millicores(n).String() + " cores" }},
	{placement.CauseMemory, func(a gpp.Amount) int64 { return a.MemoryMB }, func(n int64) string { return fmt.Sprint(n, " MB") }},
	{placement.CauseDisk, func(a gpp.Amount) int64 { return a.DiskMB }, func(n int64) string { return fmt.Sprint(n, " MB of disk") }},
	{placement.CauseNetwork, func(a gpp.Amount) int64 { return a.NetworkMbps }, func(n int64) string { return fmt.Sprint(n, " Mbit/s") }},
}

// describeHolders says, in a sentence for each node, who has what a refused unit lacks there.
func (v *view) describeHolders(refusal *placement.Refusal, subjects []subject) string {
	var claims []claim
	for _, s := range subjects {
		claims = append(claims, claim{Spec: s.Spec})
	}
	var sentences []string
	for _, shortage := range refusal.Shortages {
		if len(sentences) == nodesNamed {
			break
		}
		if holders := v.holdersOf(shortage, refusal.Unit, claims); len(holders) > 0 {
			sentences = append(sentences, "In use on "+shortage.Node+": "+listHolders(holders)+".")
		}
	}
	return strings.Join(sentences, "\n")
}

// holdersOf leaves out the subjects, which are the claims that are being placed.
func (v *view) holdersOf(shortage placement.Shortage, unit placement.Unit, subjects []claim) []holder {
	s, cause := v.site(shortage.Node), shortage.Cause
	if cause == placement.CauseResources {
		return v.deviceHolders(s, unit, subjects)
	}
	// A node may also be BUSY for a threshold that has nothing to do with its cores.
	if cause == placement.CauseBusy && !s.capacity(v.calm).Holds(gpp.Amount{CPU: v.charged(s).Total().CPU}) {
		cause = placement.CauseCPU
	}
	for _, m := range measures {
		if m.cause == cause {
			return v.roomHolders(s, m, subjects)
		}
	}
	return nil
}

// roomHolders splits up what chargedBeside sums, and adds the load of other processes.
func (v *view) roomHolders(s *site, m measure, subjects []claim) []holder {
	// During a roll-out a part has two versions, and is charged the larger.
	charges := map[string]gpp.Ledger{}
	for key, stakes := range v.on(s.name) {
		if slices.ContainsFunc(subjects, func(c claim) bool { return c.key() == key }) || stakes[0].Retired && !v.inUse(stakes[0].name(), subjects) {
			continue
		}
		for _, st := range stakes {
			for _, unit := range st.byNode[s.name] {
				name, charge := unitName(st, unit), v.chargeUnit(st, unit, s)
				if unit.Reservation != "" && m.cause == placement.CauseCPU {
					// Its users draw on its cores, so they are counted as one.
					name = claimKey(api.KindReservation, unit.Reservation)
					charges[name] = charges[name].Plus(charge)
				} else {
					charges[name] = charges[name].Max(charge)
				}
			}
		}
	}
	for _, o := range v.orphansBeside(s, subjects) {
		charges[o.holderName()] = charges[o.holderName()].Plus(v.chargeOrphan(o, s))
	}
	amounts := map[string]int64{"other processes": m.of(gpp.Amount{CPU: s.capacity(v.calm).Subscribed(gpp.Amount{})})}
	for name, charge := range charges {
		amounts[name] = m.of(charge.Total())
	}
	return newHolders(amounts, m.show)
}

// unitName is that of a reservation, of a component, or of a collocation, which is charged as a whole.
func unitName(st *stake, unit placement.Unit) string {
	switch {
	case unit.IsReservation:
		return st.key()
	case len(unit.Members) > 1:
		return "collocation " + st.name() + "/" + *st.Waveform.Component(unit.Members[0].Name).Collocation
	}
	return st.name() + "/" + unit.Members[0].Name
}

// deviceHolders returns the holders of the classes that a unit asks for.
func (v *view) deviceHolders(s *site, unit placement.Unit, subjects []claim) []holder {
	classes := map[string]bool{}
	for _, member := range unit.Members {
		for class := range member.Request.Resources {
			classes[class] = true
		}
	}
	var holders []holder
	held := v.held(subjects)[s.name]
	for class := range api.Sorted(classes) {
		amounts := map[string]int64{}
		for _, h := range held {
			var amount int64
			for _, grant := range h.Holding {
				if grant.Class == class {
					amount += grant.Amount
				}
			}
			amounts[h.Holder] = max(amounts[h.Holder], amount)
		}
		holders = append(holders, newHolders(amounts, func(n int64) string { return fmt.Sprint(n, " ", class) })...)
	}
	return holders
}

// licenseHolders returns the jobs that have licences of a pool now, except those of one waveform.
func (d *Core) licenseHolders(pool, except string) []holder {
	amounts := map[string]int64{}
	for name := range d.withJobs {
		for _, in := range d.waveforms.rows[name].Instances {
			if name != except && in.hasSlot() && !in.lentOut() && !d.site(in.Node).off() {
				amounts[name+"/"+in.Component] = max(amounts[name+"/"+in.Component], in.Job.Licenses[pool])
			}
		}
	}
	for _, o := range d.unmanagedJobs() {
		if o.Waveform != except {
			amounts[o.holderName()] += o.Job.Licenses[pool]
		}
	}
	return newHolders(amounts, func(n int64) string { return strconv.FormatInt(n, 10) })
}

// newHolders leaves out those that hold nothing.
func newHolders(amounts map[string]int64, show func(int64) string) []holder {
	var holders []holder
	for name, amount := range amounts {
		if amount > 0 {
			holders = append(holders, holder{name, amount, show(amount)})
		}
	}
	return holders
}

// listHolders names the largest holders, and counts the others.
func listHolders(holders []holder) string {
	slices.SortFunc(holders, func(a, b holder) int {
		return cmp.Or(cmp.Compare(b.amount, a.amount), cmp.Compare(a.name, b.name), cmp.Compare(a.shown, b.shown))
	})
	var named []string
	for _, h := range holders[:min(len(holders), holdersNamed)] {
		named = append(named, h.name+" ("+h.shown+")")
	}
	list := strings.Join(named, ", ")
	if others := len(holders) - len(named); others > 0 {
		list += fmt.Sprintf(" and %d more", others)
	}
	return list
}

// heldBy is a clause to put after the name of what is lacking, or empty if nobody holds any.
func heldBy(holders []holder) string {
	if len(holders) == 0 {
		return ""
	}
	return ", held by " + listHolders(holders)
}
