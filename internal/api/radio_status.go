package api

// RadioStatus describes an rh_radio, or a device of an rh_device that has tuners or users.
type RadioStatus struct {
	Name   string `json:"name"`
	Node   string `json:"node"`
	Device bool   `json:"device,omitempty"`
	Args   string `json:"args,omitempty"`
	// Problem says why it takes no new holder, as in "is unplugged".
	Problem string           `json:"problem,omitempty"`
	Tuners  map[string]Tuner `json:"tuners,omitempty"`
	Holders []TunerHolder    `json:"holders,omitempty"`
}

// TunerHolder is a grant with who has it.
type TunerHolder struct {
	// Holder is as in "scan/rx", or names an allocation that the domain did not make.
	Holder string `json:"holder"`
	TunerGrant
}
