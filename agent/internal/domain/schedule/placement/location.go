package placement

// dependsOnLocation reports whether n cares which of several like machines it is on.
func (n *Needs) dependsOnLocation() bool {
	return len(n.Labels) > 0 || len(n.Peers) > 0 || n.roleLabel() != ""
}

func (c *AntiAffinity) roleLabel() string {
	if c.Role == nil {
		return ""
	}
	return c.Role.Label
}

// missingLabel returns the first label, by name, for which the machine will not do.
func (n *Needs) missingLabel(m *Machine) (first string, cause Cause) {
	for label, wanted := range n.Labels {
		if value, has := m.Labels[label]; (!has || value != wanted) && (cause == CauseNone || label < first) {
			first, cause = label, CauseLabels
		}
	}
	if label := n.roleLabel(); cause == CauseNone && label != "" {
		if _, has := m.Labels[label]; !has {
			return label, CauseRoleLabel
		}
	}
	return first, cause
}

func (m Member) labelMismatch(cause Cause, label string, n *Machine) Mismatch {
	need, offer := "label "+label+"="+m.Labels[label], "has no label "+label
	if cause == CauseRoleLabel {
		need = "a label " + label + " for its role " + m.Role.Group
	}
	if value, has := n.Labels[label]; has {
		offer = "has " + label + "=" + value
	}
	return Mismatch{cause, m.Name, need, offer}
}

// Reaches reports whether REDHAWK components on two machines can be linked. CORBA
// leaves a node only if both ends have a corba_address.
func Reaches(a, b *Machine) bool { return a.corba && b.corba || a.Name == b.Name }

func (n *Needs) unreachablePeer(m *Machine) *Machine {
	for _, peer := range n.Peers {
		if !Reaches(m, peer) {
			return peer
		}
	}
	return nil
}

func unreachable(member string, node, peer *Machine) Mismatch {
	offer := "has no corba_address"
	if node.corba {
		offer = "cannot reach " + peer.Name + ", which has no corba_address"
	}
	return Mismatch{CauseCORBA, member, "to reach its peers on " + peer.Name, offer}
}
