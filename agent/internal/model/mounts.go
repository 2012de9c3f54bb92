package model

import (
	"path"
	"slices"
)

// Mounts are a machine's mount points. Both lists are sorted.
type Mounts struct {
	Points []string `json:"mounts,omitempty"`
	// Automounts are those of the points at or below which an automounter mounts on first use.
	// An agent of release 0.1.0 tells none.
	Automounts []string `json:"automounts,omitempty"`
}

// Has reports whether point is a mount point now.
func (m Mounts) Has(point string) bool {
	_, found := slices.BinarySearch(m.Points, path.Clean(point))
	return found
}

// OnDemand reports whether using point would ask an automounter. That is so if the
// nearest mount point at or above it is an automounter's.
func (m Mounts) OnDemand(point string) bool {
	nearest := path.Clean(point)
	for !m.Has(nearest) && nearest != path.Dir(nearest) {
		nearest = path.Dir(nearest)
	}
	_, found := slices.BinarySearch(m.Automounts, nearest)
	return found
}

// FirstUnavailable returns the first of wanted that is neither mounted nor mounted on demand, or "".
func (m Mounts) FirstUnavailable(wanted []string) string {
	for _, point := range wanted {
		if !m.Has(point) && !m.OnDemand(point) {
			return point
		}
	}
	return ""
}
