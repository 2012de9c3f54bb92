package api

import (
	"iter"
	"regexp"
	"strconv"
	"strings"
)

// A part is what is placed and run: a component, or one replica of it, as in "worker[2]" or "probe[red-1]".

var partPattern = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_-]{0,62}(\[[A-Za-z0-9][A-Za-z0-9_.-]{0,62}\])?$`)

// ValidPartName reports whether s can name a part. Such a name is also safe as a file name.
func ValidPartName(s string) bool { return partPattern.MatchString(s) }

// SplitPart returns a part's component, and the index or node of a replica or "".
func SplitPart(part string) (component, index string) {
	component, index, _ = strings.Cut(part, "[")
	return component, strings.TrimSuffix(index, "]")
}

// ComponentName returns the component that a part is, or is a replica of.
func ComponentName(part string) string {
	component, _ := SplitPart(part)
	return component
}

// Component returns the component of a part.
func (s WaveformSpec) Component(part string) Component { return s.Components[ComponentName(part)] }

func (n Needs) replicated() bool { return n.Replicas != nil || n.IsPerNode() }

// PartsOf returns the parts of a component in order.
func (s WaveformSpec) PartsOf(component string) []string {
	if s.perNodeParts != nil && s.Components[component].IsPerNode() {
		return s.perNodeParts[component]
	}
	replicas := s.Components[component].Replicas
	if replicas == nil {
		return []string{component}
	}
	parts := make([]string, *replicas)
	for i := range parts {
		parts[i] = component + "[" + strconv.Itoa(i) + "]"
	}
	return parts
}

// Parts ranges over all parts in order.
func (s WaveformSpec) Parts() iter.Seq2[string, Component] {
	return func(yield func(string, Component) bool) {
		for name, component := range Sorted(s.Components) {
			for _, part := range s.PartsOf(name) {
				if !yield(part, component) {
					return
				}
			}
		}
	}
}
