package nodeapi

// Stream asks a node to open its end of a stream with a user. The field that is set says what it will carry.
type Stream struct {
	Tap *Tap `json:"tap,omitempty"`
}

// Tap asks for what a BulkIO output port sends, as the frames of package bulkio.
type Tap struct {
	Instance string `json:"instance"`
	Port     string `json:"port"`
}
