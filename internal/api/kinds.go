package api

import (
	"maps"
	"reflect"
	"strings"
)

// Kind is one of the things a configuration can describe.
type Kind string

// The kinds of resource.
const (
	KindNode        Kind = "node"
	KindReservation Kind = "reservation"
	KindWaveform    Kind = "waveform"
	KindFiler       Kind = "filer"
	KindLicense     Kind = "license"
	KindRadio       Kind = "radio"
	KindSecret      Kind = "secret"
	// KindDevice is known to the domain as a KindWaveform; see DeviceSpec.
	KindDevice Kind = "device"
)

// Valid reports whether k is a known kind.
func (k Kind) Valid() bool { return Spec{}.byKind()[k] != nil }

// Subject names a resource at the start of a sentence, as in "Device tuner".
func (k Kind) Subject(name string) string {
	return strings.ToUpper(string(k[:1])) + string(k[1:]) + " " + name
}

// TypeName is the type of the Terraform resource.
func (k Kind) TypeName() string {
	if k == KindReservation {
		return "rh_hostcollocation_reservation"
	}
	return "rh_" + string(k)
}

// Spec describes one resource: at most one is set, beside Origin.
type Spec struct {
	Node        *NodeSpec        `json:"node,omitempty"`
	Reservation *ReservationSpec `json:"reservation,omitempty"`
	Waveform    *WaveformSpec    `json:"waveform,omitempty"`
	Filer       *FilerSpec       `json:"filer,omitempty"`
	License     *LicenseSpec     `json:"license,omitempty"`
	Radio       *RadioSpec       `json:"radio,omitempty"`
	Secret      *SecretSpec      `json:"secret,omitempty"`
	// Device never reaches the domain, except in Origin.
	Device *DeviceSpec `json:"device,omitempty"`
	Origin *Origin     `json:"origin,omitempty"`
}

// byKind lists the fields of a Spec.
func (s Spec) byKind() map[Kind]resourceSpec {
	return map[Kind]resourceSpec{KindNode: s.Node, KindReservation: s.Reservation, KindWaveform: s.Waveform, KindFiler: s.Filer, KindLicense: s.License, KindRadio: s.Radio, KindSecret: s.Secret}
}

// resourceSpec is a pointer to the spec of one kind of resource.
type resourceSpec interface {
	name() string
	check(c *checker)
}

func (s NodeSpec) name() string        { return s.Name }
func (s ReservationSpec) name() string { return s.Name }
func (s WaveformSpec) name() string    { return s.Name }
func (s FilerSpec) name() string       { return s.Name }
func (s LicenseSpec) name() string     { return s.Name }
func (s RadioSpec) name() string       { return s.Name }
func (s SecretSpec) name() string      { return s.Name }

// given returns the fields that are set.
func (s Spec) given() map[Kind]resourceSpec {
	specs := s.byKind()
	maps.DeleteFunc(specs, func(_ Kind, spec resourceSpec) bool { return reflect.ValueOf(spec).IsNil() })
	return specs
}

// Empty reports whether s describes nothing, as in a destroy.
func (s Spec) Empty() bool { return s == Spec{} }

// Validate lists what is wrong with s, leaving out values that are still unknown.
func (s Spec) Validate(unknown Paths) []Problem { return s.validate(s.given(), unknown) }

func (s Spec) validate(given map[Kind]resourceSpec, unknown Paths) []Problem {
	c := newChecker(unknown)
	if !c.atMost(nil, len(unknown), MaxUnknownValues, "values that are not known until apply") {
		return c.problems
	}
	if s.Device != nil {
		return s.Device.validate(unknown)
	}
	for _, spec := range given {
		spec.check(c)
	}
	if s.Waveform != nil {
		s.Waveform.checkEffects(c)
	}
	return c.problems
}
