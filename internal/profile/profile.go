// Package profile reads REDHAWK's XML profiles: a waveform's SAD with the SPD,
// PRF and SCD files that it leads to, and a node's DCD.
//
// A broken file is refused with an *Error. What is sound but has no effect
// without REDHAWK's managers, or cannot run yet, becomes a Remark.
package profile

import (
	"fmt"
	"time"

	"terraform-provider-rh/internal/api"
)

// Error is the refusal of a file. Line is 0 if the file could not be opened.
type Error struct {
	File  string
	Line  int
	Cause string
}

func (e *Error) Error() string { return located(e.File, e.Line, e.Cause) }

// Remark is something that the user should know of a file that was read.
type Remark struct {
	File string `json:"file"`
	Line int    `json:"line"`
	Text string `json:"text"`
	// Routine is set for one that a plan need not repeat: it is refused if that matters.
	Routine bool `json:"routine,omitempty"`
}

func (r Remark) String() string { return located(r.File, r.Line, r.Text) }

func located(file string, line int, text string) string {
	if line > 0 {
		file = fmt.Sprintf("%s:%d", file, line)
	}
	return api.Printable(file + ": " + text)
}

// Waveform is a SAD, or the devices and services of an SPD or a DCD.
type Waveform struct {
	Name string `json:"name"`
	// Path is the SAD's as REDHAWK knows it, and File where it is on disk.
	Path       string      `json:"path"`
	File       string      `json:"file"`
	Components []Component `json:"components"`
	// Controller is the id of the assembly controller, if there is one.
	Controller         string             `json:"controller,omitempty"`
	Collocations       []Collocation      `json:"collocations,omitempty"`
	Connections        []Connection       `json:"connections,omitempty"`
	ExternalPorts      []ExternalPort     `json:"external_ports,omitempty"`
	ExternalProperties []ExternalProperty `json:"external_properties,omitempty"`
	UsesDevices        []UsesDevice       `json:"uses_devices,omitempty"`
	// Requests has each of the UsesDevices in full, once for each component that makes it.
	Requests []Request `json:"-"`
	// StopTimeout is the STOP_TIMEOUT option. Zero means to wait without limit.
	StopTimeout *time.Duration `json:"stop_timeout_ns,omitempty"`
	// Host is the ComponentHost, if a Build is Shared and it is installed.
	Host *Component `json:"host,omitempty"`
	// Skipped has the names by which ReadDevices was asked to leave out instances, and did.
	Skipped []string `json:"-"`
	Remarks []Remark `json:"remarks,omitempty"`

	// ID is the SAD's, and Unaware is set if its option AWARE_APPLICATION is false.
	ID      string `json:"id,omitempty"`
	Unaware bool   `json:"unaware,omitempty"`
	// Profiles says where on disk each XML file and logging configuration is, by its name under the root.
	Profiles map[string]string `json:"-"`
	// LoggingFiles has the names of the logging configurations among them.
	LoggingFiles map[string]bool `json:"-"`
}

// Collocation is a set of components that share a node. ID and Name may be empty.
type Collocation struct {
	ID      string   `json:"id,omitempty"`
	Name    string   `json:"name,omitempty"`
	Members []string `json:"members"`
	Cores   *float64 `json:"cores,omitempty"`
	// Devices are its usesdeviceref elements.
	Devices []UsesDevice `json:"-"`
}

// Connection is a connectinterface.
type Connection struct {
	ID       string `json:"id"`
	Uses     End    `json:"uses"`
	Provides End    `json:"provides"`
	Line     int    `json:"line"`
}

// End is a Component of the waveform or something Outside it, or a Port on either.
type End struct {
	Component string `json:"component,omitempty"`
	Port      string `json:"port,omitempty"`
	// Outside is the name by which a user binds or skips it. Kind is the element
	// that named it, or a domainfinder's type such as "eventchannel".
	Outside string `json:"outside,omitempty"`
	Kind    string `json:"kind,omitempty"`
	// User is the component of a deviceusedbythiscomponentref.
	User string `json:"-"`
	// Reference is the text of a stringifiedobjectref.
	Reference string `json:"reference,omitempty"`
}

// Channel returns the name of the event channel that the end is, or "". As in REDHAWK, a domainfinder without a name means IDM_Channel.
func (e End) Channel() string {
	switch {
	case e.Kind != "eventchannel":
		return ""
	case e.Outside == e.Kind:
		return api.IDMChannel
	}
	return e.Outside
}

// IsManager reports whether the end is the DomainManager or its file manager.
func (e End) IsManager() bool {
	return (e.Kind == api.DomainManager || e.Kind == api.FileManager) && e.Port == ""
}

// NeedsBinding reports whether the end is outside the waveform, where only the user can say what it is.
func (e End) NeedsBinding() bool {
	return e.Outside != "" && e.Reference == "" && e.Channel() == "" && !e.IsDevice() && !e.IsService() && !e.IsManager()
}

func (e End) String() string {
	text := e.Component
	if e.Outside != "" {
		text = e.Outside + " (" + e.Kind + ")"
	}
	if e.Port != "" {
		text += "/" + e.Port
	}
	return text
}

// ExternalPort is a port that the waveform offers as its own. Without a Port it
// is the component itself.
type ExternalPort struct {
	Name      string `json:"name"`
	Component string `json:"component"`
	Port      string `json:"port,omitempty"`
	Uses      bool   `json:"uses,omitempty"`
}

// ExternalProperty is a component's property that the waveform offers as its own.
type ExternalProperty struct {
	Name      string `json:"name"`
	Component string `json:"component"`
	ID        string `json:"id"`
}

// UsesDevice is where a file names a usesdevice.
type UsesDevice struct {
	ID   string `json:"id"`
	File string `json:"file"`
	Line int    `json:"line"`
}

// Component is a componentinstantiation with its SPD, PRF and SCD.
type Component struct {
	ID          string `json:"id"`
	UsageName   string `json:"usage_name,omitempty"`
	NameBinding string `json:"name_binding"`
	SPD         string `json:"spd"`
	Line        int    `json:"line"`
	Compliant   bool   `json:"compliant"`
	// Resource is set if it has initialize, start and stop, and Configurable if
	// it has configure.
	Resource       bool              `json:"resource"`
	Configurable   bool              `json:"configurable"`
	StartOrder     *int64            `json:"start_order,omitempty"`
	DeviceRequires map[string]string `json:"device_requires,omitempty"`
	Affinity       *api.Affinity     `json:"affinity,omitempty"`
	LoggingURI     string            `json:"logging_uri,omitempty"`
	LoggingLevel   string            `json:"logging_level,omitempty"`
	Properties     []api.Property    `json:"properties,omitempty"`
	Ports          []Port            `json:"ports,omitempty"`
	// Device is set for a device or a service.
	Device *Device `json:"device,omitempty"`
	// Builds are in the order in which they are to be tried.
	Builds []Build `json:"builds"`

	// These are what the files say, from which Properties and Builds are worked out.
	definitions []definition
	recipes     []recipe
}

// Port is one of an SCD's.
type Port struct {
	Name     string `json:"name"`
	Uses     bool   `json:"uses,omitempty"`
	Provides bool   `json:"provides,omitempty"`
}

// Build is an implementation with one choice of its soft packages' implementations.
type Build struct {
	api.Implementation
	api.Code
	// Files says where on disk each file or folder of the bundle is. None lies
	// within another.
	Files map[string]string `json:"files"`
	// Properties replace the component's if the implementation has a PRF of its own.
	Properties []api.Property `json:"properties,omitempty"`
	// Missing is why it cannot be used, if so.
	Missing string `json:"missing,omitempty"`
}

// Node is what a DCD says of its executable device.
type Node struct {
	Name string `json:"name"`
	Path string `json:"path"`
	// Device is the id of the instantiation, or empty if there is none.
	Device string `json:"device"`
	// Spec holds only what the DCD sets, and no name.
	Spec       api.NodeSpec                  `json:"spec"`
	Properties map[string]api.DeviceProperty `json:"properties,omitempty"`
	Remarks    []Remark                      `json:"remarks,omitempty"`
}
