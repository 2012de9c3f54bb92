package api

// A component with per_node has one replica on each node that suits it. The replica is named after its
// node, as in "probe[red-1]", so it does not change when other nodes come or go. The configuration
// does not say which nodes those are: the domain decides that, and gives them to the spec with Placed.

// IsPerNode reports whether the component has one replica on each node.
func (n Needs) IsPerNode() bool { return Value(n.PerNode, false) }

// HasPerNode reports whether any component has one replica on each node.
func (s WaveformSpec) HasPerNode() bool {
	for _, c := range s.Components {
		if c.IsPerNode() {
			return true
		}
	}
	return false
}

// ReplicaOn names the replica of a per_node component on a node.
func ReplicaOn(component, node string) string { return component + "[" + node + "]" }

// NodeOfReplica returns the node of a part of a per_node component, and "" for any other part.
func (s WaveformSpec) NodeOfReplica(part string) string {
	component, node := SplitPart(part)
	if !s.Components[component].IsPerNode() {
		return ""
	}
	return node
}

// Placed returns s with the per_node replicas that a placement has as its parts. Before that,
// one part with the component's own name stands in for them.
func (s WaveformSpec) Placed(at Placement) WaveformSpec {
	if !s.HasPerNode() {
		return s
	}
	s.perNodeParts = map[string][]string{}
	for part, node := range Sorted(at) {
		if s.NodeOfReplica(part) == node {
			s.perNodeParts[ComponentName(part)] = append(s.perNodeParts[ComponentName(part)], part)
		}
	}
	return s
}

// CheckSize lists the limits that a spec passes now that it is Placed.
func (s WaveformSpec) CheckSize() []Problem {
	c := newChecker(nil)
	s.checkSize(c)
	return c.problems
}

// Rebalances reports whether a plan moves running replicas to even them out.
func (s WaveformSpec) Rebalances() bool { return Value(s.Rebalance, false) }

func (s WaveformSpec) checkPerNode(c *checker, name string) {
	component, at := s.Components[name], Path{"components", name, "per_node"}
	switch {
	case !component.IsPerNode():
	case component.Replicas != nil:
		c.fail(at, "set replicas or per_node, not both: with per_node there are as many replicas as nodes")
	case component.Collocation != nil:
		c.fail(at, "a collocation is on one node, so a member of it cannot run on every node")
	case component.Program != nil || len(component.Implementations) > 0:
		c.fail(at, "an instance of a SAD is one component, and cannot run on every node")
	}
}

func (s WaveformSpec) checkRebalance(c *checker) {
	if s.Rebalances() && Value(s.Strategy, StrategyTogether) != StrategySpread && !c.unknown.Touch(Path{"strategy"}) {
		c.fail(Path{"rebalance"}, `rebalance can have no effect: only strategy = "spread" keeps replicas even`)
	}
}
