package placement

import (
	"encoding/binary"
	"fmt"
	"unique"

	"terraform-provider-rh/agent/internal/affinity"
	"terraform-provider-rh/agent/internal/domain/schedule/implementation"
	"terraform-provider-rh/agent/internal/domain/schedule/inventory"
	"terraform-provider-rh/agent/internal/gpp"
	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/internal/api"
)

// Node is a place to run, as it is for one problem.
type Node struct {
	*Machine
	GPP *gpp.Node
	// Closed, as in "is cordoned", says why the node keeps what it has but takes
	// nothing else.
	Closed string
	// Leaving, as in "is being drained", says why it takes nothing and keeps only
	// the units that are pinned to it and wholly at home on it.
	Leaving string
	// Others is the charges of all that is not being placed, and Held those that
	// the units' owners have now and would give up.
	Others, Held gpp.Ledger
	// Inventory is what others hold of its resource providers, or nil if it has none.
	Inventory *inventory.State
}

// Machine is what stays the same about a node from one problem to the next. It
// comes from NewMachine and must not be changed, so goroutines may share it.
type Machine struct {
	// Machines with the same coarseKey have the same os, processor and deployer_requires, which is all
	// that most components test. Those with the same fullKey differ in nothing but name and labels.
	coarseKey, fullKey unique.Handle[string]
	// prefix is the start of the name as numbers, which compare much faster.
	prefix [2]uint64

	Name     string
	Labels   map[string]string
	Platform implementation.Platform

	corba     bool
	requires  map[string]string
	blacklist string
	topology  model.Topology
	grants    model.Grants
	mounts    model.Mounts

	allowsUnisolated bool
	// secretsExposure says why the node takes no secrets, or is empty.
	secretsExposure string
	// unconfined are the waveforms that could read the secrets of others here.
	unconfined []string
}

// NewMachine combines a node's rh_node and what its agent found. It keeps their
// maps and slices. It takes microseconds, so keep the result until either changes.
func NewMachine(spec api.NodeSpec, facts model.Facts) *Machine {
	hardware := spec.Hardware(facts.Hardware)
	m := &Machine{
		Name: spec.Name, Labels: spec.Labels,
		Platform: implementation.Platform{Hardware: hardware, OSVersion: facts.OSVersion, Properties: spec.DeviceProperties, Interfaces: facts.Interfaces},
		corba:    spec.CORBAAddress != nil, requires: spec.DeployerRequires, blacklist: api.Value(spec.BlacklistCPUs, ""),
		topology: facts.Topology, grants: facts.Grants, mounts: facts.Mounts, allowsUnisolated: api.Value(spec.AllowUnisolated, false),
	}
	if !api.Value(spec.AllowExposedSecrets, false) {
		m.secretsExposure, m.unconfined = api.DescribeIsolationGaps(facts.LastingGaps()), facts.Unconfined
	}
	var prefix [16]byte
	copy(prefix[:], m.Name)
	m.prefix = [2]uint64{binary.BigEndian.Uint64(prefix[:]), binary.BigEndian.Uint64(prefix[8:])}

	_, noCPU := affinity.Resolve(nil, m.blacklist, m.topology)
	coarseKey := fmt.Sprintf("%q %q %q %t %t", hardware.OSName, hardware.ProcessorName, m.requires, m.corba, noCPU != nil)
	m.coarseKey = unique.Make(coarseKey)
	m.fullKey = unique.Make(fmt.Sprintf("%s %v %d %q %#v %#v %q %#v %v %q %t %q %q", coarseKey, hardware.CPUCores, hardware.MemoryMB,
		facts.OSVersion, spec.DeviceProperties, facts.Interfaces, m.blacklist, m.topology, m.grants, m.mounts, m.allowsUnisolated, m.secretsExposure, m.unconfined))
	return m
}

// precedes reports whether m's name is before the other's.
func (m *Machine) precedes(other *Machine) bool {
	switch {
	case m.prefix[0] != other.prefix[0]:
		return m.prefix[0] < other.prefix[0]
	case m.prefix[1] != other.prefix[1]:
		return m.prefix[1] < other.prefix[1]
	}
	return m.Name < other.Name
}

// needsFullKey reports whether n tests more of a machine than its coarseKey covers.
func (n *Needs) needsFullKey() bool {
	return len(n.Implementations) > 0 || len(n.Mounts) > 0 || n.SecretsOf != "" || n.Setup != api.Setup{}
}
