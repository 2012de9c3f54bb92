package profile

import (
	"encoding/json"
	"slices"
	"strings"

	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/property"
)

// Request is a usesdevice, before the values that its __MATH__ draws on are known.
type Request struct {
	UsesDevice
	// Component is the id of the instantiation whose SPD has it, or empty for the SAD's own.
	// Implementation is set if only that one has it.
	Component, Implementation string
	// Calculated is set if it has a __MATH__.
	Calculated bool
	// Text has the ids and the values that it holds, as they are written.
	Text []string
	refs []*element
}

// IsDevice reports whether the end is the device that a usesdevice gets.
func (e End) IsDevice() bool { return strings.HasPrefix(e.Kind, "deviceusedby") }

// IsService reports whether the end is a service that the domain is to find.
func (e End) IsService() bool { return e.Kind == "servicename" || e.Kind == "servicetype" }

func (a *assembly) readPackageRequests(pkg *softPackage, component string) error {
	if err := a.readUsesDevices(pkg.root, Request{Component: component}); err != nil {
		return err
	}
	for _, e := range pkg.root.all("implementation") {
		if err := a.readUsesDevices(e, Request{Component: component, Implementation: e.attr("id")}); err != nil {
			return err
		}
	}
	return nil
}

// readUsesDevices reads those below an element. Each is a copy of owner with the rest filled in.
func (a *assembly) readUsesDevices(parent *element, owner Request) error {
	for _, e := range parent.all("usesdevice") {
		id, err := e.required("id")
		if err != nil {
			return err
		}
		r := owner
		r.UsesDevice, r.refs = UsesDevice{id, e.file, e.line}, e.all(slices.Concat([]string{"propertyref"}, referenceElements)...)
		for _, ref := range r.refs {
			ref.skip()
			r.Text = append(r.Text, textOf(ref)...)
		}
		r.Calculated = slices.ContainsFunc(r.Text, func(text string) bool { return strings.HasPrefix(text, "__MATH__") })
		a.UsesDevices, a.Requests = appendNew(a.UsesDevices, r.UsesDevice), append(a.Requests, r)
	}
	return nil
}

func textOf(e *element) []string {
	text := []string{e.attr("refid"), e.attr("value"), e.content()}
	for _, child := range e.children {
		text = append(text, textOf(child)...)
	}
	return text
}

// Wants returns what the request asks for, with its __MATH__ worked out from a component's properties.
func (r Request) Wants(props []api.Property) (wants []api.Want, err error) {
	for _, ref := range r.refs {
		var want api.Want
		if want.ID, err = ref.required("refid"); err != nil {
			return nil, err
		}
		if want.Value, err = wantedValue(ref, props); err != nil {
			return nil, err
		}
		wants = append(wants, want)
	}
	return wants, nil
}

func wantedValue(e *element, props []api.Property) (json.RawMessage, error) {
	switch e.name {
	case "value":
		return json.Marshal(e.text)
	case "simplesequenceref", "structsequenceref":
		items := []json.RawMessage{}
		for _, item := range slices.Concat(e.child("values").all("value"), e.all("structvalue")) {
			value, err := wantedValue(item, props)
			if err != nil {
				return nil, err
			}
			items = append(items, value)
		}
		return property.Encode(items), nil
	case "structref", "structvalue":
		fields := map[string]json.RawMessage{}
		for _, ref := range e.all("simpleref", "simplesequenceref") {
			value, err := wantedValue(ref, props)
			if err != nil {
				return nil, err
			}
			fields[ref.attr("refid")] = value
		}
		return property.Encode(fields), nil
	}
	if _, given := e.lookUp("value"); !given {
		return nil, e.errorf("the <%s> of %q has no value", e.name, e.attr("refid"))
	}
	text, err := evaluate(e, props)
	if err != nil {
		return nil, err
	}
	return json.Marshal(text)
}

// ReadAllocationProperties returns those of a device, whose SPD is looked for under sdrroot/dev.
func ReadAllocationProperties(sdrroot, file string) ([]api.AllocationProperty, error) {
	r, name, root, err := start(sdrroot, "dev", file)
	if err != nil {
		return nil, err
	}
	if err := root.mustBe("softpkg"); err != nil {
		return nil, err
	}
	definitions, err := r.readPRF(root, name)
	var offered []api.AllocationProperty
	for _, d := range definitions {
		if d.is("allocation") {
			offered = append(offered, api.AllocationProperty{Property: d.Property, Action: d.action})
		}
	}
	return offered, err
}
