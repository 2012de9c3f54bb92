package api

// Health is all that a caller without a token learns of the domain.
type Health struct {
	// Status is "ok", or "failing" while the domain cannot write to its store.
	Status string `json:"status"`
}
