package model

import "time"

// Slots is what a node sees to before each launch of an instance.
type Slots struct {
	Needs []Programming `json:"needs,omitempty"`
	// Covers are the slots that the instance has whole, and may program itself.
	Covers []string `json:"covers,omitempty"`
}

// Programming puts an accelerator into a slot, unless it is there.
type Programming struct {
	Slot        string            `json:"slot"`
	Accelerator string            `json:"accelerator"`
	Command     []string          `json:"command"`
	Env         map[string]string `json:"env,omitempty"`
	Timeout     time.Duration     `json:"timeout"`
	// ThereAtBoot is set if the slot has it for as long as the node knows of nothing else.
	ThereAtBoot bool `json:"there_at_boot,omitempty"`
}
