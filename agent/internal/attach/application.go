package attach

import (
	"cmp"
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
			var ids []string
			for _, asked := range sca.ReadValues(arguments) {
				ids = append(ids, asked.ID)
			}
			values, err := s.queryApplication(d, ids)
			sca.WriteValues(results, values)
			return err
		case "registerPropertyListener":
			query := func(ids []string) ([]sca.Value, error) { return s.queryApplication(d, ids) }
			return s.watchProperties(face.ApplicationIdentifier(waveform, d.ID), arguments, results, query)
		case "unregisterPropertyListener":
			return s.unwatchProperties(arguments.Text())
		case "getPortSet":
			return s.writeExternalPorts(d, results)
		case "getNamedLoggers":
			return s.writeLoggers(d, results)
		case "getLogLevel", "setLogLevel":
			return s.forwardToLogger(d, operation, arguments)
		case "configure":
			return s.configure(d, arguments, func(id string) api.PropertyRef { return propertyOf(d, id) })
		}
		return s.view(d).Serve(operation, arguments, results)
	})
}

// writeExternalPorts answers getPortSet.
func (s *Server) writeExternalPorts(d model.Deployment, results *giop.Encoder) error {
	results.Length(len(d.Ports))
	for name, end := range api.Sorted(d.Ports) {
		owner := s.remote(d.Name, end.Component)
		ports, err := owner.Ports(s.ctx)
		if err != nil {
			return err
		}
		port, reference := sca.Port{}, giop.IOR{}
		if i := slices.IndexFunc(ports, func(p sca.Port) bool { return p.Name == end.Port }); i >= 0 {
			port, reference = ports[i], s.portReference(owner, ports[i])
		}
		port.Name = name
		writePort(results, reference, port)
	}
	return nil
}

// runningIn returns the components of a waveform that can be called.
func (s *Server) runningIn(d model.Deployment) (components []sca.Remote) {
	for _, c := range componentsOf(d) {
		if c.IOR != "" {
			components = append(components, s.remote(d.Name, c.name))
		}
	}
	return components
}

func (s *Server) writeLoggers(d model.Deployment, results *giop.Encoder) error {
	var all []string
	for _, component := range s.runningIn(d) {
		names, err := component.Loggers(s.ctx)
		if err != nil {
			return err
		}
		all = append(all, names...)
	}
	results.Length(len(all))
	for _, name := range all {
		results.Text(name)
	}
	return nil
}

// forwardToLogger passes a call that names a logger to the first component that has it, as REDHAWK does.
func (s *Server) forwardToLogger(d model.Deployment, operation string, arguments *giop.Decoder) error {
	encoded := arguments.Arguments()
	for _, component := range s.runningIn(d) {
		reply, err := component.Forward(s.ctx, "", operation, encoded)
		if err != nil {
			return err
		}
		if !reply.Raised {
			return reply
		}
	}
	return giop.Raise("IDL:CF/UnknownIdentifier:1.0", nil)
}
