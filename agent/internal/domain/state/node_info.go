package state

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"terraform-provider-rh/agent/internal/domain/schedule/inventory"
	"terraform-provider-rh/agent/internal/domain/schedule/placement"
	"terraform-provider-rh/agent/internal/gpp"
	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/internal/api"
)

// NodeInfo gathers what is known under a node's name: its agent, its rh_node and its reports. It caches
// what the solver needs of them.
type NodeInfo struct {
	Name string
	// Agent is nil until one has joined, and Node is nil without an rh_node.
	Agent   *Agent
	Node    *Node
	Session *Session
	// Planned is set if the rh_node is only in a plan so far, and Unknown has its unknown attributes.
	Planned bool
	Unknown api.Paths

	Machine *placement.Machine
	// loaded is its capacity under the load that was reported at loadedAt.
	loaded   *gpp.Node
	loadedAt int
	// rank is its place in sortedNodes.
	rank   int
	tree   *inventory.Tree
	unused *inventory.State
	env    *Layer
	// next describes the node as its reprogramming will leave it.
	next *NodeInfo
	// settingsHash is zero until PlacementHash has worked it out.
	settingsHash uint64
}

// NewNodeInfo describes a node as if it had that rh_node, which may be nil.
func (db *DB) NewNodeInfo(name string, n *Node) *NodeInfo {
	s := &NodeInfo{Name: name, Agent: db.Agents.Rows[name], Node: n, Session: db.Sessions[name]}
	if s.Agent != nil || s.Session == nil && db.Nodes.Rows[name] != nil {
		s.Session = db.Session(name)
	} else if s.Session == nil {
		s.Session = &Session{} // any name can be asked about, and must leave nothing behind
	}
	s.Machine = placement.NewMachine(s.Spec(), s.Facts())
	return s
}

// NodeInfo describes a node as it is. It accepts any name, also one that no node has.
func (db *DB) NodeInfo(name string) *NodeInfo {
	s := db.nodeInfos[name]
	if s == nil {
		s = db.NewNodeInfo(name, db.Nodes.Rows[name])
		if s.Agent != nil || s.Node != nil {
			db.nodeInfos[name] = s
		}
	}
	return s
}

// forgetNodeInfo drops what was cached of a node whose rh_node or agent has changed.
func (db *DB) forgetNodeInfo(name string) {
	delete(db.nodeInfos, name)
	db.sortedNodes = nil
	db.Generation++
	db.invalidateNode(name)
}

// AllNodes returns every node that has an agent or an rh_node, in the order of their names.
func (db *DB) AllNodes() []*NodeInfo {
	if db.sortedNodes == nil {
		names := slices.AppendSeq(slices.Collect(maps.Keys(db.Agents.Rows)), maps.Keys(db.Nodes.Rows))
		slices.Sort(names)
		for rank, name := range slices.Compact(names) {
			db.sortedNodes = append(db.sortedNodes, db.NodeInfo(name))
			db.sortedNodes[rank].rank = rank
		}
		db.Offers = make([]Offer, len(db.sortedNodes))
	}
	return db.sortedNodes
}

// Spec returns the node's rh_node, or an empty one.
func (s *NodeInfo) Spec() api.NodeSpec {
	if s.Node == nil {
		return api.NodeSpec{Name: s.Name}
	}
	return s.Node.Spec
}

// Facts returns what the node's agent has detected, if it has one.
func (s *NodeInfo) Facts() model.Facts {
	if s.Agent == nil {
		return model.Facts{}
	}
	return s.Agent.Facts
}

// Admitted reports whether the node has an rh_node that is not destroyed.
func (s *NodeInfo) Admitted() bool { return s.Node != nil && !s.Node.Retired }

// Draining reports whether its rh_node sets drain.
func (s *NodeInfo) Draining() bool { return s.Node != nil && api.Value(s.Node.Spec.Drain, false) }

// Fenced reports whether its rh_node sets fenced.
func (s *NodeInfo) Fenced() bool { return s.Node != nil && api.Value(s.Node.Spec.Fenced, false) }

// Down reports whether the node's agent has fallen silent, or there is none.
func (s *NodeInfo) Down() bool { return s.Agent == nil || s.Agent.Down }

// PoweredOff reports whether the node is down, and a user has said that it runs nothing by fencing or
// forgetting it.
func (s *NodeInfo) PoweredOff() bool { return s.Agent == nil || s.Agent.Down && s.Fenced() }

// Lost reports whether the node is down, and it is the node and not the domain that seems to be cut off.
func (s *NodeInfo) Lost() bool {
	return s.Agent == nil || s.Agent.Down && (!s.Agent.Doubted || s.Fenced())
}

// Undecided says why a plan cannot know the node's capacity yet, or returns "".
func (s *NodeInfo) Undecided() string {
	switch {
	case !s.Planned:
	case s.Agent == nil && !s.Fenced():
		return "node " + s.Name + " has not joined yet"
	case len(s.Unknown) > 0 && slices.ContainsFunc(api.NodeDecidingPaths, s.Unknown.Touch):
		return "node " + s.Name + " has attributes that are not known until apply"
	}
	return ""
}

// Capacity returns the node's size and load. With ignoreLoad, it is as if the machine were idle.
func (s *NodeInfo) Capacity(ignoreLoad bool) *gpp.Node {
	if ignoreLoad {
		return gpp.NewNode(s.Spec(), s.Facts().Hardware, nodeapi.Load{})
	}
	if s.loaded == nil || s.loadedAt != s.Session.Version {
		s.loaded, s.loadedAt = gpp.NewNode(s.Spec(), s.Facts().Hardware, s.Session.Load), s.Session.Version
	}
	return s.loaded
}

// MayBeReplaced reports whether a part may be started elsewhere although its node cannot
// confirm its end: the user has said that the node is off, or has chosen the risk.
func (s *NodeInfo) MayBeReplaced(spec *api.WaveformSpec) bool {
	return s.Agent == nil || s.Fenced() || spec != nil && spec.Replaces() && s.Lost()
}

// ExecLimit returns the kernel's limit on a command's arguments and variables, or the usual one if the
// agent has not reported it.
func (s *NodeInfo) ExecLimit() int64 { return cmp.Or(s.Facts().ExecBytes, api.DefaultExecBytes) }

// Providers returns the node's tree, which is made when it is first asked for.
func (s *NodeInfo) Providers() *inventory.Tree {
	if s.tree == nil {
		s.tree = inventory.New(s.Spec().ResourceProviders, s.Facts().Topology.MemoryMB, s.slotContents())
		s.unused = s.tree.State(nil)
	}
	return s.tree
}

// Inventory returns what is left of the node's resource providers beside what is held.
func (s *NodeInfo) Inventory(held []inventory.Held) *inventory.State {
	if tree := s.Providers(); held != nil {
		return tree.State(held)
	}
	return s.unused
}

// Offer caches a node as the solver sees it, by the projected allocations. Most nodes of a large fleet are
// as they were for the last plan, so a plan copies them from one slice.
type Offer struct {
	placement.Node
	// Until is when the node will no longer count as connected, or zero if the offer is invalid.
	Until time.Time
}

// invalidateNode drops the cached charge and offer of a node whose load or allocations have changed.
func (db *DB) invalidateNode(node string) {
	db.Session(node).Version++
	if s := db.nodeInfos[node]; s != nil && db.sortedNodes != nil {
		db.Offers[s.rank].Until = time.Time{}
	}
}
