package assembly

import (
	"slices"
	"strings"

	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/profile"
)

const referenceForms = `"IOR:...", "corbaname::HOST#NAME", "channel:NAME" or "WAVEFORM/EXTERNAL_PORT"`

// addLinks makes the SAD's connections, and those of the user's that are CORBA's.
func (a *assembler) addLinks() {
	a.checkOutside()
	type onPort struct {
		uses api.End
		id   string
	}
	taken := map[onPort]bool{}
	add := func(link api.Link, id *string, at api.Path) {
		// A channel has no connectPort. A port that takes messages has one, by which it subscribes.
		if link.Uses.Channel != "" {
			link.Uses, link.Provides = link.Provides, link.Uses
		}
		link.ID = api.Value(id, a.connectionID(link, func(id string) bool { return taken[onPort{link.Uses, id}] }))
		own := link.Uses.Component + link.Provides.Component
		switch {
		case taken[onPort{link.Uses, link.ID}]:
			a.fail(at, "the port at its sending end has a connection with the id %q already", link.ID)
		case link.Provides.IsServed() && (link.Uses.Component == "" || link.Uses.Port == ""):
			a.fail(at, "connection %s has an event channel or a manager at one end, so the other must be a port of a component of this waveform", link.ID)
		case own == "" && (a.sad.Controller == "" || link.Uses.Waveform+link.Provides.Waveform != ""):
			a.fail(at, "neither end of connection %s is a component of this waveform", link.ID)
		case link.Uses.Waveform == a.spec.Name || link.Provides.Waveform == a.spec.Name:
			a.fail(at, `within this waveform, write an end as "component.port"`)
		}
		taken[onPort{link.Uses, link.ID}], a.spec.Assembly.Links = true, append(a.spec.Assembly.Links, link)
	}

	for _, c := range a.sad.Connections {
		uses, usesKept := a.boundEnd(c.Uses)
		provides, providesKept := a.boundEnd(c.Provides)
		if usesKept && providesKept {
			// A SAD may give connections of different ports the same id.
			add(api.Link{Key: c.ID + " from " + c.Uses.String(), ID: c.ID, Uses: uses, Provides: provides}, nil, api.Path{"sad_file"})
		}
	}
	for name, c := range api.Sorted(a.written.Connections) {
		at := api.Path{"connections", name}
		if a.unknown.Touch(at.To("from")) || a.unknown.Touch(at.To("to")) {
			continue
		}
		if !a.isCORBA(c.From) && !a.isCORBA(c.To) || a.leavesPlainComponent(c) {
			a.spec.Connections[name] = c
			continue
		}
		for attribute, set := range api.Sorted(map[string]bool{"listen": c.Listen != nil, "protocol": c.Protocol != nil, "port": c.Port != nil}) {
			if set {
				a.fail(at.To(attribute), "this is for TCP and UDP connections, between components with a command")
			}
		}
		add(api.Link{Key: name, ID: name, Uses: a.writtenEnd(c.From, c.FromPort, true, at.To("from")), Provides: a.writtenEnd(c.To, c.ToPort, false, at.To("to"))}, c.ID, at)
	}
}

func (a *assembler) isCORBA(end string) bool {
	component, _, _ := strings.Cut(end, ".")
	return api.IsReference(end) || strings.HasPrefix(end, tunerEnd) || strings.HasPrefix(end, api.ChannelPrefix) || strings.Contains(end, "/") || a.instances[component] != nil
}

// leavesPlainComponent reports whether c joins a component with a command to another waveform.
func (a *assembler) leavesPlainComponent(c api.Connection) bool {
	_, crosses := c.Peer()
	_, dialer := c.Ends()
	return crosses && a.written.Components[dialer].Command != nil
}

// checkOutside demands a word on everything outside that the SAD relies on.
func (a *assembler) checkOutside() {
	if a.unknown.Cover(api.Path{"bindings"}) || a.unknown.Touch(api.Path{"skip"}) {
		return
	}
	outside := map[string]bool{}
	demand := func(name, kind, file string, line int) {
		if _, bound := a.written.Bindings[name]; !bound && !outside[name] && !slices.Contains(a.written.Skip, name) {
			a.fail(api.Path{"sad_file"}, "%s:%d: %s %q is left open. Give it a reference with bindings = { %[4]q = \"corbaname::HOST#NAME\" }, "+
				"or do without it and its connections with skip = [%[4]q].", file, line, kind, name)
		}
		outside[name] = true
	}
	for _, device := range a.sad.UsesDevices {
		outside[device.ID] = true
	}
	for _, c := range a.sad.Connections {
		// Once one end is skipped, the other is not needed for this connection.
		skipped := slices.Contains(a.written.Skip, c.Uses.Outside) || slices.Contains(a.written.Skip, c.Provides.Outside)
		for _, end := range []profile.End{c.Uses, c.Provides} {
			if end.NeedsBinding() && !skipped {
				demand(end.Outside, end.Kind, a.sad.File, c.Line)
			}
		}
	}
	for _, c := range a.sad.Connections {
		outside[c.Uses.Outside], outside[c.Provides.Outside] = true, true
	}
	delete(outside, "")

	for name := range api.Sorted(a.written.Bindings) {
		if !outside[name] {
			a.fail(api.Path{"bindings", name}, "the SAD names nothing outside as %.80q; it has %q", name, keys(outside))
		}
		if slices.Contains(a.written.Skip, name) {
			a.fail(api.Path{"bindings", name}, "%.80q is both bound and skipped", name)
		}
	}
	for _, name := range a.written.Skip {
		if !outside[name] {
			a.fail(api.Path{"skip"}, "the SAD names nothing outside as %.80q; it has %q", name, keys(outside))
		}
	}
}

// boundEnd reports false for an end that is skipped, open or not known yet.
func (a *assembler) boundEnd(end profile.End) (api.End, bool) {
	if end.Outside == "" {
		return api.End{Component: a.names[end.Component], Port: end.Port}, true
	}
	if found, ok := a.domainEnd(end); ok {
		return found, true
	}
	at := api.Path{"bindings", end.Outside}
	reference, bound := a.written.Bindings[end.Outside]
	if !bound {
		reference = end.Reference
	}
	if !bound && end.Channel() != "" {
		reference, at = api.ChannelPrefix+end.Channel(), api.Path{"sad_file"}
	}
	waveform, port, external := strings.Cut(reference, "/")
	switch {
	case slices.Contains(a.written.Skip, end.Outside) || a.unknown.Cover(api.Path{"bindings", end.Outside}) || !bound && reference == "":
		return api.End{}, false
	case strings.HasPrefix(reference, api.ChannelPrefix):
		return a.channelEnd(reference, at), true
	case api.IsReference(reference):
		return api.End{Reference: reference, Port: end.Port}, true
	case !external || !api.ValidName(waveform):
		a.fail(at, "%.80q is not of the form %s", reference, referenceForms)
	}
	return api.End{Waveform: waveform, Port: port}, external
}

// channelEnd reads "channel:NAME".
func (a *assembler) channelEnd(text string, at api.Path) api.End {
	name := strings.TrimPrefix(text, api.ChannelPrefix)
	if err := api.CheckChannelName(name); err != nil {
		a.fail(at, "%v", err)
	}
	return api.End{Channel: name}
}

func (a *assembler) writtenEnd(text string, portName *string, uses bool, at api.Path) api.End {
	if api.IsReference(text) {
		return api.End{Reference: text, Port: api.Value(portName, "")}
	}
	if strings.HasPrefix(text, tunerEnd) {
		return a.writtenTunerEnd(text, portName, at)
	}
	if portName != nil {
		a.fail(at, "from_port and to_port go with an IOR, a corbaname or a tuner")
	}
	if strings.HasPrefix(text, api.ChannelPrefix) {
		return a.channelEnd(text, at)
	}
	component, port, _ := strings.Cut(text, ".")
	instance := a.instances[component]
	if waveform, external, isExternal := strings.Cut(text, "/"); instance == nil || !strings.HasPrefix(text, component+".") && isExternal {
		if !isExternal || !api.ValidName(waveform) {
			a.fail(at, `%.80q is neither "INSTANCE.port" for one of %q, nor of the form %s`, text, keys(a.instances), referenceForms)
		}
		return api.End{Waveform: waveform, Port: external}
	}

	var ports []string
	for _, p := range instance.Ports {
		if uses && p.Uses || !uses && p.Provides {
			ports = append(ports, p.Name)
		}
	}
	if !slices.Contains(ports, port) && (uses || port != "") {
		a.fail(at, "%s has no such port at this end of a connection; its SCD has %q", component, ports)
	}
	return api.End{Component: component, Port: port}
}
