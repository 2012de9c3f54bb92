package auth

import (
	"cmp"
	"fmt"

	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/token"
)

// kindRules says for each kind of resource what a token with a prefix must heed beside the resource's
// name. Such a token is refused a kind that is missing here.
var kindRules = map[api.Kind]func(Caller, api.Proposal, api.Paths) error{
	api.KindNode:        Caller.checkNode,
	api.KindRadio:       Caller.checkRadio,
	api.KindReservation: nameSuffices,
	api.KindSecret:      nameSuffices,
	api.KindWaveform:    Caller.checkWaveform,
	api.KindFiler:       Caller.checkFiler,
	api.KindLicense:     Caller.checkLicense,
}

// Refuse returns the error for something that the caller's prefix forbids. What follows "may not".
func (c Caller) Refuse(format string, args ...any) *api.Error {
	return api.Errorf(api.CodeForbidden, "the token %s has the prefix %q, and so may not %s", c.Name, c.Prefix, fmt.Sprintf(format, args...))
}

// CheckName refuses an action on a name outside the prefix. action is as in "restart waveform".
func (c Caller) CheckName(action, name string, at ...string) error {
	if c.Owns(name) {
		return nil
	}
	return c.Refuse("%s %.80q", action, name).At(at...)
}

// CheckJoin refuses a name under which a join token does not let an agent join.
func (c Caller) CheckJoin(node string) error {
	if c.Node != "" && c.Node != node {
		return api.Errorf(api.CodeForbidden, "the token %s is bound to the node %s, and so may not join as %.80q", c.Name, c.Node, node)
	}
	return c.CheckName("join as", node)
}

// CheckProposal refuses to plan or make a change that reaches beyond the prefix. Of the unknown
// values it judges only those whose mere presence is forbidden; the apply brings the others.
func (c Caller) CheckProposal(p api.Proposal, unknown api.Paths) error {
	if c.Prefix == "" {
		return nil
	}
	rule := kindRules[p.Kind]
	if rule == nil {
		return c.Refuse("manage a resource of the kind %.20q", p.Kind)
	}
	if p.Kind == api.KindNode || p.Kind == api.KindRadio {
		return rule(c, p, unknown)
	}
	return cmp.Or(c.CheckName("manage the "+string(p.Kind), p.Name, "name"), rule(c, p, unknown))
}

// CheckImport refuses to describe anything but a lost waveform with one of the caller's names.
// A process that no agent has started belongs to no prefix, and its command line can hold a secret.
func (c Caller) CheckImport(id string) error {
	if c.Prefix == "" {
		return nil
	}
	parsed, err := api.ParseImportID(id)
	switch {
	case err != nil:
		return err
	case parsed.Forgotten != "":
		return c.CheckName("import the waveform", parsed.Forgotten)
	}
	return c.Refuse("import %.200q: only a token without a prefix can take over what runs already", id)
}

func nameSuffices(Caller, api.Proposal, api.Paths) error { return nil }

// checkNode refuses whatever the name, since a node's env, drain and fence reach all that runs on it.
func (c Caller) checkNode(p api.Proposal, _ api.Paths) error {
	return c.Refuse("create, change or destroy the node %.80q, which is shared by all. Leave rh_node to a token without a prefix, "+
		"and refer to the node by its name or through the data source rh_nodes", p.Name)
}

// checkRadio refuses whatever the name, since a radio is a part of its node, and the agent itself opens what its args name.
func (c Caller) checkRadio(p api.Proposal, _ api.Paths) error {
	return c.Refuse("create, change or destroy the radio %.80q, which is shared by all. Leave rh_radio to a token without a prefix; "+
		"a component's tuners can use any radio", p.Name)
}

func (c Caller) checkFiler(p api.Proposal, unknown api.Paths) error {
	return c.checkNoCommand("latency_command", api.Value(p.Filer, api.FilerSpec{}).LatencyCommand, unknown)
}

func (c Caller) checkLicense(p api.Proposal, unknown api.Paths) error {
	spec := api.Value(p.License, api.LicenseSpec{})
	return cmp.Or(c.checkNoCommand("release_command", spec.ReleaseCommand, unknown), c.checkNoCommand("acquire_command", spec.AcquireCommand, unknown),
		c.checkNoCommand("free_command", spec.FreeCommand, unknown))
}

func (c Caller) checkNoCommand(attribute string, command []string, unknown api.Paths) error {
	if command == nil && !unknown.Touch(api.Path{attribute}) {
		return nil
	}
	return c.Refuse("set %s, which agents run outside any waveform", attribute).At(attribute)
}

func (c Caller) checkWaveform(p api.Proposal, unknown api.Paths) error {
	if p.Takeover != nil {
		return c.Refuse("take over what runs already")
	}
	if p.Waveform == nil {
		return nil
	}
	for name, component := range api.Sorted(p.Waveform.Components) {
		if err := c.checkComponent(name, component); err != nil {
			return err
		}
	}
	for name, collocation := range api.Sorted(p.Waveform.Collocations) {
		at := api.Path{"collocations", name, "reservation"}
		if collocation.Reservation == nil || unknown.Cover(at) {
			continue
		}
		if err := c.CheckName("use the reservation", *collocation.Reservation, at...); err != nil {
			return err
		}
	}
	for _, connection := range api.Sorted(p.Waveform.Connections) {
		peer, _ := connection.Peer()
		if err := c.checkEnd(peer); err != nil {
			return err
		}
	}
	for _, device := range api.Sorted(p.Waveform.Devices()) {
		if err := c.checkEnd(device.Parent); err != nil {
			return err
		}
	}
	for _, link := range p.Waveform.Links() {
		if err := cmp.Or(c.checkEnd(link.Uses), c.checkEnd(link.Provides)); err != nil {
			return err
		}
	}
	return nil
}

func (c Caller) checkComponent(name string, component api.Component) error {
	if component.Unisolated() {
		return c.Refuse("run a component without isolation, which could read the agent's tokens").At("components", name, "isolated")
	}
	for _, use := range component.SecretUses() {
		// A ref without a name is unknown, or is refused as not valid.
		secret := use.Ref.Spec().Name
		if secret != "" && !c.Owns(secret) {
			return c.CheckName("use the secret", secret, use.Path(name)...)
		}
	}
	return nil
}

func (c Caller) checkEnd(end api.End) error {
	switch {
	case end.Reference != "":
		return c.Refuse("connect to a CORBA reference, which could be that of anybody's component")
	case end.Waveform != "":
		return c.CheckName("connect to the waveform", end.Waveform)
	}
	return nil
}

// Visible returns as much of a resource as the caller may read. A viewer gets no env or
// properties, and neither does a token with a prefix of what it may not manage.
func (c Caller) Visible(kind api.Kind, name string, resource api.Resource) api.Resource {
	if err := c.CheckProposal(api.Proposal{Kind: kind, Name: name}, nil); err != nil {
		resource.ReadOnly = err.Error()
	}
	if c.Role == token.Viewer || resource.ReadOnly != "" {
		resource.Spec, resource.Drift = resource.Redacted(), nil
	}
	return resource
}
