package profile

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
)

func (a *assembly) readConnections(root *element) (err error) {
	generated := map[string]int{}
	for _, e := range root.child("connections").all("connectinterface") {
		c := Connection{ID: e.attr("id"), Line: e.line}
		uses, provides := e.child("usesport"), e.child("providesport", "componentsupportedinterface", "findby")
		if uses == nil || provides == nil {
			return e.errorf("a connection needs a usesport, and a providesport, componentsupportedinterface or findby")
		}
		if c.Uses, err = a.readEnd(uses); err != nil {
			return err
		}
		if c.Provides, err = a.readEnd(provides); err != nil {
			return err
		}
		if c.ID == "" {
			// The id follows from the ends, so that editing other connections keeps it.
			c.ID = "connection_" + digest(c.Uses.Component, c.Uses.Outside, c.Uses.Port, c.Provides.Component, c.Provides.Outside, c.Provides.Port)
			generated[c.ID]++
			if generated[c.ID] > 1 {
				c.ID = fmt.Sprintf("%s_%d", c.ID, generated[c.ID])
			}
		}
		a.Connections = append(a.Connections, c)
	}
	return nil
}

// HasChannel reports whether the name of something outside the waveform is that of an event channel.
func (w *Waveform) HasChannel(outside string) bool {
	is := func(end End) bool { return end.Outside == outside && end.Channel() != "" }
	return slices.ContainsFunc(w.Connections, func(c Connection) bool { return is(c.Uses) || is(c.Provides) })
}

func digest(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return fmt.Sprintf("%x", sum[:4])
}

func (a *assembly) readEnd(e *element) (end End, err error) {
	target := e
	if e.name != "findby" {
		target = e.child("componentinstantiationref", "findby",
			"devicethatloadedthiscomponentref", "deviceusedbythiscomponentref", "deviceusedbyapplication")
	}
	if target != nil && target.name == "findby" {
		target = target.child("namingservice", "domainfinder", "stringifiedobjectref")
	}
	if target == nil {
		return end, e.errorf("<%s> does not say what to connect", e.name)
	}
	if end, err = a.readTarget(target); err != nil {
		return end, err
	}
	e.child("supportedidentifier")
	if side, isPort := strings.CutSuffix(e.name, "port"); isPort {
		end.Port = e.child(side + "identifier").content()
		if end.Port == "" {
			return end, e.errorf("<%s> has no %sidentifier", e.name, side)
		}
	}
	switch {
	case end.Reference != "":
		a.remark(target, "%q (%s) is outside the waveform, and is used as it stands unless bound or skipped", end.Outside, end.Kind)
	case end.IsDevice() || end.IsService():
	case end.Channel() != "":
		a.remarkRoutinely(target, "%q is an event channel, which the agents serve unless it is bound or skipped", end.Outside)
	case end.IsManager():
		a.remarkRoutinely(target, "%q is served by the agents, unless it is bound or skipped", end.Outside)
	case end.Outside != "":
		a.remarkRoutinely(target, "%q (%s) is outside the waveform, and must be bound or skipped at plan", end.Outside, end.Kind)
	default:
		a.remarkOnPort(e, a.component(end.Component), end.Port, e.name == "usesport")
	}
	return end, nil
}

func (a *assembly) readTarget(e *element) (end End, err error) {
	end.Kind = e.name
	switch e.name {
	case "componentinstantiationref":
		if end.Outside, err = e.required("refid"); a.component(end.Outside) != nil {
			return End{Component: end.Outside}, nil
		}
	case "namingservice":
		end.Outside, err = e.required("name")
		for _, c := range a.Components {
			if c.NameBinding == strings.TrimPrefix(end.Outside, "/") {
				return End{Component: c.ID}, nil
			}
		}
	case "domainfinder":
		end.Kind, err = e.required("type")
		end.Outside = cmp.Or(e.attr("name"), end.Kind)
		if service := a.ownService(end.Kind, end.Outside); service != nil {
			return End{Component: service.ID}, nil
		}
	case "stringifiedobjectref":
		end.Outside, end.Reference = "object_"+digest(e.content()), e.content()
	case "devicethatloadedthiscomponentref":
		end.Outside, err = e.required("refid")
		end.Outside = "device_of_" + end.Outside
	default:
		end.User = e.attr("refid")
		end.Outside, err = e.required("usesrefid")
	}
	return end, err
}

// remarkOnPort does not refuse, since a component may have ports that its SCD lacks.
func (a *assembly) remarkOnPort(at *element, c *Component, name string, uses bool) {
	listed := func(p Port) bool { return p.Name == name && (uses && p.Uses || !uses && p.Provides) }
	if name != "" && !slices.ContainsFunc(c.Ports, listed) {
		a.remark(at, "the SCD of %q lists no port %q in this direction", c.ID, name)
	}
}
