// Package placement decides which node runs what, and says why where none can.
// It does no I/O and reads no clock: equal problems get equal answers.
//
// Solve (solve.go) turns the units into items, each of which gets one node, and takes these steps:
//
//  1. Each item takes its best node in turn (greedy.go). That settles most problems.
//  2. If one finds none, the items are split into sets that do not bear on each other (independent.go).
//     Counting may show that a set cannot fit (bounds.go). Otherwise searches take turns at it (fit.go).
//  3. They first leave all that runs where it is. If that fails, they allow moves and then look for fewer (moves.go).
//  4. The fit is improved, as by cutting fewer connections (cut.go), or the refusal is worded (explain.go).
package placement

import (
	"cmp"

	"terraform-provider-rh/agent/internal/domain/schedule/implementation"
	"terraform-provider-rh/agent/internal/domain/schedule/tuner"
	"terraform-provider-rh/agent/internal/gpp"
	"terraform-provider-rh/internal/api"
)

// Problem is some units to place, and the nodes as they are without them.
type Problem struct {
	// Nodes are best given in the order of their names, or Solve sorts a copy.
	Nodes     []Node
	Units     []Unit
	Edges     []Edge
	Residents []Resident
	// Radios are needed only if a member asks for one. Their nodes need not be among Nodes.
	Radios []tuner.Radio
	// Pause, if set, is called whenever a unit is tried on a node. It may block, to let other work run.
	Pause func()
	// Optional lists some pinned units by their indexes, in order. If there are any,
	// the only question is which of them have no room, and Solution.LeftOut answers it.
	Optional []int
	// Budget bounds the search for a fit. It is counted in steps, each of which is about the work of
	// examining one node for one unit, so that the answer does not depend on the machine. Zero means DefaultBudget.
	Budget int
	// Cancel may be closed to end the search early, as if the budget had run out.
	Cancel <-chan struct{}
}

const (
	// DefaultBudget is a few seconds of searching.
	DefaultBudget = 40_000_000
	// ShortBudget is a fraction of a second. It is for searches that only improve an answer or add advice to it.
	ShortBudget = 2_000_000
)

// Edge stands for Weight connections between two of Problem.Units, by index. It
// counts only if both have the same owner, and its strategy is Together.
type Edge struct{ A, B, Weight int }

// Resident is a component that is not being placed, but whose key, exclusions, ports or
// role bear on one that is. Its Machine need not be among the problem's nodes.
type Resident struct {
	Machine *Machine
	AntiAffinity
}

// Owner is a waveform or a reservation. Its units share it by pointer.
type Owner struct {
	Name     string
	Strategy Strategy
	// Candidates are the nodes that its units may use, or nil for all.
	Candidates []string
}

// Unit is what goes on one node as a whole: a component, a collocation or a
// reservation.
type Unit struct {
	Owner *Owner
	// Label names the unit in explanations.
	Label    string
	Members  []Member
	Requires map[string]string
	Floor    *gpp.Millicores
	// Reservation is the one that the unit runs in, or, with IsReservation, the
	// one that it is. Units with the same one share a node.
	Reservation   string
	IsReservation bool
	// Pin is a node that was chosen already, or "".
	Pin string
	// Movable lets a replica of a Spread owner leave its home, to even out the replicas.
	Movable bool
}

// Member is a component, or the one stand-in member of a reservation.
type Member struct {
	Name string
	// Home is the node that it is on now, or "", and Measured and MeasuredMB are its load and its memory there.
	Home       string
	Measured   *gpp.Millicores
	MeasuredMB int64
	// Holding is what it holds at Home, and keeps there if that still meets its
	// request. With Fixed, it is what it is to hold on the node that its unit is
	// pinned to, and is only verified.
	Holding api.Holding
	Fixed   bool
	// HadTuners are those that it holds now. With Fixed, it is to hold ChosenTuners.
	HadTuners, ChosenTuners []api.TunerGrant
	// Needs is never nil. Replicas share it, and if they are listed in a row it is evaluated only once.
	*Needs
}

// Needs is what a component asks for, wherever it is now.
type Needs struct {
	// The measurements in Demand are ignored, in favour of the member's.
	Demand     gpp.Component
	OS         string
	Processors []string
	// Labels must all be among the node's.
	Labels          map[string]string
	Mounts          []string
	Setup           api.Setup
	Implementations []api.Implementation
	Request         api.ResourceRequest
	Tuners          []tuner.Request
	// KeepsTuners is set, in place of Tuners, for a member whose HadTuners stay as they are. The solver leaves those to its caller.
	KeepsTuners bool
	// SecretsOf is the component's waveform if it is given secrets, and otherwise empty.
	SecretsOf string
	// Mesh is shared by members that are linked, and Peers are the nodes of other
	// waveforms' components that this one is linked to.
	Mesh  string
	Peers []*Machine
	AntiAffinity
}

// AntiAffinity identifies a component to others, and says which it must be kept apart from.
type AntiAffinity struct {
	// Key is "WAVEFORM/COMPONENT", which its replicas share. They are listed in a row.
	Key string
	// Excludes lists the keys with which it never shares a node. Its own keeps
	// its replicas apart.
	Excludes []string
	Role     *Role
	// Ports are the fixed ones that it listens on, which no other on its node may.
	Ports []api.SocketPort
}

// Role allows at most AtMost components of the same Group and Label on the nodes
// that have one value of that label. Without a Label it counts on each node.
type Role struct {
	Group, Label string
	AtMost       int
}

// Charge returns what u costs on a node, of which it reads Machine and GPP.
func (u *Unit) Charge(node *Node) gpp.Ledger { return u.charge(node, true) }

func (u *Unit) charge(node *Node, measured bool) gpp.Ledger {
	if u.IsReservation {
		return gpp.Reserve(u.Reservation, *u.Floor)
	}
	demands := make([]gpp.Component, 0, 4)
	for i := range u.Members {
		demands = append(demands, gpp.Component{})
		u.Members[i].setDemand(&demands[i], node, measured)
	}
	return node.GPP.Charge(gpp.Group{Members: demands, Floor: u.Floor, Reservation: u.Reservation})
}

// setDemand fills in an empty demand with what m asks of a node. With measured, its load counts if the node is its home.
func (m *Member) setDemand(demand *gpp.Component, node *Node, measured bool) {
	demand.Floor, demand.MemoryMB, demand.DiskMB, demand.NetworkMbps = m.Demand.Floor, m.Demand.MemoryMB, m.Demand.DiskMB, m.Demand.NetworkMbps
	if measured && m.Home == node.Name {
		demand.Measured, demand.MeasuredMB = m.Measured, m.MeasuredMB
	}
	if len(m.Implementations) > 0 {
		// The configuration's floor and memory win over the implementation's.
		choice, _ := implementation.Choose(m.Implementations, node.Platform)
		demand.Floor, demand.MemoryMB = cmp.Or(demand.Floor, gpp.Optional(choice.Cores)), cmp.Or(demand.MemoryMB, choice.MemoryMB)
	}
}
