// Package placement decides which node runs what, and says why where none can.
// It does no I/O and reads no clock: equal problems get equal answers.
package placement

import (
	"cmp"

	"terraform-provider-rh/agent/internal/gpp"
	"terraform-provider-rh/agent/internal/implementation"
	"terraform-provider-rh/internal/api"
)

// Problem is some units to place, and the nodes as they are without them.
type Problem struct {
	Nodes []Node
	Units []Unit
	// Budget bounds each search, in options examined. Zero means DefaultBudget.
	Budget int
}

// DefaultBudget is a fraction of a second of backtracking.
const DefaultBudget = 3_000_000

// Node is a place to run.
type Node struct {
	Name     string
	Platform implementation.Platform
	// CORBA is set if it has a corba_address.
	CORBA    bool
	Requires map[string]string
	Facts    api.Facts
	// Blacklist is the CPUs that no component may use, in libnuma's syntax.
	Blacklist string
	// Closed, as in "is not connected", says why the node keeps what it has but
	// takes nothing else.
	Closed string
	GPP    gpp.Node
	// Others is the charges of all that is not being placed, and Held those that
	// the units' owners have now and would give up.
	Others, Held gpp.Ledger
}

// before is what is charged on the node until the units are placed anew.
func (n Node) before() gpp.Amount { return n.Others.Plus(n.Held).Total() }

// room is what the units may add to Others.
func (n Node) room() gpp.Amount { return n.GPP.Limit(n.before()).Minus(n.Others.Total()) }

// Unit is what goes on one node as a whole: a component, a collocation or a
// reservation.
type Unit struct {
	// Owner is shared by the units of one waveform, which are kept together
	// where they can be.
	Owner string
	// Label names the unit in explanations.
	Label    string
	Members  []Member
	Requires map[string]string
	// Candidates are the nodes that the unit may use, or nil for all.
	Candidates []string
	Floor      *gpp.Millicores
	// Reservation is the one that the unit runs in, or, with IsReservation, the
	// one that it is. Units with the same one share a node.
	Reservation   string
	IsReservation bool
	// Pin is a node that was chosen already, or "".
	Pin string
}

// Member is a component, or the one stand-in member of a reservation.
type Member struct {
	Name            string
	OS              string
	Processors      []string
	Mounts          []string
	Setup           api.Setup
	Implementations []api.Implementation
	// Mesh is shared by members that are linked, and Peers are the nodes of other
	// waveforms' components that this one is linked to.
	Mesh  string
	Peers []*Node
	// Home is the node that it is on now, or "".
	Home string
	// Demand's measurement counts only at Home.
	Demand gpp.Component
}

// Charge returns what u costs on a node.
func (u Unit) Charge(node *Node) gpp.Ledger {
	if u.IsReservation {
		return gpp.Reserve(u.Reservation, *u.Floor)
	}
	group := gpp.Group{Floor: u.Floor, Reservation: u.Reservation}
	for _, member := range u.Members {
		if member.Home != node.Name {
			member.Demand.Measured = nil
		}
		// The configuration's floor and memory win over the implementation's.
		if choice, err := implementation.Choose(member.Implementations, node.Platform); err == nil {
			member.Demand.Floor, member.Demand.MemoryMB = cmp.Or(member.Demand.Floor, gpp.Optional(choice.Cores)), cmp.Or(member.Demand.MemoryMB, choice.MemoryMB)
		}
		group.Members = append(group.Members, member.Demand)
	}
	return node.GPP.Charge(group)
}

// Moves counts the members that would leave their home for that node.
func (u Unit) Moves(node string) int {
	moves := 0
	for _, member := range u.Members {
		if member.Home != "" && member.Home != node {
			moves++
		}
	}
	return moves
}
