// Package face has the objects by which REDHAWK's code knows a domain: the DomainManager,
// an Application, a file manager and an allocation manager. None of them changes what is deployed.
package face

import "terraform-provider-rh/agent/internal/redhawk/giop"

// DomainName is the name of every domain, and DomainIdentifier its identifier.
const (
	DomainName       = "rh"
	DomainIdentifier = "DCE:rh"
)

// The kinds of reference that a node gives to an instance, whose id is the reference's name.
const (
	DomainKind      = "domain"
	ApplicationKind = "application"
	FilesKind       = "files"
	AllocationsKind = "allocations"
	ChannelsKind    = "channels"
	// OneFileKind has a slash and the name of a file after the id, and serves only that file.
	OneFileKind = "file"
)

// Repository ids.
const (
	DomainManagerID       = "IDL:CF/DomainManager:1.0"
	ApplicationID         = "IDL:CF/Application:1.0"
	AllocationManagerID   = "IDL:CF/AllocationManager:1.0"
	FileManagerID         = "IDL:CF/FileManager:1.0"
	FileSystemID          = "IDL:CF/FileSystem:1.0"
	EventChannelManagerID = "IDL:CF/EventChannelManager:1.0"
)

// errTransient tells a caller to try again later, as the domain is away.
var errTransient = &giop.SystemException{Name: "TRANSIENT"}

// DomainManagerTypes are the Types of a DomainManager.
var DomainManagerTypes = []string{
	DomainManagerID, "IDL:CF/PropertyEmitter:1.0", "IDL:CF/PropertySet:1.0",
	"IDL:CF/Logging:1.0", "IDL:CF/LogEventConsumer:1.0", "IDL:CF/LogConfiguration:1.0",
}

// DomainManager is the domain as one instance sees it, which has no application but its own.
type DomainManager struct {
	At       *giop.Listener
	Instance string
	// HasApplication is false for a device or a service.
	HasApplication bool
}

// Object returns it for a Server.
func (m DomainManager) Object() *giop.Object {
	return &giop.Object{Types: DomainManagerTypes, Owner: m.Instance, Slow: true, Serve: m.serve}
}

func (m DomainManager) serve(operation string, arguments *giop.Decoder, results *giop.Encoder) error {
	switch operation {
	case "_get_name":
		results.Text(DomainName)
	case "_get_identifier":
		results.Text(DomainIdentifier)
	case "_get_fileMgr":
		results.IOR(m.At.Reference(FilesKind, m.Instance, FileManagerID))
	case "_get_allocationMgr":
		results.IOR(m.At.Reference(AllocationsKind, m.Instance, AllocationManagerID))
	case "_get_eventChannelMgr":
		results.IOR(m.At.Reference(ChannelsKind, m.Instance, EventChannelManagerID))
	case "_get_applications":
		if !m.HasApplication {
			results.Length(0)
			break
		}
		results.Length(1)
		results.IOR(m.At.Reference(ApplicationKind, m.Instance, ApplicationID))
	case "_get_remoteDomainManagers":
		results.Length(0)
	case "registerWithEventChannel", "unregisterFromEventChannel":
		channels := m.At.Find(ChannelsKind, m.Instance)
		if channels == nil {
			return giop.ErrNotServed
		}
		return channels.Serve(operation, arguments, results)
	default:
		return giop.ErrNotServed
	}
	return nil
}
