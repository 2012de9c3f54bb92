package profile

import (
	"cmp"
	"encoding/json"
	"slices"

	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/property"
)

var shapes = map[string]api.Shape{
	"simple": api.ShapeSimple, "simplesequence": api.ShapeSequence,
	"struct": api.ShapeStruct, "structsequence": api.ShapeStructSequence,
}

var knownKinds = []string{"allocation", "property", "configure", "test", "execparam", "factoryparam", "event", "message"}

// definition is a property with what else the PRF says of it.
type definition struct {
	api.Property
	kinds       []string
	commandLine bool
	action      string
	// at is where its value comes from.
	at *element
	// illegible is why the SAD's value could not be read. REDHAWK installs such a
	// waveform, and it runs if it is given another value.
	illegible error
}

func (d definition) is(kinds ...string) bool {
	return slices.ContainsFunc(d.kinds, func(kind string) bool { return slices.Contains(kinds, kind) })
}

// delivered returns the property with the flags that say how it reaches a
// component, which only takes arguments unless it is configurable.
func (d definition) delivered(configurable bool) api.Property {
	p, writable := d.Property, d.Mode != api.ModeReadOnly
	if d.is("execparam") {
		p.OnCommandLine = writable && p.Shape == api.ShapeSimple
	} else {
		p.OnCommandLine = d.is("property") && d.commandLine
	}
	if configurable {
		// A component takes an empty argument for none, so it is told again.
		p.Initialized = d.is("property") && (!d.commandLine || string(p.Value) == `""`)
		p.Configured = d.is("configure") && writable
		p.Tunable = d.is("property", "configure") && writable
		p.Queryable = d.is("property", "configure", "execparam") && d.Mode != api.ModeWriteOnly
	}
	return p
}

func indexOf(definitions []definition, id string) int {
	return slices.IndexFunc(definitions, func(d definition) bool { return d.ID == id })
}

// readPRF reads the <propertyfile> of an SPD or an implementation, if it has one.
func (r *reader) readPRF(owner *element, from string) ([]definition, error) {
	holder := owner.child("propertyfile")
	if holder == nil {
		return nil, nil
	}
	_, root, err := r.follow(holder, from, "properties")
	if err != nil {
		return nil, err
	}
	var definitions []definition
	defined := map[string]bool{}
	for _, e := range root.all("simple", "simplesequence", "struct", "structsequence") {
		d, err := r.readDefinition(e)
		switch {
		case err != nil:
			return nil, err
		case defined[d.ID]:
			r.dismiss(e, "the property %q is defined again, and the first definition holds", d.ID)
		case d.is("property", "configure", "execparam", "allocation", "factoryparam"):
			definitions, defined[d.ID] = append(definitions, d), true
		}
	}
	return definitions, nil
}

func (r *reader) readDefinition(e *element) (d definition, err error) {
	d = definition{at: e, commandLine: e.flag("commandline") && e.name == "simple", action: cmp.Or(e.child("action").attr("type"), "external")}
	if !slices.Contains([]string{"eq", "ne", "gt", "ge", "lt", "le", "external"}, d.action) {
		return d, e.child("action").errorf("%.80q is not an action", d.action)
	}
	for _, kind := range e.all("kind", "configurationkind") {
		name := cmp.Or(kind.attr("kindtype"), "configure")
		if !slices.Contains(knownKinds, name) {
			return d, kind.errorf("%.80q is not a kind of property", name)
		}
		d.kinds = append(d.kinds, name)
	}
	if d.kinds == nil {
		d.kinds = []string{"configure"}
	}
	if d.Property, err = r.readProperty(e); err != nil {
		return d, err
	}
	d.Optional = false
	d.Mode = cmp.Or(e.attr("mode"), api.ModeReadWrite)
	if !slices.Contains([]string{api.ModeReadOnly, api.ModeReadWrite, api.ModeWriteOnly}, d.Mode) {
		return d, e.errorf("%.80q is not a mode", d.Mode)
	}
	return d, nil
}

func (r *reader) readProperty(e *element) (p api.Property, err error) {
	p = api.Property{Name: e.attr("name"), Shape: shapes[e.name], Optional: e.flag("optional")}
	if p.ID, err = e.required("id"); err != nil {
		return p, err
	}
	switch p.Shape {
	case api.ShapeStruct:
		p.Fields, err = r.readFields(e)
		if err == nil && statesValue(e, p.Fields) {
			p.Value = property.Encode(property.Defaults(p.Fields))
		}
		return p, err
	case api.ShapeStructSequence:
		if e.child("struct") == nil {
			return p, e.errorf("the structsequence %q has no <struct>", p.ID)
		}
		if p.Fields, err = r.readFields(e.child("struct")); err == nil && e.child("structvalue") != nil {
			p.Value, err = r.structValues(p, e)
		}
		return p, err
	}
	p.Type, p.Complex = e.attr("type"), e.flag("complex")
	if !property.Known(p.Type) {
		return p, e.errorf("%q has the unknown type %.80q", p.ID, p.Type)
	}
	r.readRange(&p, e.child("range"))
	if p.Shape == api.ShapeSequence {
		if e.child("values") != nil {
			p.Value, err = r.sequenceValue(p, e)
		}
	} else if value := e.child("value"); value != nil {
		p.Value, err = r.simpleValue(p, value, value.text)
	}
	return p, err
}

// statesValue reports whether the PRF gives any field of a struct a value.
func statesValue(e *element, fields []api.Property) bool {
	return slices.ContainsFunc(e.children, func(field *element) bool { return field.child("values") != nil }) ||
		slices.ContainsFunc(fields, func(field api.Property) bool { return field.Shape == api.ShapeSimple && field.Value != nil })
}

func (r *reader) readFields(e *element) ([]api.Property, error) {
	var fields []api.Property
	for _, member := range e.all("simple", "simplesequence") {
		field, err := r.readProperty(member)
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(fields, func(other api.Property) bool { return other.ID == field.ID }) {
			return nil, member.errorf("the field %q is defined twice", field.ID)
		}
		if field.Shape == api.ShapeSequence && field.Value == nil && !field.Optional {
			// A PRF has no way to write an empty sequence.
			field.Value = json.RawMessage("[]")
		}
		fields = append(fields, field)
		ignoreDelivery(member)
	}
	ignoreDelivery(e)
	return fields, nil
}

// ignoreDelivery passes over what editors write on the parts of a property,
// though only the whole has a kind and a mode.
func ignoreDelivery(part *element) {
	part.attr("mode")
	part.attr("commandline")
	for _, e := range part.all("kind", "configurationkind", "action") {
		e.skip()
	}
}

func (r *reader) readRange(p *api.Property, bounds *element) {
	if bounds == nil {
		return
	}
	bound := func(name string) *float64 {
		value, err := property.Parse(*p, bounds.attr(name))
		text := string(value)
		if err != nil {
			// A bound may lie beyond the type.
			text = bounds.attr(name)
		}
		if number, ok := finite(text); ok && property.Numeric(p.Type) && !p.Complex {
			return &number
		}
		r.remark(bounds, "the %s %.80q of %q is not checked", name, bounds.attr(name), p.ID)
		return nil
	}
	p.Min, p.Max = bound("min"), bound("max")
}
