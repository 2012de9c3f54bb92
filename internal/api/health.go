package api

// Health is all that a caller without a token learns of the domain.
type Health struct {
	// Status is "ok", or "failing" while the domain cannot write to its store.
	Status string `json:"status"`
}

// Authority is what a client that is not ours needs to verify the domain.
type Authority struct {
	// Certificate is the CA's, in PEM.
	Certificate string `json:"certificate"`
	ServerName  string `json:"server_name"`
}
