package placement

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"terraform-provider-rh/agent/internal/domain/schedule/tuner"
)

// listedInFull is how many nodes or neighbours are named before they are tallied.
const listedInFull = 8

// Refusal is why a Problem has no solution.
type Refusal struct {
	// Unit is the one that found no node, Index its place in Problem.Units, and Cause
	// that of the node that came closest. Member is set if the cause lies with one member.
	Unit   Unit
	Index  int
	Cause  Cause
	Member string
	// Request is the member's request for a tuner or a device, if the cause is CauseTuner.
	Request *tuner.Request
	// Reason says what the unit needs and what each node has.
	Reason string
	// Shortages are those of the nodes that Reason names, the closest first.
	Shortages []Shortage
	// Beside, where the unit would fit alone, lists what was placed before it.
	Beside []string
	// OutOfBudget means that the search gave up, and a solution may exist.
	OutOfBudget bool
}

// Shortage is a node that has too little left of something, which Cause names.
type Shortage struct {
	Node  string
	Cause Cause
}

func (r *Refusal) String() string {
	if len(r.Beside) == 0 && r.Cause == CauseTuner && r.OutOfBudget {
		return r.Reason + "\n\nThe solver ran out of search budget, so an assignment of the tuners may exist. Narrow the search by naming the radio of some requests."
	}
	if len(r.Beside) == 0 {
		return r.Reason
	}
	verdict := "It would fit alone, but no arrangement holds everything."
	if r.OutOfBudget {
		verdict = "The solver ran out of search budget, so an arrangement that holds everything may exist. " +
			"Narrow the search with nodes, device_requires or collocations, or add capacity."
	}
	return fmt.Sprintf("%s\n\n%s Those figures are with %s.", r.Reason, verdict, Abridge(r.Beside))
}

// Abridge joins a list, and counts the end of a long one.
func Abridge(parts []string) string {
	return AbridgeFunc(parts, func(part string) string { return part })
}

// AbridgeFunc is Abridge for items that are worded only if they are listed.
func AbridgeFunc[T any](items []T, word func(T) string) string {
	var parts []string
	for _, item := range items[:min(len(items), listedInFull)] {
		parts = append(parts, word(item))
	}
	if len(items) > len(parts) {
		return fmt.Sprintf("%s and %d more", strings.Join(parts, ", "), len(items)-len(parts))
	}
	return strings.Join(parts, ", ")
}

// explain tells why no node takes an item, beside those that are placed.
func (s *solver) explain(it *item) *Refusal {
	if it.constraints != nil && it.constraints.conflict != nil {
		return s.explainConflict(it.constraints.conflict)
	}
	if it.needsTuners() && s.occupancy.radios.started {
		return s.explainTuners(it)
	}
	var rejections []rejection
	for n := range s.nodes {
		if r := s.reject(it, n); r.Cause != CauseNotCandidate {
			rejections = append(rejections, r)
		}
	}
	if len(rejections) == 0 {
		unit := s.units[it.units[0]]
		return &Refusal{Unit: unit, Index: it.units[0], Cause: CauseNotCandidate, Reason: unit.Label + " needs a node, and there is none that it may use"}
	}
	slices.SortStableFunc(rejections, func(a, b rejection) int {
		return cmp.Or(cmp.Compare(b.Cause, a.Cause), cmp.Compare(b.spare, a.spare))
	})

	closest := &rejections[0]
	var needs, offers []string
	var shortages []Shortage
	for i := range rejections {
		r := &rejections[i]
		first := i == 0 || r.Cause != rejections[i-1].Cause
		if !first && len(rejections) > listedInFull {
			continue
		}
		if r.Cause == CauseResources || r.Cause == causeNoProvider {
			s.describeResourceRejection(r, it)
		}
		if first && r.need != "" && (i == 0 || r.Cause != CauseRequires || len(s.units[r.unit].Requires) > 0) {
			needs = including(needs, r.need)
		}
		offer := s.nodes[r.node].Name + " " + r.offer
		if r.Cause == CauseCPU && r.cpu != closest.cpu {
			offer += " and would charge " + r.cpu.String()
		}
		if len(rejections) > listedInFull {
			offer += tally(rejections[i+1:], r.Cause)
		}
		offers = append(offers, offer)
		if r.isShortage() {
			shortages = append(shortages, Shortage{s.nodes[r.node].Name, r.Cause})
		}
	}
	reason := fmt.Sprintf("%s needs %s; %s", s.units[closest.unit].Label, cmp.Or(strings.Join(needs, " and "), "a node that takes new work"), strings.Join(offers, "; "))
	if closest.Cause == causeNoProvider {
		closest.Cause = CauseResources
	}
	return &Refusal{
		Unit: s.units[closest.unit], Index: closest.unit, Cause: closest.Cause, Member: closest.Member, Reason: reason, Shortages: shortages,
		OutOfBudget: s.occupancy.gaveUp(),
	}
}

// explainConflict words an item whose members cannot share any node.
func (s *solver) explainConflict(c *conflict) *Refusal {
	unit := s.units[c.unit]
	bond := "its members share a node"
	if unit.Reservation != "" {
		bond = "the components in reservation " + unit.Reservation + " share a node"
	}
	reason := fmt.Sprintf("%s fits on no node: %s, but %s", unit.Label, bond, c.reason)
	return &Refusal{Unit: unit, Index: c.unit, Cause: CauseConflict, Member: c.member, Reason: reason}
}

// explainCrowding explains why items that each fit alone do not fit together. It keeps at home those
// that can stay, gives each of the others its best node, and reports the first that finds none. If all
// find one, which can happen after a search gave up, they stay placed and it returns nil.
func (s *solver) explainCrowding(items []*item, outOfBudget bool) *Refusal {
	rest := s.keepHomes(items)
	placed := slices.DeleteFunc(slices.Clone(items), func(it *item) bool { return !it.isPlaced() })
	for _, it := range rest {
		if o := s.best(it, unbounded); o.cost != nil {
			s.take(it, o)
			placed = append(placed, it)
			continue
		}
		refusal := s.explain(it)
		refusal.OutOfBudget = refusal.OutOfBudget || outOfBudget
		for _, other := range placed {
			for _, u := range other.units {
				refusal.Beside = append(refusal.Beside, s.units[u].Label+" on "+s.nodes[s.at[u]].Name)
			}
		}
		return refusal
	}
	return nil
}

var shortcomings = map[Cause]string{
	CauseClosed:         "taking no new work",
	CauseLabels:         "without the labels",
	CauseRoleLabel:      "without the role's label",
	CausePort:           "on which the port is in use",
	CauseExclusion:      "ruled out by an exclusion",
	CauseRole:           "with no place left in the role",
	causeNoProvider:     "without such a provider",
	CauseResources:      "that cannot give the resources",
	CauseNetwork:        "with no more bandwidth free",
	CauseDisk:           "with no more disk free",
	CauseOS:             "with the wrong os",
	CauseProcessor:      "with the wrong processor",
	CauseRequires:       "whose deployer_requires do not match",
	CauseAffinity:       "without such CPUs",
	CauseRTPrio:         "that cannot grant the rtprio",
	CauseMemlock:        "that cannot grant the memlock",
	CauseMount:          "without the mounts",
	CauseValgrind:       "without valgrind",
	CauseUnisolated:     "without allow_unisolated",
	CauseSecrets:        "whose isolation is incomplete",
	CauseImplementation: "that suit no implementation",
	CauseCORBA:          "for lack of a corba_address",
	CauseBusy:           "BUSY",
	CauseMemory:         "with no more memory free",
	CauseCPU:            "with no more cores free",
}

func tally(others []rejection, cause Cause) string {
	count := 0
	for count < len(others) && others[count].Cause == cause {
		count++
	}
	switch count {
	case 0:
		return ""
	case 1:
		return fmt.Sprintf(" (and 1 other node %s)", shortcomings[cause])
	}
	return fmt.Sprintf(" (and %d other nodes %s)", count, shortcomings[cause])
}
