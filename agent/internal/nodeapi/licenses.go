package nodeapi

// SeatQuery asks a node to run a licence pool's free_command once. Env is the node's.
type SeatQuery struct {
	// ID is new for each run that the domain wants.
	ID      string            `json:"id"`
	Pool    string            `json:"pool"`
	Command []string          `json:"command"`
	Env     map[string]string `json:"env,omitempty"`
}

// SeatCount answers a SeatQuery, and is repeated for as long as that is assigned.
type SeatCount struct {
	ID   string `json:"id"`
	Pool string `json:"pool"`
	// Free means nothing if Error is set.
	Free  int64  `json:"free"`
	Error string `json:"error,omitempty"`
}
