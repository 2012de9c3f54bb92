package attach

import (
	"errors"
	"slices"
	"strings"
	"time"

	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/agent/internal/redhawk/face"
	"terraform-provider-rh/agent/internal/redhawk/giop"
	"terraform-provider-rh/agent/internal/redhawk/sca"
	"terraform-provider-rh/internal/api"
)

// switchTimeout is how long a script's start or stop may take.
const switchTimeout = time.Minute

func (s *Server) remote(waveform, component string) sca.Remote {
	return sca.Remote{Domain: s.domain, Waveform: waveform, Component: component}
}

// typesOf begins with the interface that the component itself names in its reference.
func typesOf(c model.Deployed) []string {
	types := face.ApplicationTypes[1:] // those of a Resource
	if c.Device != nil {
		types = c.Device.Interfaces
	}
	if reference, err := giop.ParseIOR(c.IOR); err == nil {
		return slices.Concat([]string{reference.TypeID}, types)
	}
	return slices.Concat(types, face.ApplicationTypes[1:2])
}

// componentReference goes by names, so that it outlasts a restart, an update and a move.
func (s *Server) componentReference(c located) giop.IOR {
	return s.at.Reference(componentKind, c.waveform+"/"+c.name, typesOf(c.Deployed)[0])
}

// component stands for a component, a device or a service.
func (s *Server) component(name string) *giop.Object {
	waveform, component, _ := strings.Cut(name, "/")
	d := s.catalog.last()[waveform]
	c, exists := d.Components[component]
	if !exists {
		return nil
	}
	remote := s.remote(waveform, component)
	identifier := face.ComponentIdentifier(waveform, c.ID)
	if c.Device != nil {
		identifier = c.ID
	}
	return s.object(typesOf(c), func(operation string, arguments *giop.Decoder, results *giop.Encoder) error {
		switch operation {
		case "_get_identifier":
			results.Text(identifier)
		case "_get_label":
			results.Text(c.NameBinding)
		case "_get_softwareProfile":
			results.Text(c.Profile)
		case "getPort":
			return s.getPort(remote, arguments.Text(), results)
		case "getPortSet":
			return s.getPortSet(remote, results)
		case "configure":
			return s.configure(d, arguments, func(id string) api.PropertyRef { return api.PropertyRef{Component: component, ID: id} })
		case "registerPropertyListener":
			return s.watchProperties(identifier, arguments, results, func(ids []string) ([]sca.Value, error) {
				for _, id := range ids {
					if !declared(d, api.PropertyRef{Component: component, ID: id}).Queryable {
						return nil, unknownProperty(id)
					}
				}
				return remote.Query(s.ctx, ids...)
			})
		case "unregisterPropertyListener":
			return s.unwatchProperties(arguments.Text())
		case "start", "stop":
			return s.startOrStop(operation, waveform, component)
		case "releaseObject":
			return refuseRelease(component)
		case "allocateCapacity", "deallocateCapacity":
			return giop.Raise("IDL:CF/Device/InvalidState:1.0", func(e *giop.Encoder) { e.Text("Only a waveform can hold an allocation. " + useTerraform) })
		default:
			return s.forward(remote, "", operation, arguments)
		}
		return nil
	})
}

// forward passes a call on, and returns the reply as a Servant does.
func (s *Server) forward(to sca.Remote, port, operation string, arguments *giop.Decoder) error {
	if (api.Call{Port: port, Operation: operation}).Effect() == api.CallRefused {
		return giop.ErrNotServed
	}
	encoded := arguments.Arguments()
	if err := arguments.Err(); err != nil {
		return err
	}
	reply, err := to.Forward(s.ctx, port, operation, encoded)
	if err != nil {
		return err
	}
	return reply
}

// startOrStop does as rh-agent start or stop does. With no component, it is for the whole waveform.
func (s *Server) startOrStop(operation, waveform, component string) error {
	starts := operation == "start"
	request := api.Restart{Waveform: waveform, Component: component, Started: &starts, Timeout: switchTimeout}
	outcome, err := s.domain.Restart(s.ctx, request, func(string) {})
	if err == nil && outcome.Failure != nil {
		err = errors.New(outcome.Failure.Message)
	}
	switch {
	case err == nil:
		_, err = s.catalog.fetch(s.ctx) // The script may ask next whether it is started.
		return err
	case starts:
		return raise("Resource/StartError", api.Printable(err.Error()))
	}
	return raise("Resource/StopError", api.Printable(err.Error()))
}
