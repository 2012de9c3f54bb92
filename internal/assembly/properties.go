package assembly

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/profile"
	"terraform-provider-rh/internal/property"
)

// setting is a value that the user has given a property.
type setting struct {
	name  string
	value json.RawMessage
	at    api.Path
}

// givenProperties sorts the user's values by instance. Those of components with
// a command stay as they are.
func (a *assembler) givenProperties() map[string][]setting {
	given := map[string][]setting{}
	for component, values := range api.Sorted(a.written.Properties) {
		if a.instances[component] == nil {
			a.spec.Properties[component] = values
			continue
		}
		for name, value := range api.Sorted(values) {
			given[component] = append(given[component], setting{name, value, api.Path{"properties", component, name}})
		}
	}
	for name, value := range api.Sorted(a.written.ExternalProperties) {
		ref, external := a.spec.Assembly.Properties[name]
		if !external {
			ref = api.PropertyRef{Component: a.spec.Assembly.Controller, ID: name}
		}
		if _, found := property.Find(api.Value(a.instances[ref.Component], profile.Component{}).Properties, ref.ID); !found {
			a.fail(api.Path{"external_properties", name}, "%.80q is neither one of the SAD's external properties %q nor a property of its assembly controller",
				name, keys(a.spec.Assembly.Properties))
			continue
		}
		given[ref.Component] = append(given[ref.Component], setting{ref.ID, value, api.Path{"external_properties", name}})
	}
	for component := range api.Sorted(a.written.OperatorProperties) {
		if a.instances[component] == nil {
			a.fail(api.Path{"operator_properties", component}, "%.80q is no instance of the SAD, which has %q", component, keys(a.instances))
		}
	}
	return given
}

// setProperties checks the user's values against the PRF, and stores them.
func (a *assembler) setProperties(name string, instance *profile.Component, p *api.Program, given []setting) {
	properties, setAt := deliverable(instance, instance.Properties), map[string]api.Watch{}
	find := func(idOrName string, at api.Path) (int, bool) {
		i, found := property.Find(properties, idOrName)
		if !found && !a.unknown.Cover(at) {
			var ids []string
			for _, known := range properties {
				ids = append(ids, known.ID)
			}
			a.fail(at, "%s has no property %.80q; its PRF has %q", name, idOrName, ids)
		}
		return i, found
	}
	for _, s := range given {
		i, found := find(s.name, s.at)
		switch {
		case !found:
			continue
		case setAt[properties[i].ID].Path != nil:
			a.fail(s.at, "this is the same property as %s", setAt[properties[i].ID].Path)
		case !a.unknown.Touch(s.at):
			if err := set(&properties[i], s.value, instance.Device.Allocates(properties[i].ID)); err != nil {
				a.fail(s.at, "property %s of %s: %v", s.name, name, err)
			}
			if bytes.Contains(s.value, []byte(`"sca:`)) {
				a.Remarks = append(a.Remarks, s.at.String()+" is an sca: path. The file manager has only the waveform's own files. For rh.FileReader, rh.FileWriter and logging it means $SDRROOT/dom on the component's own node.")
			}
		}
		setAt[properties[i].ID] = api.Watch{Path: s.at, Fields: property.GivenFields(properties[i], s.value)}
	}

	for n, idOrName := range a.written.OperatorProperties[name] {
		at := api.Path{"operator_properties", name, fmt.Sprint(n)}
		if i, found := find(idOrName, at); found {
			p.Operators = append(p.Operators, properties[i].ID)
			if !properties[i].Tunable {
				a.fail(at, "property %s of %s cannot be changed while it runs", idOrName, name)
			}
		}
	}
	p.Properties, p.Watched = properties, map[string]api.Watch{}
	for _, prop := range properties {
		if watch, given := setAt[prop.ID]; given && prop.Tunable && prop.Queryable && !slices.Contains(p.Operators, prop.ID) {
			p.Watched[prop.ID] = watch
		}
	}
	if err := instance.SetProperties(properties, keys(setAt)...); err != nil {
		a.fail(api.Path{"properties", name}, "%v", err)
	}
}

// set takes a value for an allocation property although it is never sent, since requests are matched against it.
func set(p *api.Property, given json.RawMessage, allocation bool) error {
	switch {
	case allocation || p.OnCommandLine || p.Initialized || p.Configured || p.Tunable:
	case p.Mode == api.ModeReadOnly:
		return errors.New("its mode is readonly")
	default:
		return errors.New("its kind is one that is never sent to the component")
	}
	value, err := property.Check(*p, given)
	if err == nil {
		p.Value = value
	}
	return err
}

// deliverable returns a copy in which only the command line reaches a component
// that has no configure.
func deliverable(instance *profile.Component, properties []api.Property) []api.Property {
	properties = slices.Clone(properties)
	for i := range properties {
		if p := &properties[i]; !instance.Compliant || !instance.Configurable {
			p.Initialized, p.Configured, p.Tunable, p.Queryable = false, false, false, false
		}
	}
	return properties
}
