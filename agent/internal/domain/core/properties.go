package core

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/property"
)

// located is a property of one component.
type located struct {
	api.Property
	component, node, instance string
}

// locate finds what a name stands for: an external property, one of the assembly
// controller, COMPONENT.PROPERTY, or all those of a component.
func locate(w *state.Waveform, name string) ([]located, error) {
	v := w.Current
	of := func(component string) []located {
		var all []located
		if v.Spec.Components[component].SpeaksCORBA() {
			for _, p := range v.Properties(component) {
				all = append(all, located{p, component, v.Placement[component], v.Instances[component]})
			}
		}
		return all
	}
	if v.Spec.Components[name].SpeaksCORBA() {
		return of(name), nil
	}
	component, rest, _ := strings.Cut(name, ".")
	for _, ref := range []api.PropertyRef{v.Spec.Assembly.Properties[name], {Component: component, ID: rest}, {Component: v.Spec.Assembly.Controller, ID: name}} {
		if all := of(ref.Component); len(all) > 0 {
			if i, found := property.Find(v.Properties(ref.Component), ref.ID); found {
				return all[i : i+1], nil
			}
		}
	}
	return nil, api.Errorf(api.CodeNotFound, "%s %s has no property %.80q. Write COMPONENT.PROPERTY; rh-agent get %[2]s lists them", w.Kind(), w.Name, name)
}

// withAssembly returns a waveform that has REDHAWK components and has been created.
func (c *Core) withAssembly(name string) (*state.Waveform, error) {
	w := c.State.Waveforms.Rows[name]
	switch {
	case w == nil || w.Current == nil:
		return nil, api.Errorf(api.CodeNotFound, "the domain has no waveform named %.80q", name)
	case w.Current.Spec.Assembly == nil:
		return nil, api.Errorf(api.CodeInvalid, "waveform %s has no sad_file, and only REDHAWK components have live properties", name)
	}
	return w, nil
}

// Properties reads the named properties from the running components, or all.
func (c *Core) Properties(waveform string, names []string) (Inquiry[[]api.Reading], error) {
	wanted, err := c.readable(waveform, names)
	return Inquiry[[]api.Reading]{Queries: valueQueries(wanted), Conclude: func(answers map[string]nodeapi.Answer) ([]api.Reading, error) {
		readings := []api.Reading{}
		for _, p := range wanted {
			values, answered := answers[p.node].Values[p.instance]
			if !answered {
				return nil, api.Errorf(api.CodeNotReady, "cannot read the properties of %s: %s", p.component, api.Printable(cmp.Or(answers[p.node].Failure, "it is not running")))
			}
			readings = append(readings, api.Reading{Component: p.component, ID: p.ID, Name: p.Name, Mode: p.Mode, Value: values[p.ID]})
		}
		return readings, nil
	}}, err
}

func (c *Core) readable(waveform string, names []string) ([]located, error) {
	w, err := c.withAssembly(waveform)
	if err != nil {
		return nil, err
	}
	if len(names) == 0 {
		names = slices.DeleteFunc(slices.Sorted(maps.Keys(w.Current.Choices)), func(name string) bool { return !w.Current.Spec.Components[name].SpeaksCORBA() })
	}
	var all []located
	for _, name := range names {
		found, err := locate(w, name)
		if err != nil {
			return nil, err
		}
		if _, whole := w.Current.Choices[name]; !whole && !found[0].Queryable {
			return nil, api.Errorf(api.CodeInvalid, "%s cannot be read from a running component", name)
		}
		all = append(all, slices.DeleteFunc(found, func(p located) bool { return !p.Queryable })...)
	}
	return all, nil
}

func valueQueries(properties []located) map[string]nodeapi.Query {
	queries := map[string]nodeapi.Query{}
	for _, p := range properties {
		if queries[p.node].Values == nil {
			queries[p.node] = nodeapi.Query{Values: map[string][]string{}}
		}
		queries[p.node].Values[p.instance] = append(queries[p.node].Values[p.instance], p.ID)
	}
	return queries
}

// Drift finds the configured properties that have another value now. One that
// cannot be read has none: its component's state tells of that.
func (c *Core) Drift(waveform string) Inquiry[[]api.Drift] {
	var watched []located
	var written []api.Watch
	if w, err := c.withAssembly(waveform); err == nil {
		v := w.Current
		for name, build := range api.Sorted(v.Choices) {
			program := v.Spec.Components[name].Program
			for _, p := range program.PropertiesOf(build.Key) {
				if watch, set := program.Watched[p.ID]; set {
					watched, written = append(watched, located{p, name, v.Placement[name], v.Instances[name]}), append(written, watch)
				}
			}
		}
	}
	return Inquiry[[]api.Drift]{Queries: valueQueries(watched), Conclude: func(answers map[string]nodeapi.Answer) (drift []api.Drift, _ error) {
		for i, p := range watched {
			if live := answers[p.node].Values[p.instance][p.ID]; live != nil && property.Strayed(p.Property, live, written[i]) {
				drift = append(drift, api.Drift{Path: written[i].Path, Value: property.AsWritten(p.Property, live, written[i])})
			}
		}
		return drift, nil
	}}
}
