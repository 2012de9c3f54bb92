package api

// NodeRadios is what SoapySDR finds on a node.
type NodeRadios struct {
	Attached []AttachedRadio `json:"attached,omitempty"`
	// DriversInUse were not asked, as one of their radios is in use. Attached has what they listed earlier.
	DriversInUse []string `json:"drivers_in_use,omitempty"`
	// Failure says why radios may be missing.
	Failure string `json:"failure,omitempty"`
}

// AttachedRadio is a radio that SoapySDR has found.
type AttachedRadio struct {
	// Args name its driver, and its serial number or address if it has one.
	Args  string `json:"args"`
	Label string `json:"label,omitempty"`
	// Name is that of its rh_radio, if it has one.
	Name string `json:"name,omitempty"`
}
