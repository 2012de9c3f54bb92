package placement

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"terraform-provider-rh/agent/internal/affinity"
	"terraform-provider-rh/agent/internal/domain/schedule/implementation"
	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/internal/api"
)

// Cause is why a node cannot take a unit. Of two causes, the greater came
// closer to fitting.
type Cause int

// The causes.
const (
	CauseNone Cause = iota
	CauseNotCandidate
	CauseClosed
	CauseLabels
	CauseRoleLabel
	CauseOS
	CauseProcessor
	CauseRequires
	CauseImplementation
	CauseAffinity
	CauseRTPrio
	CauseMemlock
	CauseMount
	CauseValgrind
	CauseUnisolated
	CauseSecrets
	CauseCORBA
	// causeNoProvider ranks a node without a class below one that has too little
	// of it. A Refusal gives it as CauseResources.
	causeNoProvider
	// CauseConflict is members that must share a node and must not.
	CauseConflict
	// From CauseBusy on, what else is on the nodes stands in the way.
	CauseBusy
	CausePort
	CauseExclusion
	CauseRole
	CauseTuner
	CauseResources
	CauseNetwork
	CauseDisk
	CauseMemory
	CauseCPU
)

// Mismatch is a cause, worded where it is found.
type Mismatch struct {
	Cause Cause
	// Member is set if the cause lies with one member.
	Member string
	// need completes "the unit needs", and offer follows the node's name.
	need, offer string
}

// Mismatch tests all that does not depend on what else is on the node.
func (u *Unit) Mismatch(n *Node) Mismatch {
	if u.Pin != "" && u.Pin != n.Name || u.Owner.Candidates != nil && !slices.Contains(u.Owner.Candidates, n.Name) {
		return Mismatch{Cause: CauseNotCandidate}
	}
	return u.candidateMismatch(n)
}

func (u *Unit) candidateMismatch(n *Node) Mismatch {
	if reason := u.closedReason(n); reason != "" {
		return Mismatch{Cause: CauseClosed, offer: reason}
	}
	for _, m := range u.Members {
		if label, cause := m.missingLabel(n.Machine); cause != CauseNone {
			return m.labelMismatch(cause, label, n.Machine)
		}
	}
	if mismatch := u.classMismatch(n.Machine); mismatch.Cause != CauseNone {
		return mismatch
	}
	for _, m := range u.Members {
		if peer := m.unreachablePeer(n.Machine); peer != nil {
			return unreachable(m.Name, n.Machine, peer)
		}
	}
	return Mismatch{}
}

// closedReason says why the node's state keeps the unit off it, or is empty.
func (u *Unit) closedReason(n *Node) string {
	switch {
	case n.Closed == "" && n.Leaving == "":
		return ""
	case n.Leaving != "" && u.Pin != n.Name, slices.ContainsFunc(u.Members, func(m Member) bool { return m.Home != n.Name }):
		return cmp.Or(n.Leaving, n.Closed)
	}
	return ""
}

// classMismatch tests what is the same for all the nodes of a class.
func (u *Unit) classMismatch(n *Machine) Mismatch {
	for _, m := range u.Members {
		if m.OS != "" && m.OS != n.Platform.Hardware.OSName {
			return Mismatch{CauseOS, m.Name, "os " + m.OS, "runs " + n.Platform.Hardware.OSName}
		}
		if len(m.Processors) > 0 && !slices.Contains(m.Processors, n.Platform.Hardware.ProcessorName) {
			return Mismatch{CauseProcessor, m.Name, "processor " + strings.Join(m.Processors, " or "), "has processor " + n.Platform.Hardware.ProcessorName}
		}
	}
	if !maps.Equal(u.Requires, n.requires) {
		offer := "has no deployer_requires"
		if len(n.requires) > 0 {
			offer = "requires " + api.FormatPairs(n.requires)
		}
		return Mismatch{CauseRequires, "", cmp.Or(api.FormatPairs(u.Requires), "a node without deployer_requires"), offer}
	}
	for _, m := range u.Members {
		if mismatch := m.lack(n); mismatch.Cause != CauseNone {
			return mismatch
		}
	}
	return Mismatch{}
}

// lack tests what the member's process needs of the machine.
func (m Member) lack(n *Machine) Mismatch {
	grants := n.grants
	if _, err := implementation.Choose(m.Implementations, n.Platform); err != nil {
		return Mismatch{CauseImplementation, m.Name, "a node for an implementation of " + m.Name, "suits none, as " + err.Error()}
	}
	if _, err := affinity.Resolve(m.Setup.Affinity, n.blacklist, n.topology); err != nil {
		need := "a CPU"
		if m.Setup.Affinity != nil {
			need = m.Setup.Affinity.String()
		}
		return Mismatch{CauseAffinity, m.Name, need, err.Error()}
	}
	if prio := api.Value(m.Setup.RTPrio, 0); prio > grants.RTPrio {
		return Mismatch{CauseRTPrio, m.Name, fmt.Sprint("rtprio ", prio), fmt.Sprintf("can grant %d (its agent's ulimit -Hr)", grants.RTPrio)}
	}
	if mb := api.Value(m.Setup.Memlock, 0); !grants.CoverMemlock(mb) {
		need := fmt.Sprintf("memlock of %d MB", mb)
		if mb == api.Unlimited {
			need = "unlimited memlock"
		}
		return Mismatch{CauseMemlock, m.Name, need, fmt.Sprintf("can grant %d MB (its agent's ulimit -Hl)", grants.MemlockMB)}
	}
	if mount := n.mounts.FirstUnavailable(m.Mounts); mount != "" {
		return Mismatch{CauseMount, m.Name, "a mount at " + mount, "has nothing mounted at " + mount}
	}
	if api.Value(m.Setup.Valgrind, false) && !grants.Valgrind {
		return Mismatch{CauseValgrind, m.Name, "valgrind", "has none on its agent's PATH"}
	}
	if m.Setup.Unisolated() && !n.allowsUnisolated {
		return Mismatch{CauseUnisolated, m.Name, "to run without isolation", "does not set allow_unisolated in its rh_node"}
	}
	if exposure := n.exposure(m.SecretsOf); exposure != "" {
		return Mismatch{CauseSecrets, m.Name, "isolation for its secrets", "does not set allow_exposed_secrets in its rh_node, and there " + exposure}
	}
	return Mismatch{}
}

// exposure says why the node takes no secrets of a waveform, or returns "". The waveform's own components may know them.
func (m *Machine) exposure(waveform string) string {
	if waveform == "" {
		return ""
	}
	others := slices.DeleteFunc(slices.Clone(m.unconfined), func(name string) bool { return name == waveform })
	if m.secretsExposure != "" || len(others) == 0 {
		return m.secretsExposure
	}
	return api.DescribeIsolationGaps([]string{model.UnconfinedClause(others)})
}
