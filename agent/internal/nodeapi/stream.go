package nodeapi

// Stream asks a node to open its end of a stream with a user. The field that is set says what it will carry.
type Stream struct{}
