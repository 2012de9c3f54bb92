package api

// Hashes names files by content.
type Hashes struct {
	Hashes []string `json:"hashes"`
}
