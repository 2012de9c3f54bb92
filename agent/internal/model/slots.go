package model

import "time"

// Slots says how a node must program its FPGA slots before each launch of an instance.
type Slots struct {
	Needs []Programming `json:"needs,omitempty"`
	// Covers names the slots that the instance holds entirely, and may program itself.
	Covers []string `json:"covers,omitempty"`
}

// Programming puts an accelerator into a slot, unless it is there.
type Programming struct {
	Slot        string            `json:"slot"`
	Accelerator string            `json:"accelerator"`
	Command     []string          `json:"command"`
	Env         map[string]string `json:"env,omitempty"`
	Timeout     time.Duration     `json:"timeout"`
	// ThereAtBoot is set if the slot has this accelerator when the machine starts, so that it needs no programming until
	// another is loaded.
	ThereAtBoot bool `json:"there_at_boot,omitempty"`
}
