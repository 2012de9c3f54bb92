package api

import (
	"cmp"
	"encoding/json"
	"maps"
	"strings"
)

// Assembly is what a SAD adds to a waveform, beside the Programs of its components.
type Assembly struct {
	// ID and Profile are the SAD's id, and its path under $SDRROOT/dom. Unaware is set if AWARE_APPLICATION is false.
	ID      string `json:"id,omitempty"`
	Profile string `json:"profile,omitempty"`
	Unaware bool   `json:"unaware,omitempty"`

	Controller string `json:"controller,omitempty"`
	Links      []Link `json:"links,omitempty"`
	// Ports and Properties are the external ones, by their external names.
	Ports      map[string]End         `json:"ports,omitempty"`
	Properties map[string]PropertyRef `json:"properties,omitempty"`
	// Host is the ComponentHost, if an implementation is a shared library. Its
	// bundle is under HostKey.
	Host *Program `json:"host,omitempty"`
	// BoundUses are the usesdevices that are allocated outside the domain. The others are in the components' Needs.
	BoundUses []BoundUse `json:"bound_uses,omitempty"`
	// Devices is set, by component, if the spec was made of a DeviceSpec.
	Devices map[string]Device `json:"devices,omitempty"`
}

// HostKey stands for the ComponentHost in SourceHashes. No component has this name.
const HostKey = ".ComponentHost"

// ProfilesKey stands in SourceHashes for the XML files that a spec was made from, and the logging
// configurations that they name, by their paths in REDHAWK. No component is restarted when these change.
const ProfilesKey = ".profiles"

// WithoutProfiles returns the source hashes that plans compare. That of the profiles changes
// with a mere comment, so Origin.ProfileHash stands for it.
func WithoutProfiles(sourceHashes map[string]string) map[string]string {
	compared := maps.Clone(sourceHashes)
	delete(compared, ProfilesKey)
	return compared
}

// Origin is kept with a spec that the provider has filled in from REDHAWK's files.
type Origin struct {
	// Written is the spec as the user wrote it, and as Terraform's state has it.
	Written json.RawMessage `json:"written,omitempty"`
	// ProfileHash covers what was read from the files. For a SAD or a device, a hyphen and a
	// second hash follow, of what its components are only told, such as their logging configurations.
	ProfileHash string `json:"profile_hash"`
}

// HasHash reports whether the files still say what they did when they had that hash.
// Release 0.1.0 made only the first part, and an upgrade must not show as a change.
func (o Origin) HasHash(hash string) bool {
	first, _, _ := strings.Cut(o.ProfileHash, "-")
	return hash == o.ProfileHash || hash == first
}

// Link is a connection between CORBA ports.
type Link struct {
	// Key is unique in the waveform. ID is what the uses port knows the connection by.
	Key      string `json:"key"`
	ID       string `json:"id"`
	Uses     End    `json:"uses"`
	Provides End    `json:"provides"`
}

// MakerOf returns the component whose node makes a link.
func (a Assembly) MakerOf(l Link) string {
	return cmp.Or(l.Uses.Component, l.Provides.Component, a.Controller)
}

// End is one of: a port of a component, an external port of another waveform,
// or a port of the object with a reference. With no Port it is the object itself.
type End struct {
	Component string `json:"component,omitempty"`
	Waveform  string `json:"waveform,omitempty"`
	Reference string `json:"reference,omitempty"`
	// Request stands for the device that a usesdevice or a tuner request gets, by its RequestKey.
	Request string `json:"request,omitempty"`
	// Service and ServiceType stand for the service with that name, or for the first with that interface.
	Service     string `json:"service,omitempty"`
	ServiceType string `json:"service_type,omitempty"`
	Port        string `json:"port,omitempty"`
	// Channel, in place of all the others, is an event channel of this domain. Only a provides end is one.
	Channel string `json:"channel,omitempty"`
	// Manager, likewise, is DomainManager or FileManager, as the component at the other end is served it.
	Manager string `json:"manager,omitempty"`
}

// The managers that an End can be, by their names in a SAD's domainfinder.
const (
	DomainManager = "domainmanager"
	FileManager   = "filemanager"
)

// IsServed reports whether the end is an object of the agent on the other end's node.
func (e End) IsServed() bool { return e.Channel+e.Manager != "" }

// IsService reports whether the end is a service that the domain is to find.
func (e End) IsService() bool { return e.Service+e.ServiceType != "" }

// isFound reports whether the domain has to find a device or a service for the end.
func (e End) isFound() bool { return e.Request != "" || e.IsService() }

// IsReference reports whether text is written as a CORBA reference.
func IsReference(text string) bool {
	return strings.HasPrefix(text, "IOR:") || strings.HasPrefix(text, "corbaname:") || strings.HasPrefix(text, "corbaloc:")
}

// PropertyRef names a property of a component.
type PropertyRef struct {
	Component string `json:"component"`
	ID        string `json:"id"`
}

// Program is a REDHAWK component, as its profiles describe it.
type Program struct {
	// ID is that of the SAD's instantiation, and Profile the path of the SPD.
	ID          string `json:"id"`
	NameBinding string `json:"name_binding"`
	Profile     string `json:"profile"`
	// Registers is false for a program that speaks no CORBA. Resource is set if it
	// can be initialized, started and stopped.
	Registers    bool       `json:"registers,omitempty"`
	Resource     bool       `json:"resource,omitempty"`
	LoggingURI   string     `json:"logging_uri,omitempty"`
	LoggingLevel string     `json:"logging_level,omitempty"`
	Properties   []Property `json:"properties,omitempty"`
	// Builds are by the Key of an Implementation.
	Builds map[string]Build `json:"builds,omitempty"`

	// Watched says, by id, where the configuration sets a property whose live value
	// counts for drift. Operators lists those that are left to the operator.
	Watched   map[string]Watch `json:"watched,omitempty"`
	Operators []string         `json:"operators,omitempty"`
}

// Watch is where the configuration sets a property, and for a struct the key
// under which it sets each field, by id.
type Watch struct {
	Path   Path              `json:"path,omitempty"`
	Fields map[string]string `json:"fields,omitempty"`
}

// Covers reports whether a field of a struct is watched.
func (w Watch) Covers(field string) bool { return w.Fields[field] != "" }

// Build is what is launched for one Implementation.
type Build struct {
	Code
	// Properties, if the implementation has a PRF of its own, replace the Program's.
	Properties []Property `json:"properties,omitempty"`
}

// PropertiesOf returns the properties that the program has in one build.
func (p Program) PropertiesOf(key string) []Property {
	if own := p.Builds[key].Properties; own != nil {
		return own
	}
	return p.Properties
}

// SourceKey is where SourceHashes has the bundle of one build of a component.
func SourceKey(component, build string) string { return component + "/" + build }

// ComponentOf returns the component in a key of SourceHashes.
func ComponentOf(sourceKey string) string {
	component, _, _ := strings.Cut(sourceKey, "/")
	return component
}

// deciding keeps what can rule a placement out: which components are linked, to
// each other or to other waveforms, and where other waveforms can be linked to.
func (a Assembly) deciding() *Assembly {
	kept := &Assembly{Ports: a.Ports, Devices: a.Devices}
	for _, l := range a.Links {
		if l.Uses.Component+l.Uses.Waveform != "" && l.Provides.Component+l.Provides.Waveform != "" || l.Uses.isFound() || l.Provides.isFound() {
			l.ID = ""
			kept.Links = append(kept.Links, l)
		}
	}
	return kept
}
