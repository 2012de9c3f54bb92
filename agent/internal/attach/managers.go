package attach

import (
	"fmt"
	"path"
	"slices"

	"terraform-provider-rh/agent/internal/redhawk/face"
	"terraform-provider-rh/agent/internal/redhawk/giop"
	"terraform-provider-rh/agent/internal/redhawk/sca"
	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/token"
)

var deviceManagerTypes = slices.Concat([]string{sca.DeviceManagerID, "IDL:CF/PortSet:1.0", "IDL:CF/PortSupplier:1.0"}, face.DomainManagerTypes[1:])

func (s *Server) domainReference() giop.IOR {
	return s.at.Reference(domainKind, "", face.DomainManagerID)
}

func (s *Server) domainManager(string) *giop.Object {
	return s.object(face.DomainManagerTypes, func(operation string, arguments *giop.Decoder, results *giop.Encoder) error {
		switch operation {
		case "_get_name":
			results.Text(face.DomainName)
		case "_get_identifier":
			results.Text(face.DomainIdentifier)
		case "_get_fileMgr":
			results.IOR(s.at.Reference(filesKind, domRoot, face.FileManagerID))
		case "_get_applicationFactories", "_get_remoteDomainManagers", "query":
			results.Length(0)
		case "_get_applications":
			return s.listApplications(results)
		case "_get_deviceManagers":
			return s.listDeviceManagers(results)
		case "createApplication":
			return raise("ApplicationFactory/CreateApplicationError", "No application was created. "+useTerraform)
		case "installApplication":
			return raise("DomainManager/ApplicationInstallationError", "Nothing was installed. "+useTerraform)
		case "uninstallApplication":
			return raise("DomainManager/ApplicationUninstallationError", "Nothing was uninstalled. "+useTerraform)
		default:
			return s.serveEvents(operation, arguments, results)
		}
		return nil
	})
}

func (s *Server) listApplications(results *giop.Encoder) error {
	all, err := s.catalog.fetch(s.ctx)
	var references []giop.IOR
	for _, d := range all.applications() {
		references = append(references, s.applicationReference(d))
	}
	writeReferences(results, references)
	return err
}

func (s *Server) listDeviceManagers(results *giop.Encoder) error {
	all, err := s.catalog.fetch(s.ctx)
	var references []giop.IOR
	for node, devices := range api.Sorted(all.devicesByNode()) {
		references = append(references, s.deviceManagerReference(all, node, devices))
	}
	writeReferences(results, references)
	return err
}

// versioned adds to a name a mark of all that a script reads only once of the object. When
// that changes, the object has another reference, and Python's tools wrap it afresh.
func versioned(name string, readOnce []any) string {
	return name + "/" + token.Hash(fmt.Sprint(readOnce))[:8]
}

func unversioned(name string) string { return path.Dir(name) }

func (s *Server) deviceManagerReference(all deployments, node string, devices []located) giop.IOR {
	var readOnce []any
	for _, d := range devices {
		readOnce = append(readOnce, all[d.waveform].Ref, d.name)
	}
	return s.at.Reference(deviceManagerKind, versioned(node, readOnce), deviceManagerTypes[0])
}

// deviceManager stands for a node that has devices or services.
func (s *Server) deviceManager(name string) *giop.Object {
	node := unversioned(name)
	return s.object(deviceManagerTypes, func(operation string, arguments *giop.Decoder, results *giop.Encoder) error {
		all, err := s.catalog.recent(s.ctx)
		if err != nil {
			return err
		}
		devices := all.devicesByNode()[node]
		switch operation {
		case "query", "getPortSet":
			results.Length(0)
		case "getComponentImplementationId":
			results.Text(implementationOf(devices, arguments.Text()))
		case "registerDevice", "registerService", "unregisterDevice", "unregisterService":
			return giop.ErrNotServed
		default:
			return sca.DeviceManager{
				Identifier: node, Label: node, Profile: dcdPath(node), Domain: s.domainReference(),
				Files: s.at.Reference(filesKind, devRoot, face.FileSystemID), Members: func() []sca.Registered { return s.registered(devices) },
			}.Serve(operation, arguments, results)
		}
		return nil
	})
}

func (s *Server) registered(devices []located) (members []sca.Registered) {
	for _, d := range devices {
		member := sca.Registered{Reference: sca.Object(s.componentReference(d).String())}
		if d.Device.Service {
			member.Name = d.NameBinding
		}
		members = append(members, member)
	}
	return members
}

func implementationOf(devices []located, id string) string {
	for _, d := range devices {
		if d.ID == id {
			return d.Implementation
		}
	}
	return ""
}
