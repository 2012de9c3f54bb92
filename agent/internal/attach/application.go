package attach

import (
	"cmp"
	"maps"
	"slices"

	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/agent/internal/redhawk/face"
	"terraform-provider-rh/agent/internal/redhawk/giop"
	"terraform-provider-rh/agent/internal/redhawk/sca"
	"terraform-provider-rh/internal/api"
)

func (s *Server) applicationReference(d model.Deployment) giop.IOR {
	readOnce := []any{d.Ref}
	for _, c := range componentsOf(d) {
		readOnce = append(readOnce, c.PID, c.IOR)
	}
	return s.at.Reference(applicationKind, versioned(d.Name, readOnce), face.ApplicationID)
}

// view returns the part of an application that components see too.
func (s *Server) view(d model.Deployment) face.Application {
	d.Unaware = false // That keeps the waveform's components in the dark, and not its user.
	return face.Application{Name: d.Name, Application: d.Application, StopTimeout: d.StopTimeout, Components: func() (members []model.Member) {
		for _, c := range componentsOf(d) {
			if c.IOR != "" {
				c.IOR = s.componentReference(c).String()
			}
			members = append(members, c.Member)
		}
		return members
	}}
}

func (s *Server) application(name string) *giop.Object {
	waveform := unversioned(name)
	if _, exists := s.catalog.last()[waveform]; !exists {
		return nil
	}
	return s.object(face.ApplicationTypes, func(operation string, arguments *giop.Decoder, results *giop.Encoder) error {
		all, err := s.catalog.recent(s.ctx)
		d, exists := all[waveform]
		if !exists {
			return cmp.Or[error](err, errGone)
		}
		switch operation {
		case "releaseObject":
			s.announceAgain(d)
			return refuseRelease(waveform)
		case "start", "stop":
			return s.startOrStop(operation, waveform, "")
		case "getPort":
			end, external := d.Ports[arguments.Text()]
			if !external {
				return errUnknownPort
			}
			return s.getPort(s.remote(waveform, end.Component), end.Port, results)
		case "query":
			return s.queryApplication(d, sca.ReadValues(arguments), results)
		case "configure":
			return s.configure(d, arguments, func(id string) api.PropertyRef { return propertyOf(d, id) })
		}
		return s.view(d).Serve(operation, arguments, results)
	})
}

// propertyOf finds what an application's property stands for: an external one, or one of its assembly controller.
func propertyOf(d model.Deployment, id string) api.PropertyRef {
	return cmp.Or(d.Properties[id], api.PropertyRef{Component: d.Controller, ID: id})
}

func (s *Server) queryApplication(d model.Deployment, asked []sca.Value, results *giop.Encoder) error {
	var ids []string
	for _, value := range asked {
		ids = append(ids, value.ID)
	}
	var values []sca.Value
	if len(ids) == 0 && d.Controller != "" {
		var err error
		values, err = s.remote(d.Name, d.Controller).Query(s.ctx)
		if err != nil {
			return err
		}
	}
	if len(ids) == 0 {
		ids = slices.DeleteFunc(slices.Sorted(maps.Keys(d.Properties)), func(id string) bool { return !declared(d, d.Properties[id]).Queryable })
	}
	for i, id := range ids {
		ref := propertyOf(d, id)
		if len(asked) > 0 && !declared(d, ref).Queryable {
			return giop.Raise("IDL:CF/UnknownProperties:1.0", func(e *giop.Encoder) { sca.WriteValues(e, asked[i:i+1]) })
		}
		answered, err := s.remote(d.Name, ref.Component).Query(s.ctx, ref.ID)
		if err != nil {
			return err
		}
		for _, value := range answered {
			values = append(values, sca.Value{ID: id, Any: value.Any})
		}
	}
	sca.WriteValues(results, values)
	return nil
}

// declared returns a property, or the zero Property if there is none.
func declared(d model.Deployment, ref api.PropertyRef) api.Property {
	for _, p := range d.Components[ref.Component].Properties {
		if p.ID == ref.ID {
			return p
		}
	}
	return api.Property{}
}
