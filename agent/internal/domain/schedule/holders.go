package schedule

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"terraform-provider-rh/agent/internal/domain/schedule/placement"
	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/agent/internal/gpp"
	"terraform-provider-rh/internal/api"
)

// A message names the largest few holders, on the few nodes that came closest.
const (
	holdersNamed = 4
	nodesNamed   = 3
)

// Holder is a workload or a process that uses some of what a refused plan needs.
type Holder struct {
	name   string
	amount int64
	// shown is the amount as a message gives it.
	shown string
}

// Measure is one of the quantities that a node can run out of.
type Measure struct {
	cause placement.Cause
	Of    func(gpp.Amount) int64
	show  func(int64) string
}

// Measures are in the order in which messages give them.
var Measures = []Measure{
	{placement.CauseCPU, func(a gpp.Amount) int64 { return int64(a.CPU) }, func(n int64) string { return gpp.Millicores(n).String() + " cores" }},
	{placement.CauseMemory, func(a gpp.Amount) int64 { return a.MemoryMB }, func(n int64) string { return fmt.Sprint(n, " MB") }},
	{placement.CauseDisk, func(a gpp.Amount) int64 { return a.DiskMB }, func(n int64) string { return fmt.Sprint(n, " MB of disk") }},
	{placement.CauseNetwork, func(a gpp.Amount) int64 { return a.NetworkMbps }, func(n int64) string { return fmt.Sprint(n, " Mbit/s") }},
}

// describeHolders says, in a sentence for each node, who has what a refused unit lacks there.
func (v *View) describeHolders(refusal *placement.Refusal, subjects []Subject) string {
	var workloads []state.Workload
	for _, s := range subjects {
		workloads = append(workloads, state.Workload{Spec: s.Spec})
	}
	var sentences []string
	for _, shortage := range refusal.Shortages {
		if len(sentences) == nodesNamed {
			break
		}
		if holders := v.holdersOf(shortage, refusal.Unit, workloads); len(holders) > 0 {
			sentences = append(sentences, "In use on "+shortage.Node+": "+listHolders(holders)+".")
		}
	}
	return strings.Join(sentences, "\n")
}

// holdersOf lists who has what a unit lacks on one node, apart from the workloads that are being placed.
func (v *View) holdersOf(shortage placement.Shortage, unit placement.Unit, subjects []state.Workload) []Holder {
	s, cause := v.NodeInfo(shortage.Node), shortage.Cause
	if cause == placement.CauseResources {
		return v.deviceHolders(s, unit, subjects)
	}
	// A node may also be BUSY for a threshold that has nothing to do with its cores.
	if cause == placement.CauseBusy && !s.Capacity(v.ignoreLoad).Holds(gpp.Amount{CPU: v.Charged(s).Total().CPU}) {
		cause = placement.CauseCPU
	}
	for _, m := range Measures {
		if m.cause == cause {
			return v.RoomHolders(s, m, subjects)
		}
	}
	return nil
}

// RoomHolders lists who takes up a measure on a node: each workload's units, the orphans, and other
// processes.
func (v *View) RoomHolders(s *state.NodeInfo, m Measure, subjects []state.Workload) []Holder {
	// During a roll-out a part has two versions, and is charged the larger.
	charges := map[string]gpp.Ledger{}
	for key, allocations := range v.on(s.Name) {
		if slices.ContainsFunc(subjects, func(c state.Workload) bool { return c.Key() == key }) || allocations[0].Retired && !v.inUse(allocations[0].Name(), subjects) {
			continue
		}
		for _, alloc := range allocations {
			for _, unit := range alloc.ByNode[s.Name] {
				name, charge := unitName(alloc, unit), v.chargeUnit(alloc, unit, s)
				if unit.Reservation != "" && m.cause == placement.CauseCPU {
					// Its users draw on its cores, so they are counted as one.
					name = state.ResourceKey(api.KindReservation, unit.Reservation)
					charges[name] = charges[name].Plus(charge)
				} else {
					charges[name] = charges[name].Max(charge)
				}
			}
		}
	}
	for _, o := range v.orphansBeside(s, subjects) {
		charges[o.HolderName()] = charges[o.HolderName()].Plus(v.chargeOrphans(o))
	}
	amounts := map[string]int64{"other processes": m.Of(gpp.Amount{CPU: s.Capacity(v.ignoreLoad).Subscribed(gpp.Amount{})})}
	for name, charge := range charges {
		amounts[name] = m.Of(charge.Total())
	}
	return newHolders(amounts, m.show)
}

// unitName is that of a reservation, of a component, or of a collocation, which is charged as a whole.
func unitName(alloc *state.Allocation, unit placement.Unit) string {
	switch {
	case unit.IsReservation:
		return alloc.Key()
	case len(unit.Members) > 1:
		return "collocation " + alloc.Name() + "/" + *alloc.Waveform.Component(unit.Members[0].Name).Collocation
	}
	return alloc.Name() + "/" + unit.Members[0].Name
}

// deviceHolders returns the holders of the classes that a unit asks for.
func (v *View) deviceHolders(s *state.NodeInfo, unit placement.Unit, subjects []state.Workload) []Holder {
	classes := map[string]bool{}
	for _, member := range unit.Members {
		for class := range member.Request.Resources {
			classes[class] = true
		}
	}
	var holders []Holder
	held := v.Held(subjects)[s.Name]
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

// LicenseHolders returns the jobs that have licences of a pool now, except those of one waveform.
func (sch *Scheduler) LicenseHolders(pool, except string) []Holder {
	return newHolders(sch.LicensesHeld(pool, except), func(n int64) string { return strconv.FormatInt(n, 10) })
}

// LicensesHeld returns how many licences each of the LicenseHolders has.
func (sch *Scheduler) LicensesHeld(pool, except string) map[string]int64 {
	amounts := map[string]int64{}
	for name := range sch.WithJobs {
		for _, in := range sch.Waveforms.Rows[name].Instances {
			if name != except && in.HasSlot() && !in.HasReleasedLicenses() && !sch.NodeInfo(in.Node).PoweredOff() {
				amounts[name+"/"+in.Component] = max(amounts[name+"/"+in.Component], in.Job.Licenses[pool])
			}
		}
	}
	for _, o := range sch.UnmanagedJobs() {
		if o.Waveform != except {
			amounts[o.HolderName()] += o.Job.Licenses[pool]
		}
	}
	for _, t := range sch.UnconfirmedEnds() {
		amounts["the destroyed "+t.Waveform+" on "+t.Node] += t.Licenses[pool]
	}
	maps.DeleteFunc(amounts, func(_ string, amount int64) bool { return amount == 0 })
	return amounts
}

// newHolders leaves out those that hold nothing.
func newHolders(amounts map[string]int64, show func(int64) string) []Holder {
	var holders []Holder
	for name, amount := range amounts {
		if amount > 0 {
			holders = append(holders, Holder{name, amount, show(amount)})
		}
	}
	return holders
}

// listHolders names the largest holders, and counts the others.
func listHolders(holders []Holder) string {
	slices.SortFunc(holders, func(a, b Holder) int {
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

// HeldBy is a clause to put after the name of what is lacking, or empty if nobody holds any.
func HeldBy(holders []Holder) string {
	if len(holders) == 0 {
		return ""
	}
	return ", held by " + listHolders(holders)
}
