package model

import (
	"time"

	"terraform-provider-rh/internal/api"
)

// Slots says how a node must program its FPGA slots before each launch of an instance.
type Slots struct {
	Needs []Programming `json:"needs,omitempty"`
	// Covers names the slots that the instance holds entirely, and may program itself.
	Covers []string `json:"covers,omitempty"`
	// MoreDevices are the device paths that the instance may open besides those in its variables.
	MoreDevices []string `json:"more_devices,omitempty"`
}

// Programming puts an accelerator into a slot, unless it is there.
type Programming struct {
	Slot        string            `json:"slot"`
	Accelerator string            `json:"accelerator"`
	Command     []string          `json:"command"`
	Env         map[string]string `json:"env,omitempty"`
	Timeout     time.Duration     `json:"timeout"`
	// Bitstream is as in api.SlotContent. Command runs in the folder of Bundle, if there is one.
	Bitstream string `json:"bitstream,omitempty"`
	Bundle    string `json:"bundle,omitempty"`
	// ThereAtBoot is set if the slot has this accelerator when the machine starts, so that it needs no programming until
	// another is loaded.
	ThereAtBoot bool `json:"there_at_boot,omitempty"`
}

// Content is what the slot holds afterwards.
func (p Programming) Content() api.SlotContent {
	return api.SlotContent{Accelerator: p.Accelerator, Bitstream: p.Bitstream}
}
