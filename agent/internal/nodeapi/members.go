package nodeapi

// MembersRequest asks, for one of a node's instances, which components its waveform has.
type MembersRequest struct {
	Waveform string `json:"waveform"`
	Instance string `json:"instance"`
	// Registered is the instance's reference, if it asks while it is initialized. Its node reports
	// that only afterwards, so two that ask for each other could otherwise never be answered.
	Registered string `json:"registered,omitempty"`
}
