package api

// TapPrefix begins the id of a tap's connection, and of its listener allocation on a FRONTEND device.
const TapPrefix = "rh-tap-"

// Tap asks for what a BulkIO output port sends.
type Tap struct {
	Component string `json:"component"`
	Port      string `json:"port"`
	// Allocation picks a tuner of a FRONTEND device by an allocation id. It is needed only if several are allocated.
	Allocation string  `json:"allocation,omitempty"`
	Form       TapForm `json:"form,omitempty"`
}

// TapForm is what a tap's stream carries.
type TapForm string

const (
	// TapPackets is the frames of package bulkio, of any port that pushes packets. The port stays
	// connected while the reader is stalled, so that no end of a stream is missed.
	TapPackets TapForm = ""
	// TapSamples is the same for a port with samples, which is disconnected while the reader is stalled.
	TapSamples TapForm = "samples"
	// TapSpectrum is a line of JSON, a Report of package spectrum, for each byte that the reader sends.
	TapSpectrum TapForm = "spectrum"
)
