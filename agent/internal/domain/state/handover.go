package state

import (
	"maps"
	"slices"
)

// Handover carries imported environments from a waveform to the one that replaces it. Terraform
// destroys the one before it creates the other, so in between only the memo of the create has them.
type Handover struct {
	// From and FromID are the name and the id of the waveform that is replaced.
	From   string `json:"from"`
	FromID string `json:"from_id"`
	// Heirs says which environment each component or ComponentHost of the new waveform gets.
	Heirs map[string]Inheritance `json:"heirs"`
}

// indexHandover follows a change of a memo.
func (db *DB) indexHandover(key string, is *Memo) {
	delete(db.handovers, key)
	if is != nil && is.Handover != nil {
		db.handovers[key] = is.Handover
	}
}

// EnvironmentsInHandover returns the keys of the environments that a node must keep for a planned replacement.
func (db *DB) EnvironmentsInHandover(node string) []string {
	keys := map[string]bool{}
	for _, handover := range db.handovers {
		for _, from := range handover.Heirs {
			if from.Node == node {
				keys[from.Key] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(keys))
}
