package state

import (
	"slices"

	"terraform-provider-rh/internal/api"
)

// AbsentHardware names a device or a radio of a holding that its node has reported as absent, or returns "".
func (s *NodeInfo) AbsentHardware(holding api.Holding) string {
	facts := s.Facts()
	for _, grant := range holding {
		if t := grant.Tuner; t != nil && facts.Radios[t.Args].Absent {
			return "radio " + t.Radio
		}
		// An accelerator has its devices only while it is in its slot.
		if grant.Slot != "" && !s.Providers().IsProgrammed(grant) {
			continue
		}
		for _, path := range grant.Devices {
			_, absent := slices.BinarySearch(facts.AbsentDevices, path)
			if absent {
				return "device " + path
			}
		}
	}
	return ""
}
