package api

// Question asks whether waveforms would fit beside what runs. Each takes the place
// of one with its name.
type Question struct {
	Waveforms []WaveformSpec `json:"waveforms,omitempty"`
	// Without are nodes to take out. What is on them needs a new place too.
	Without []string `json:"without,omitempty"`
}

// Verdict answers a Question.
type Verdict struct {
	Fits   bool   `json:"fits"`
	Reason string `json:"reason"`
	// Placements has the waveforms that were asked about or displaced, and Reservations
	// the node of each displaced one.
	Placements   map[string]Placement `json:"placements"`
	Reservations Placement            `json:"reservations"`
	// TunerPlacements has the TunerPlacement of those that ask for any.
	TunerPlacements map[string]map[string]string `json:"tuner_placements"`
	// Moves counts the components and reservations that would leave their nodes.
	Moves int `json:"moves"`
	// Warnings have paths that begin with "waveforms".
	Warnings []Warning `json:"warnings,omitempty"`
}
