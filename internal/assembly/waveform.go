package assembly

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/bundle"
	"terraform-provider-rh/internal/profile"
)

// patientStop stands in for a STOP_TIMEOUT without limit, under which one hung
// component would hold up a destroy for ever.
const patientStop = 2 * time.Minute

// assembler builds one waveform's spec.
type assembler struct {
	*Result
	sad     *profile.Waveform
	written api.WaveformSpec
	unknown api.Paths
	spec    api.WaveformSpec

	// names has the name in HCL of each instantiation id, and instances the reverse.
	names     map[string]string
	instances map[string]*profile.Component
	scanner   bundle.Scanner
	// requests are the usesdevices that are to be allocated.
	requests []*request
}

func newAssembler(r *Result, sad *profile.Waveform, written api.WaveformSpec, unknown api.Paths) *assembler {
	a := &assembler{
		Result: r, sad: sad, written: written, unknown: unknown, spec: written,
		names: map[string]string{}, instances: map[string]*profile.Component{},
	}
	// An id that is an identifier keeps its name, whatever comes before it.
	for _, plain := range []bool{true, false} {
		for i, c := range sad.Components {
			if api.ValidComponentName(c.ID) == plain {
				spellings := []string{c.ID, c.UsageName}
				if c.Device != nil && c.UsageName != "" {
					slices.Reverse(spellings) // A device is known by its label.
				}
				a.names[c.ID] = api.FreeName(a.instances, spellings...)
				a.instances[a.names[c.ID]] = &sad.Components[i]
			}
		}
	}
	return a
}

func (a *assembler) assemble() *api.WaveformSpec {
	s := &a.spec
	s.Bindings, s.Skip, s.ExternalProperties, s.OperatorProperties, s.UsesDevices = nil, nil, nil, nil, nil
	s.Components, s.Collocations, s.SourceHashes = map[string]api.Component{}, map[string]api.Collocation{}, map[string]string{}
	s.Connections, s.Properties = map[string]api.Connection{}, map[string]map[string]json.RawMessage{}
	s.Assembly = &api.Assembly{Controller: a.names[a.sad.Controller], Ports: map[string]api.End{}, Properties: map[string]api.PropertyRef{}}
	s.Assembly.ID, s.Assembly.Profile, s.Assembly.Unaware = a.sad.ID, a.sad.Path, a.sad.Unaware
	a.ship(api.ProfilesKey, profile.Build{Files: a.sad.Profiles})
	for _, p := range a.sad.ExternalPorts {
		s.Assembly.Ports[p.Name] = api.End{Component: a.names[p.Component], Port: p.Port}
	}
	for _, p := range a.sad.ExternalProperties {
		s.Assembly.Properties[p.Name] = api.PropertyRef{Component: a.names[p.Component], ID: p.ID}
	}

	for name, c := range api.Sorted(a.written.Components) {
		s.Components[name] = c
		if a.instances[name] == nil && c.Command == nil && !a.unknown.Touch(api.Path{"components", name, "command"}) {
			a.fail(api.Path{"components", name}, "%s is no instance of the SAD, which has %q, and has no command of its own", name, keys(a.instances))
		}
	}
	if api.Value(a.sad.StopTimeout, 1) == 0 {
		a.Remarks = append(a.Remarks, fmt.Sprintf("STOP_TIMEOUT sets no limit, and is taken as %s. Set stop_timeout for more.", patientStop))
	}
	given := a.givenProperties()
	for name, instance := range api.Sorted(a.instances) {
		s.Components[name] = a.component(name, instance, given[name])
	}
	a.sad.Collocations = a.joinCollocations()
	a.addCollocations()
	a.checkHostEnv()
	a.addUses()
	a.addLinks()
	return s
}

// component lays the user's settings over an instance of the SAD.
func (a *assembler) component(name string, instance *profile.Component, given []setting) api.Component {
	c := a.written.Components[name]
	if c.Command != nil || c.Source != nil {
		a.fail(api.Path{"components", name}, "%s takes its command and its files from its SPD", name)
	}
	if c.DeviceRequires == nil {
		c.DeviceRequires = instance.DeviceRequires
	}
	c.Affinity = cmp.Or(c.Affinity, instance.Affinity)
	if instance.ID == a.sad.Controller {
		c.StartOrder = cmp.Or(c.StartOrder, new(int64(math.MinInt32)))
	}
	c.StartOrder = cmp.Or(c.StartOrder, instance.StartOrder)
	if timeout := a.sad.StopTimeout; timeout != nil {
		c.StopTimeout = cmp.Or(c.StopTimeout, new(min(cmp.Or(*timeout, patientStop), api.MaxDuration).String()))
	}

	c.Program = program(instance)
	a.setProperties(name, instance, c.Program, given)
	a.addBuilds(name, instance, &c)
	return c
}

func program(instance *profile.Component) *api.Program {
	return &api.Program{
		ID: instance.ID, NameBinding: instance.NameBinding, Profile: instance.SPD, Registers: instance.Compliant, Resource: instance.Resource,
		LoggingURI: instance.LoggingURI, LoggingLevel: instance.LoggingLevel, Builds: map[string]api.Build{},
	}
}

// addCollocations names those of the SAD by their ids, as REDHAWK's reservations do.
func (a *assembler) addCollocations() {
	s := &a.spec
	s.CPUReservations = maps.Clone(s.CPUReservations)
	alias := func(id, name string) {
		if cores, set := s.CPUReservations[id]; set && id != "" && id != name {
			s.CPUReservations[name] = cores
			delete(s.CPUReservations, id)
		}
	}
	for id, name := range a.names {
		alias(id, name)
	}
	for _, c := range a.sad.Collocations {
		name := api.FreeName(s.Collocations, cmp.Or(c.ID, c.Name, "collocation"))
		alias(c.ID, name)
		own := a.written.Collocations[name]
		if own.Reservation == nil {
			own.CPUCores = cmp.Or(own.CPUCores, c.Cores)
		}
		s.Collocations[name] = own
		for _, id := range c.Members {
			member := s.Components[a.names[id]]
			if api.Value(member.Collocation, name) != name {
				a.fail(api.Path{"components", a.names[id], "collocation"}, "the SAD has put %s into collocation %s", a.names[id], name)
			}
			member.Collocation = &name
			s.Components[a.names[id]] = member
		}
	}
	for name, own := range a.written.Collocations {
		if _, inSAD := s.Collocations[name]; !inSAD {
			s.Collocations[name] = own
		}
	}
}
