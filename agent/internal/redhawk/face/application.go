package face

import (
	"slices"
	"time"

	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/agent/internal/redhawk/giop"
)

// ApplicationTypes are the Types of an Application.
var ApplicationTypes = slices.Concat([]string{
	ApplicationID, "IDL:CF/Resource:1.0", "IDL:CF/LifeCycle:1.0", "IDL:CF/TestableObject:1.0", "IDL:CF/PortSet:1.0", "IDL:CF/PortSupplier:1.0",
}, DomainManagerTypes[1:])

// ContextName returns the name of a waveform's naming context, which REDHAWK numbers.
func ContextName(waveform string) string { return waveform + "_1" }

// ApplicationIdentifier returns the identifier of a waveform, given the id of its SAD.
func ApplicationIdentifier(waveform, id string) string { return id + ":" + ContextName(waveform) }

// ComponentIdentifier returns the identifier of a component, given the id of its instantiation.
func ComponentIdentifier(waveform, id string) string { return id + ":" + ContextName(waveform) }

// Application is a read-only view of a waveform.
type Application struct {
	Name string
	model.Application
	StopTimeout time.Duration
	// Components is called only for an attribute that needs them.
	Components func() []model.Member
}

// Serve is a giop.Servant. As in REDHAWK, an application that is not aware tells only its names and whether it is started.
func (a Application) Serve(operation string, _ *giop.Decoder, results *giop.Encoder) error {
	switch operation {
	case "_get_name":
		results.Text(a.Name)
	case "_get_identifier":
		results.Text(ApplicationIdentifier(a.Name, a.ID))
	case "_get_aware":
		results.Bool(!a.Unaware)
	case "_get_started":
		results.Bool(slices.ContainsFunc(a.Components(), func(c model.Member) bool { return c.Started }))
	case "_get_stopTimeout":
		results.Float(float32(a.StopTimeout.Seconds()))
	case "_get_profile", "_get_softwareProfile":
		if a.Unaware {
			a.Profile = ""
		}
		results.Text(a.Profile)
	case "_get_registeredComponents":
		a.writeRegistered(results)
	case "_get_componentProcessIds":
		a.writeEach(results, a.visible(), func(c model.Member) { results.Ulong(uint32(c.PID)) })
	case "_get_componentDevices":
		a.writeEach(results, a.visible(), func(c model.Member) { results.Text(c.Node) })
	case "_get_componentImplementations":
		a.writeEach(results, a.visible(), func(c model.Member) { results.Text(c.Implementation) })
	case "_get_componentNamingContexts":
		a.writeEach(results, a.visible(), func(c model.Member) { results.Text(DomainName + "/" + ContextName(a.Name) + "/" + c.NameBinding) })
	default:
		return giop.ErrNotServed
	}
	return nil
}

func (a Application) visible() []model.Member {
	if a.Unaware {
		return nil
	}
	return a.Components()
}

// writeEach writes a sequence of structs that begin with a component's identifier.
func (a Application) writeEach(results *giop.Encoder, components []model.Member, writeRest func(model.Member)) {
	results.Length(len(components))
	for _, c := range components {
		results.Text(ComponentIdentifier(a.Name, c.ID))
		writeRest(c)
	}
}

func (a Application) writeRegistered(results *giop.Encoder) {
	const applicationComponent = 0
	registered := slices.DeleteFunc(slices.Clone(a.visible()), func(c model.Member) bool { return c.IOR == "" })
	a.writeEach(results, registered, func(c model.Member) {
		reference, _ := giop.ParseIOR(c.IOR) // A node has checked it when it registered.
		results.Text(c.Profile)
		results.Ulong(applicationComponent)
		results.IOR(reference)
		results.Length(0) // REDHAWK lists no ports here either.
	})
}
