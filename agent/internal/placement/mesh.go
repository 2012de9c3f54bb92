package placement

import "slices"

// A mesh is REDHAWK components that are linked, directly or through others.
// CORBA leaves a node only if both ends have a corba_address, so a mesh is either
// whole on one node, or wholly on nodes that have one.

// reaches reports whether components on two nodes can be linked.
func reaches(a, b *Node) bool { return a.Name == b.Name || a.CORBA && b.CORBA }

// unreachablePeer returns a node that holds a part of one of the item's meshes
// and that node cannot reach, or nil. The items before the ith have been placed.
func (s *search) unreachablePeer(i, node int) *Node {
	for _, mesh := range s.items[i].meshes {
		if first := s.firstOfMesh[mesh]; first < i {
			if peer := &s.Nodes[s.chosen[first].node]; !reaches(peer, &s.Nodes[node]) {
				return peer
			}
		}
	}
	return nil
}

// firstOfEachMesh finds the item that decides, for each mesh, where the rest may go.
func firstOfEachMesh(items []item) map[string]int {
	first := map[string]int{}
	for i, it := range slices.Backward(items) {
		for _, mesh := range it.meshes {
			first[mesh] = i
		}
	}
	return first
}

func unreachable(member string, node, peer *Node) Mismatch {
	offer := "has no corba_address"
	if node.CORBA {
		offer = "cannot reach " + peer.Name + ", which has no corba_address"
	}
	return Mismatch{CauseCORBA, member, "to reach its peers on " + peer.Name, offer}
}
