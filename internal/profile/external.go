package profile

import (
	"cmp"
	"slices"
)

func (a *assembly) readExternalPorts(root *element) error {
	for _, e := range root.child("externalports").all("port") {
		identifier := e.child("usesidentifier", "providesidentifier", "supportedidentifier")
		if identifier.content() == "" {
			return e.errorf("the external port has no identifier")
		}
		port := ExternalPort{
			Name:      cmp.Or(e.attr("externalname"), identifier.content()),
			Component: e.child("componentinstantiationref").attr("refid"),
			Uses:      identifier.name == "usesidentifier",
		}
		if identifier.name != "supportedidentifier" {
			port.Port = identifier.content()
		}
		if slices.ContainsFunc(a.ExternalPorts, func(other ExternalPort) bool { return other.Name == port.Name }) {
			return e.errorf("there are two external ports named %q", port.Name)
		}
		c := a.component(port.Component)
		if c == nil {
			return e.errorf("the external port %q is of %q, which is not a componentinstantiation", port.Name, port.Component)
		}
		a.remarkOnPort(e, c, port.Port, port.Uses)
		a.ExternalPorts = append(a.ExternalPorts, port)
	}
	return nil
}

func (a *assembly) readExternalProperties(root *element) error {
	named := map[string]bool{}
	for _, e := range root.child("externalproperties").all("property") {
		id, err := e.required("propid")
		if err != nil {
			return err
		}
		p := ExternalProperty{Name: cmp.Or(e.attr("externalpropid"), id), Component: e.attr("comprefid"), ID: id}
		c, controller := a.component(p.Component), a.component(a.Controller)
		switch {
		case c == nil:
			return e.errorf("the external property %q is of %q, which is not a componentinstantiation", p.Name, p.Component)
		case named[p.Name]:
			return e.errorf("there are two external properties named %q", p.Name)
		case controller != nil && indexOf(controller.definitions, p.Name) >= 0:
			return e.errorf("the external property %q has the id of a property of the assembly controller", p.Name)
		case !c.defines(id):
			a.remark(e, "the external property %q has no effect: %q has no property %q", p.Name, c.ID, id)
		default:
			a.ExternalProperties = append(a.ExternalProperties, p)
		}
		named[p.Name] = true
	}
	return nil
}
