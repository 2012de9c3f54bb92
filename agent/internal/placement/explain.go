package placement

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"terraform-provider-rh/agent/internal/gpp"
	"terraform-provider-rh/internal/api"
)

// listedInFull is how many nodes or neighbours are named before they are tallied.
const listedInFull = 8

// Refusal is why a Problem has no solution.
type Refusal struct {
	// Unit is the one that found no node, and Cause that of the node that came
	// closest. Member is set if the cause lies with one member.
	Unit   Unit
	Cause  Cause
	Member string
	// Reason says what the unit needs and what each node has.
	Reason string
	// Beside, where the unit would fit alone, lists what was placed before it.
	Beside []string
	// OutOfBudget means that the search gave up, and a solution may exist.
	OutOfBudget bool
}

func (r *Refusal) String() string {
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
	if len(parts) > listedInFull {
		return fmt.Sprintf("%s and %d more", strings.Join(parts[:listedInFull], ", "), len(parts)-listedInFull)
	}
	return strings.Join(parts, ", ")
}

// rejection is why one node does not take an item.
type rejection struct {
	node   Node
	unit   Unit
	member Member
	cause  Cause
	cost   gpp.Amount
	left   gpp.Amount
}

// explain tells why no node takes it, with used added to the nodes' charges.
func (p Problem) explain(it item, used []gpp.Amount) *Refusal {
	var rejections []rejection
	for n := range p.Nodes {
		if r := p.reject(it, n, used[n]); r.cause != CauseNotCandidate {
			rejections = append(rejections, r)
		}
	}
	if len(rejections) == 0 {
		unit := p.Units[it.units[0]]
		return &Refusal{Unit: unit, Cause: CauseNotCandidate, Reason: unit.Label + " needs a node, and there is none that it may use"}
	}
	slices.SortStableFunc(rejections, func(a, b rejection) int {
		return cmp.Or(cmp.Compare(b.cause, a.cause), cmp.Compare(b.spare(), a.spare()))
	})

	closest := rejections[0]
	var needs, offers []string
	for i, r := range rejections {
		first := i == 0 || r.cause != rejections[i-1].cause
		if need := r.need(); need != "" && first && (i == 0 || r.cause != CauseRequires || len(r.unit.Requires) > 0) {
			needs = append(needs, need)
		}
		if first || len(rejections) <= listedInFull {
			offers = append(offers, r.node.Name+" "+r.offer(closest))
		}
		if first && len(rejections) > listedInFull {
			offers[len(offers)-1] += tally(rejections[i+1:], r.cause)
		}
	}
	reason := fmt.Sprintf("%s needs %s; %s", closest.unit.Label, cmp.Or(strings.Join(needs, " and "), "a node that takes new work"), strings.Join(offers, "; "))
	return &Refusal{Unit: closest.unit, Cause: closest.cause, Member: closest.member.Name, Reason: reason}
}

func (p Problem) reject(it item, n int, used gpp.Amount) rejection {
	r := rejection{node: p.Nodes[n]}
	for _, u := range it.units {
		r.unit = p.Units[u]
		if r.cause, r.member = r.unit.Mismatch(r.node); r.cause != CauseNone {
			return r
		}
	}
	r.cost, r.left = p.option(it, n).cost, r.node.room().Minus(used)
	if r.unit.IsReservation && r.cost.CPU < *r.unit.Floor {
		// What its users draw is charged already, but the user asked for the whole.
		r.cost.CPU, r.left.CPU = *r.unit.Floor, r.left.CPU+*r.unit.Floor-r.cost.CPU
	}
	switch {
	case r.node.GPP.BusyReason(r.node.before()) != "":
		r.cause = CauseBusy
	case r.cost.CPU > r.left.CPU:
		r.cause = CauseCPU
	default:
		r.cause = CauseMemory
	}
	return r
}

// spare is how much the node has of what it has too little of.
func (r rejection) spare() int64 {
	if r.cause == CauseMemory {
		return r.left.MemoryMB
	}
	return int64(r.left.CPU)
}

func (r rejection) need() string {
	switch r.cause {
	case CauseOS:
		return "os " + r.member.OS
	case CauseProcessor:
		return "processor " + strings.Join(r.member.Processors, " or ")
	case CauseRequires:
		return cmp.Or(api.FormatPairs(r.unit.Requires), "a node without deployer_requires")
	case CauseMemory:
		return fmt.Sprintf("%d MB", r.cost.MemoryMB)
	case CauseCPU:
		if r.unit.Reservation != "" && !r.unit.IsReservation {
			return fmt.Sprintf("%s cores more than reservation %s has left", r.cost.CPU, r.unit.Reservation)
		}
		return r.cost.CPU.String() + " cores"
	}
	return ""
}

func (r rejection) offer(closest rejection) string {
	switch r.cause {
	case CauseClosed:
		return r.node.Closed
	case CauseOS:
		return "runs " + r.node.OS
	case CauseProcessor:
		return "has processor " + r.node.Processor
	case CauseRequires:
		if len(r.node.Requires) == 0 {
			return "has no deployer_requires"
		}
		return "requires " + api.FormatPairs(r.node.Requires)
	case CauseBusy:
		return "is BUSY, as " + r.node.GPP.BusyReason(r.node.before())
	case CauseMemory:
		return fmt.Sprintf("has %d MB free of %d", r.left.MemoryMB, r.node.GPP.MemoryMB)
	}
	offer := fmt.Sprintf("has %s free of %s", r.left.CPU, r.node.GPP.Maximum())
	if r.cost.CPU != closest.cost.CPU {
		offer += fmt.Sprintf(" and would charge %s", r.cost.CPU)
	}
	return offer
}

var shortcomings = map[Cause]string{
	CauseClosed:    "taking no new work",
	CauseOS:        "with the wrong os",
	CauseProcessor: "with the wrong processor",
	CauseRequires:  "whose deployer_requires do not match",
	CauseBusy:      "BUSY",
	CauseMemory:    "with no more memory free",
	CauseCPU:       "with no more cores free",
}

func tally(others []rejection, cause Cause) string {
	count := 0
	for count < len(others) && others[count].cause == cause {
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
