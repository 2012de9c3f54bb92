package state

import (
	"crypto/sha256"
	"encoding/binary"
)

// PlacementHash covers all that lasts about a node and decides what is placed on it: its settings, its
// hardware and whether it is down. It leaves out load. It is zero for a node without an rh_node.
func (s *NodeInfo) PlacementHash() uint64 {
	if !s.Admitted() {
		return 0
	}
	if s.settingsHash == 0 {
		spec := s.Spec()
		spec.Env, spec.DCDFile = nil, nil
		s.settingsHash = Hash64([]any{spec, spec.Hardware(s.Facts().Hardware)})
	}
	if s.Down() {
		return s.settingsHash >> 1
	}
	return s.settingsHash
}

// Hash64 returns a short hash of a value's JSON.
func Hash64(value any) uint64 {
	sum := sha256.Sum256(Encode(value))
	return binary.BigEndian.Uint64(sum[:])
}
