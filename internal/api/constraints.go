package api

import (
	"maps"
	"math"
	"strconv"
	"strings"
)

// Role limits how many components of a group may share a value of a label.
type Role struct {
	Group  *string `json:"group,omitempty"`
	Per    *string `json:"per,omitempty"`
	AtMost *int64  `json:"at_most,omitempty"`
}

// Qualified names a component as "WAVEFORM/COMPONENT", unless it is written so.
func (s WaveformSpec) Qualified(component string) string {
	if strings.Contains(component, "/") {
		return component
	}
	return s.Name + "/" + component
}

// LabelsFor returns the labels that a component's node must have.
func (s WaveformSpec) LabelsFor(c Component) map[string]string {
	if len(s.NodeLabels) == 0 {
		return c.NodeLabels
	}
	labels := maps.Clone(s.NodeLabels)
	maps.Copy(labels, c.NodeLabels)
	return labels
}

func (s WaveformSpec) checkAntiAffinity(c *checker, name string) {
	component, at := s.Components[name], Path{"components", name}
	for i, other := range component.NotWith {
		at := at.To("not_with", strconv.Itoa(i))
		waveform, rival := SplitQualified(s.Qualified(other))
		own := !strings.Contains(other, "/") || waveform == s.Name
		switch {
		case !ValidComponentName(rival) || !own && !ValidName(waveform):
			c.fail(at, `%.80q is neither "component" nor "waveform/component"`, other)
		case own && !s.mayHave(c, rival):
			c.fail(at, `the waveform has no component %.80q. For one of another waveform, write "waveform/component"`, rival)
		}
	}
	if role := component.Role; role != nil {
		if role.Group != nil {
			c.name(at.To("role", "group"), *role.Group)
		}
		if role.Per != nil {
			c.word(at.To("role", "per"), *role.Per)
		}
		if most := Value(role.AtMost, 1); most < 1 || most > math.MaxInt32 {
			c.fail(at.To("role", "at_most"), "%d is not a number from 1 to %d", most, math.MaxInt32)
		}
	}
}

// SplitQualified undoes Qualified.
func SplitQualified(key string) (waveform, component string) {
	waveform, component, _ = strings.Cut(key, "/")
	return waveform, component
}
