package placement

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"terraform-provider-rh/agent/internal/gpp"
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
	Mismatch
	node string
	unit Unit
	// spare is how much the node has of what it has too little of.
	spare int64
	// cpu is what the item would cost there, where that is too much.
	cpu gpp.Millicores
}

// explain tells why no node takes item i, after those before it have been placed.
func (s *search) explain(i int) *Refusal {
	var rejections []rejection
	for n := range s.Nodes {
		if r := s.reject(i, n); r.Cause != CauseNotCandidate {
			rejections = append(rejections, r)
		}
	}
	if len(rejections) == 0 {
		unit := s.Units[s.items[i].units[0]]
		return &Refusal{Unit: unit, Cause: CauseNotCandidate, Reason: unit.Label + " needs a node, and there is none that it may use"}
	}
	slices.SortStableFunc(rejections, func(a, b rejection) int {
		return cmp.Or(cmp.Compare(b.Cause, a.Cause), cmp.Compare(b.spare, a.spare))
	})

	closest := rejections[0]
	var needs, offers []string
	for i, r := range rejections {
		first := i == 0 || r.Cause != rejections[i-1].Cause
		if first && r.need != "" && (i == 0 || r.Cause != CauseRequires || len(r.unit.Requires) > 0) {
			needs = append(needs, r.need)
		}
		offer := r.node + " " + r.offer
		if r.Cause == CauseCPU && r.cpu != closest.cpu {
			offer += " and would charge " + r.cpu.String()
		}
		if len(rejections) <= listedInFull {
			offers = append(offers, offer)
		} else if first {
			offers = append(offers, offer+tally(rejections[i+1:], r.Cause))
		}
	}
	reason := fmt.Sprintf("%s needs %s; %s", closest.unit.Label, cmp.Or(strings.Join(needs, " and "), "a node that takes new work"), strings.Join(offers, "; "))
	return &Refusal{Unit: closest.unit, Cause: closest.Cause, Member: closest.Member, Reason: reason}
}

func (s *search) reject(i, n int) rejection {
	it, node := s.items[i], &s.Nodes[n]
	r := rejection{node: node.Name}
	for _, u := range it.units {
		r.unit = s.Units[u]
		if r.Mismatch = r.unit.Mismatch(node); r.Cause != CauseNone {
			return r
		}
	}
	if peer := s.unreachablePeer(i, n); peer != nil {
		r.Mismatch = unreachable("", node, peer)
		return r
	}
	cost, left := s.option(it, n).cost, s.left(n)
	busy := node.GPP.BusyReason(node.before())
	switch {
	case busy != "":
		r.Mismatch = Mismatch{Cause: CauseBusy, offer: "is BUSY, as " + busy}
	case cost.CPU <= left.CPU:
		r.spare = left.MemoryMB
		r.Mismatch = Mismatch{Cause: CauseMemory, need: fmt.Sprintf("%d MB", cost.MemoryMB), offer: fmt.Sprintf("has %d MB free of %d", left.MemoryMB, node.GPP.MemoryMB)}
	default:
		need := " cores"
		if r.unit.IsReservation && cost.CPU < *r.unit.Floor {
			// What its users draw is charged already, but the user asked for the whole.
			cost.CPU, left.CPU = *r.unit.Floor, left.CPU+*r.unit.Floor-cost.CPU
		} else if r.unit.Reservation != "" && !r.unit.IsReservation {
			need = " cores more than reservation " + r.unit.Reservation + " has left"
		}
		r.spare, r.cpu = int64(left.CPU), cost.CPU
		r.Mismatch = Mismatch{Cause: CauseCPU, need: cost.CPU.String() + need, offer: fmt.Sprintf("has %s free of %s", left.CPU, node.GPP.Maximum())}
	}
	return r
}

var shortcomings = map[Cause]string{
	CauseClosed:         "taking no new work",
	CauseOS:             "with the wrong os",
	CauseProcessor:      "with the wrong processor",
	CauseRequires:       "whose deployer_requires do not match",
	CauseAffinity:       "without such CPUs",
	CauseRTPrio:         "that cannot grant the rtprio",
	CauseMemlock:        "that cannot grant the memlock",
	CauseMount:          "without the mounts",
	CauseValgrind:       "without valgrind",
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
