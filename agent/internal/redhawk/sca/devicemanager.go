package sca

import (
	"context"

	"terraform-provider-rh/agent/internal/redhawk/giop"
)

// DeviceManagerID is the repository id of a DeviceManager.
const DeviceManagerID = "IDL:CF/DeviceManager:1.0"

// DeviceManager is what a device, a service or a script is given in place of REDHAWK's own.
type DeviceManager struct {
	Identifier, Label string
	// Profile is the path of the DCD, or of the SPD if there is none.
	Profile       string
	Domain, Files giop.IOR
	// Members returns the devices and services that have registered.
	Members func() []Registered
	// Register returns once the object is initialized, and reports whether it was expected.
	Register func(Object) bool
}

// Registered is a device or a service of a DeviceManager.
type Registered struct {
	// Name is a service's name. It is empty for a device.
	Name      string
	Reference Object
}

// Object returns the manager for a server, which is to give it to the instance owner.
func (m DeviceManager) Object(owner string) *giop.Object {
	return &giop.Object{Types: []string{DeviceManagerID}, Owner: owner, Slow: true, Exposed: true, Serve: m.Serve}
}

// Serve is a giop.Servant.
func (m DeviceManager) Serve(operation string, arguments *giop.Decoder, results *giop.Encoder) error {
	switch operation {
	case "_get_identifier":
		results.Text(m.Identifier)
	case "_get_label":
		results.Text(m.Label)
	case "_get_deviceConfigurationProfile":
		results.Text(m.Profile)
	case "_get_domMgr":
		results.IOR(m.Domain)
	case "_get_fileSys":
		results.IOR(m.Files)
	case "_get_registeredDevices":
		m.writeMembers(results, false)
	case "_get_registeredServices":
		m.writeMembers(results, true)
	case "registerDevice", "registerService":
		object := arguments.IOR()
		_, err := object.Endpoints()
		if err != nil || arguments.Err() != nil || !m.Register(objectOf(object)) {
			return giop.Raise("IDL:CF/InvalidObjectReference:1.0", func(e *giop.Encoder) {
				e.Text("only the device or service that the agent has launched can register")
			})
		}
	case "unregisterDevice", "unregisterService":
		// Its process is about to end, and the supervisor acts on that.
	default:
		return giop.ErrNotServed
	}
	return nil
}

// writeMembers writes the references of the devices, or those of the services with their names.
func (m DeviceManager) writeMembers(results *giop.Encoder, services bool) {
	var listed []Registered
	for _, member := range m.Members() {
		if (member.Name != "") == services {
			listed = append(listed, member)
		}
	}
	results.Length(len(listed))
	for _, member := range listed {
		reference, _ := member.Reference.reference() // It was parsed when it registered.
		results.IOR(reference)
		if services {
			results.Text(member.Name)
		}
	}
}

// LiveManager is what a DeviceManager of a live domain says of one of its devices or services.
type LiveManager struct {
	// Profile is the path of its DCD under $SDRROOT/dev.
	Profile string
	// Member is the device or the service, or nil if that has not registered.
	Member Object
}

// ManagerOf asks the DeviceManager that launched a device or a service with those arguments.
func ManagerOf(ctx context.Context, arguments map[string]string) (live LiveManager, err error) {
	manager := Object(arguments["DEVICE_MGR_IOR"])
	live.Profile, err = attribute(ctx, manager, "deviceConfigurationProfile", (*giop.Decoder).Text)
	if err != nil {
		return live, err
	}
	if name := arguments["SERVICE_NAME"]; name != "" {
		services, err := attribute(ctx, manager, "registeredServices", each(func(d *giop.Decoder) Registered {
			return Registered{Reference: readObject(d), Name: d.Text()}
		}))
		for _, service := range services {
			if service.Name == name {
				live.Member = service.Reference
			}
		}
		return live, err
	}
	devices, err := attribute(ctx, manager, "registeredDevices", each(readObject))
	for _, device := range devices {
		// One that does not answer is reported when its own process is asked about.
		id, _ := attribute(ctx, device, "identifier", (*giop.Decoder).Text)
		if id == arguments["DEVICE_ID"] {
			live.Member = device
		}
	}
	return live, err
}
