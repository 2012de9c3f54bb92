package profile

import (
	"encoding/json"
	"slices"

	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/property"
)

// referenceElements are those that give a property a value.
var referenceElements = []string{"simpleref", "simplesequenceref", "structref", "structsequenceref"}

// simpleValue takes empty text for no value, unless it is a string.
func simpleValue(p api.Property, at *element, text string) (json.RawMessage, error) {
	if text == "" && p.Type != "string" {
		return nil, nil
	}
	value, err := property.Parse(p, text)
	if err != nil {
		return nil, at.errorf("%q: %v", p.ID, err)
	}
	return value, nil
}

func sequenceValue(p api.Property, holder *element) (json.RawMessage, error) {
	items := []json.RawMessage{}
	for _, e := range holder.child("values").all("value") {
		item, err := property.Parse(p, e.text)
		if err != nil {
			return nil, e.errorf("%q: %v", p.ID, err)
		}
		items = append(items, item)
	}
	return property.Encode(items), nil
}

// structValue takes the fields that holder leaves out from their own values.
func (r *reader) structValue(p api.Property, holder *element) (json.RawMessage, error) {
	fields := slices.Clone(p.Fields)
	for _, ref := range holder.all("simpleref", "simplesequenceref") {
		i := slices.IndexFunc(fields, func(field api.Property) bool { return field.ID == ref.attr("refid") })
		if i < 0 {
			r.dismiss(ref, "%q has no field %q, so the value has no effect", p.ID, ref.attr("refid"))
			continue
		}
		var err error
		if fields[i].Value, err = r.referencedValue(fields[i], ref); err != nil {
			return nil, err
		}
	}
	return property.Encode(property.Defaults(fields)), nil
}

func (r *reader) structValues(p api.Property, holder *element) (json.RawMessage, error) {
	items := []json.RawMessage{}
	for _, e := range holder.all("structvalue") {
		item, err := r.structValue(p, e)
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	return property.Encode(items), nil
}

// referencedValue reads one of referenceElements.
func (r *reader) referencedValue(p api.Property, ref *element) (json.RawMessage, error) {
	if shapes[ref.name[:len(ref.name)-len("ref")]] != p.Shape {
		return nil, ref.errorf("%q is a %s, which <%s> cannot set", p.ID, p.Shape, ref.name)
	}
	switch p.Shape {
	case api.ShapeSequence:
		return sequenceValue(p, ref)
	case api.ShapeStruct:
		return r.structValue(p, ref)
	case api.ShapeStructSequence:
		return r.structValues(p, ref)
	}
	text, given := ref.lookUp("value")
	if !given {
		return nil, ref.errorf("the <simpleref> of %q has no value", p.ID)
	}
	return simpleValue(p, ref, text)
}

// readRequires reads <devicerequires> or <deployerrequires>, in the schema's
// spelling and in that of the specification.
func readRequires(holder *element) (map[string]string, error) {
	var pairs map[string]string
	for _, e := range holder.all("requires", "simpleref") {
		keyAttribute := "id"
		if e.name == "simpleref" {
			keyAttribute = "refid"
		}
		key, err := e.required(keyAttribute)
		if err != nil {
			return nil, err
		}
		if earlier, twice := pairs[key]; twice && earlier != e.attr("value") {
			return nil, e.errorf("%q is required with two values", key)
		}
		if pairs == nil {
			pairs = map[string]string{}
		}
		pairs[key] = e.attr("value")
	}
	return pairs, nil
}
