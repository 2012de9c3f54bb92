package profile

import (
	"bytes"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/property"
)

// referenceElements are those that give a property a value.
var referenceElements = []string{"simpleref", "simplesequenceref", "structref", "structsequenceref"}

// simpleValue takes blank text for no value, if the type has no value for it.
func (r *reader) simpleValue(p api.Property, at *element, text string) (json.RawMessage, error) {
	value, err := property.Convert(p, text)
	hasValue := err == nil && p.Type != "objref"
	switch {
	case !hasValue && strings.TrimSpace(text) == "":
		return nil, nil
	case err != nil:
		return nil, at.errorf("%q: %v", p.ID, err)
	}
	r.remarkOnLiteral(p, at, text, value)
	return value, nil
}

func (r *reader) sequenceValue(p api.Property, holder *element) (json.RawMessage, error) {
	items, remarked := []json.RawMessage{}, false
	for _, e := range holder.child("values").all("value") {
		item, err := property.Convert(p, e.text)
		if err != nil {
			return nil, e.errorf("%q: %v", p.ID, err)
		}
		remarked = remarked || r.remarkOnLiteral(p, e, e.text, item)
		items = append(items, item)
	}
	return property.Encode(items), nil
}

// idiom matches the usual ways to write all bits set, a bit pattern, and false.
var idiom = regexp.MustCompile(`^(?i:-1|0x[0-9a-f]+|no|off|false)$`)

// remarkOnLiteral tells of a value that is not what its literal says, and reports
// whether a plan will show that.
func (r *reader) remarkOnLiteral(p api.Property, at *element, text string, value json.RawMessage) bool {
	const format = "%q: REDHAWK reads %.80q as %s, so that is its value here too"
	said, err := property.Parse(p, text)
	switch {
	case bytes.Equal(said, value) || p.Type == "objref":
		return false
	case err != nil && idiom.MatchString(text):
		r.remarkRoutinely(at, format, p.ID, text, value)
		return false
	}
	r.remark(at, format, p.ID, text, value)
	return true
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
		return r.sequenceValue(p, ref)
	case api.ShapeStruct:
		return r.structValue(p, ref)
	case api.ShapeStructSequence:
		return r.structValues(p, ref)
	}
	text, given := ref.lookUp("value")
	if !given {
		return nil, ref.errorf("the <simpleref> of %q has no value", p.ID)
	}
	return r.simpleValue(p, ref, text)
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
		if earlier, twice := pairs[key]; twice && earlier != e.value() {
			return nil, e.errorf("%q is required with two values", key)
		}
		if pairs == nil {
			pairs = map[string]string{}
		}
		pairs[key] = e.value()
	}
	return pairs, nil
}
