package api

// Rotation gives a token a new secret.
type Rotation struct {
	Secret string `json:"secret"`
}
