// Package api holds the types that the provider, the domain and the nodes
// exchange, and their validation.
//
// The JSON names of a spec are the names of its Terraform attributes, so a
// Path means the same thing on both sides. Specs keep null and empty apart.
package api

import "time"

// Limits on input. Anything past one is refused before work is done on it.
const (
	MaxRequestBytes   = 4 << 20
	MaxBundleBytes    = 2 << 30
	MaxBundleFiles    = 10_000
	MaxComponents     = 1_000
	MaxConnections    = 2_000
	MaxConnectedPairs = 20_000   // of replicas, over all connections
	MaxArgumentBytes  = 64 << 10 // one argument, variable or property
	MaxCores          = 1_000_000
	MaxMemoryMB       = 1 << 40
	MaxDuration       = 24 * time.Hour
)

// Ref names one revision of one stored resource. The domain issues the ID, and
// a later resource of the same name gets another. The zero Ref is "nothing yet".
type Ref struct {
	ID       string `json:"id,omitempty"`
	Revision int    `json:"revision,omitempty"`
}

// Redacted returns s without env, properties and CORBA references, which a viewer may not see.
func (s Spec) Redacted() Spec {
	s.Origin = nil
	if s.Node != nil {
		s.Node = new(*s.Node)
		s.Node.Env = nil
	}
	if s.Waveform != nil {
		s.Waveform = new(s.Waveform.WithComponents(func(c Component) Component {
			c.Env, c.Program = nil, nil
			return c
		}))
		s.Waveform.Properties, s.Waveform.Assembly = nil, nil
	}
	return s
}

// Placement maps each component of a waveform, or a reservation's own name, to
// a node.
type Placement map[string]string

// Computed is what the domain works out for a resource. In a preview, what is
// absent cannot be known yet.
type Computed struct {
	Placement Placement         `json:"placement,omitzero"`
	Holdings  Holdings          `json:"holdings,omitempty"`
	Revisions map[string]string `json:"revisions,omitzero"`
	// Implementations has the id of the one chosen for each REDHAWK component.
	Implementations map[string]string `json:"implementations,omitzero"`
	Status          WaveformStatus    `json:"status,omitempty"`
	Hardware        *Hardware         `json:"hardware,omitempty"`
	SecretRef       SecretRef         `json:"secret_ref,omitempty"`
}

// Resource is a stored resource as it is now.
type Resource struct {
	Ref
	Spec
	Computed
	// Changing is set while a roll-out is under way; the rest then describes
	// the version before it.
	Changing bool    `json:"changing,omitempty"`
	Drift    []Drift `json:"drift,omitempty"`
	// ReadOnly says why the token's prefix keeps it from managing the resource, if it does.
	// The spec is then as a viewer sees it.
	ReadOnly string `json:"read_only,omitempty"`
}

// Value returns what p points to, or fallback where the attribute is null.
func Value[T any](p *T, fallback T) T {
	if p == nil {
		return fallback
	}
	return *p
}

// DurationOr returns the value of a duration that has been validated, or fallback if it is not set.
func DurationOr(s *string, fallback time.Duration) time.Duration {
	if s == nil {
		return fallback
	}
	d, _ := time.ParseDuration(*s)
	return d
}
