package attach

import (
	"slices"
	"strings"

	"terraform-provider-rh/agent/internal/redhawk/face"
	"terraform-provider-rh/agent/internal/redhawk/giop"
	"terraform-provider-rh/agent/internal/redhawk/sca"
	"terraform-provider-rh/internal/api"
)

var contextTypes = []string{"IDL:omg.org/CosNaming/NamingContextExt:1.0", "IDL:omg.org/CosNaming/NamingContext:1.0"}

// namingContext is a read-only CosNaming context, whose path is empty for the root.
func (s *Server) namingContext(path string) *giop.Object {
	var here []string
	if path != "" {
		here = strings.Split(path, "/")
	}
	return s.object(contextTypes, func(operation string, arguments *giop.Decoder, results *giop.Encoder) error {
		switch operation {
		case "resolve":
			return s.resolve(here, sca.ReadName(arguments), results)
		case "resolve_str":
			return s.resolve(here, strings.Split(arguments.Text(), "/"), results)
		case "list":
			return s.list(here, results)
		}
		return giop.ErrNotServed
	})
}

// bindings returns the names in a context, as REDHAWK arranges them. The root lists one
// domain, but that answers to any name, so that a script may keep the name that it has.
func (s *Server) bindings(all deployments, path []string) map[string]giop.IOR {
	bound := map[string]giop.IOR{}
	if len(path) == 0 {
		bound[face.DomainName] = s.contextReference(face.DomainName)
		return bound
	}
	members := all.devicesByNode()
	for _, d := range all.applications() {
		members[face.ContextName(d.Name)] = componentsOf(d)
	}
	switch len(path) {
	case 1:
		for name := range members {
			bound[name] = s.contextReference(path[0], name)
		}
		for _, channel := range s.events.Everywhere() {
			bound[channel.Name] = s.channels().Channel(channel.Name)
		}
		bound[path[0]] = s.domainReference()
	case 2:
		for _, c := range members[path[1]] {
			bound[c.NameBinding] = s.componentReference(c)
		}
	}
	return bound
}

func (s *Server) contextReference(path ...string) giop.IOR {
	return s.at.Reference(contextKind, strings.Join(path, "/"), contextTypes[0])
}

func (s *Server) resolve(here, name []string, results *giop.Encoder) error {
	if len(name) == 0 {
		return giop.Raise("IDL:omg.org/CosNaming/NamingContext/InvalidName:1.0", nil)
	}
	all, err := s.catalog.recent(s.ctx)
	if err != nil {
		return err
	}
	path := slices.Concat(here, name)
	found, bound := s.contextReference(path[0]), true
	if len(path) > 1 {
		found, bound = s.bindings(all, path[:len(path)-1])[path[len(path)-1]]
	}
	if !bound {
		return giop.Raise("IDL:omg.org/CosNaming/NamingContext/NotFound:1.0", func(e *giop.Encoder) {
			const missingNode = 0
			e.Ulong(missingNode)
			sca.WriteName(e, name[len(name)-1:])
		})
	}
	results.IOR(found)
	return nil
}

// list returns all bindings at once, however few were asked for, and so needs no iterator.
func (s *Server) list(here []string, results *giop.Encoder) error {
	all, err := s.catalog.recent(s.ctx)
	if err != nil {
		return err
	}
	const object, context = 0, 1
	bound := s.bindings(all, here)
	results.Length(len(bound))
	for name, reference := range api.Sorted(bound) {
		sca.WriteName(results, []string{name})
		if reference.TypeID == contextTypes[0] {
			results.Ulong(context)
		} else {
			results.Ulong(object)
		}
	}
	results.IOR(giop.IOR{})
	return nil
}
