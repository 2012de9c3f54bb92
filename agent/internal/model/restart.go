package model

import (
	"encoding/json"
	"reflect"
	"strings"

	"terraform-provider-rh/internal/api"
)

// Process is what a component is launched with.
type Process struct {
	Component api.Component
	Bundle    string
	Env       map[string]string
	Blacklist string
	Launch    *Launch
	// Resets and Requeued are counts that the domain raises to force a restart.
	Resets, Requeued int
	// For a large component, these stand for its command and for the variables that its replicas share.
	CommandHash string
	EnvSum      []byte
}

// RestartsOn lists everything that cannot change without a restart. A revision is a hash of
// the result as JSON.
//
// The list has types of its own, so a new attribute restarts nothing until it is named here.
// Add it with omitempty, and change no name or order, or every component gets a new revision.
// Its attribute tag lets a plan name it, and notice when it is unknown.
func (p Process) RestartsOn() any { return p.restartList() }

// RestartingAttributes returns those of a component's attributes that RestartsOn lists, by paths such as "health.notify".
func RestartingAttributes(c api.Component) map[string]any {
	list, attributes := Process{Component: c, Env: c.Env}.restartList(), map[string]any{}
	for _, part := range []any{list, list.Setup} {
		for field, value := range reflect.ValueOf(part).Fields() {
			if path := field.Tag.Get("attribute"); path != "" {
				attributes[path] = value.Interface()
			}
		}
	}
	return attributes
}

// RestartingPaths returns the attributes of a waveform whose change can restart a component where it is.
func RestartingPaths(component string) api.Paths {
	// These reach RestartsOn as files, as variables or in the Launch.
	paths := api.Paths{
		{"components", component, "source"}, {"components", component, "source_exclude"},
		{"properties", component}, {"connections"}, {"external_ports"}, {"external_properties"},
	}
	for attribute := range api.Sorted(RestartingAttributes(api.Component{})) {
		paths = append(paths, api.Path{"components", component}.To(strings.Split(attribute, ".")...))
	}
	return paths
}

func (p Process) restartList() restartList {
	c := p.Component
	list := restartList{
		Bundle: p.Bundle, Command: c.Command, WorkingDir: c.WorkingDir, Env: p.Env, Blacklist: p.Blacklist,
		Setup:   restartSetup{RTPrio: c.RTPrio, Memlock: c.Memlock, Valgrind: c.Valgrind, Unisolated: c.Unisolated()},
		Secrets: c.Secrets, SecretFiles: c.SecretFiles,
		Resets: p.Resets, Requeued: p.Requeued, CommandHash: p.CommandHash, EnvSum: p.EnvSum, Notify: c.Notifies(),
	}
	if a := c.Affinity; a != nil {
		list.Setup.Affinity = map[string]string{"class": a.Class, "value": a.Value}
	}
	if l := p.Launch; l != nil {
		list.Launch = &restartLaunch{
			l.ID, l.NameBinding, l.Profile, l.Registers, l.Resource, l.LoggingURI, l.LoggingLevel, restartProperties(l.Properties),
			restartCode{l.Code.EntryPoint, l.Code.Shared, l.Code.Paths, l.Code.Libraries}, l.Address, l.NIC, l.Device,
		}
	}
	return list
}

// restartProperties leaves out the value of a tunable property, which changes while the component runs.
func restartProperties(properties []api.Property) []restartProperty {
	var list []restartProperty
	for _, p := range properties {
		if p.Tunable {
			p.Value = nil
		}
		list = append(list, restartProperty{
			p.ID, p.Name, p.Shape, p.Type, p.Complex, restartProperties(p.Fields), p.Optional, p.Min, p.Max, p.Mode,
			p.OnCommandLine, p.Initialized, p.Configured, p.Tunable, p.Queryable, p.Value,
		})
	}
	return list
}

type restartList struct {
	Bundle      string            `json:"bundle,omitempty"`
	Command     []string          `json:"command" attribute:"command"`
	WorkingDir  *string           `json:"working_dir,omitempty" attribute:"working_dir"`
	Env         map[string]string `json:"env" attribute:"env"`
	Setup       restartSetup      `json:"setup,omitzero"`
	Blacklist   string            `json:"blacklist,omitempty"`
	Launch      *restartLaunch    `json:"launch,omitempty"`
	Resets      int               `json:"resets,omitempty"`
	Requeued    int               `json:"requeued,omitempty"`
	CommandHash string            `json:"command_hash,omitempty"`
	EnvSum      []byte            `json:"env_sum,omitempty"`
	Notify      bool              `json:"notify,omitempty" attribute:"health.notify"`

	Secrets     map[string]api.SecretRef `json:"secrets,omitempty" attribute:"secrets"`
	SecretFiles map[string]api.SecretRef `json:"secret_files,omitempty" attribute:"secret_files"`
}

type restartSetup struct {
	Affinity   map[string]string `json:"affinity,omitempty" attribute:"affinity"`
	RTPrio     *int64            `json:"rtprio,omitempty" attribute:"rtprio"`
	Memlock    *int64            `json:"memlock,omitempty" attribute:"memlock"`
	Valgrind   *bool             `json:"valgrind,omitempty" attribute:"valgrind"`
	Unisolated bool              `json:"unisolated,omitempty" attribute:"isolated"`
}

type restartLaunch struct {
	ID           string            `json:"id"`
	NameBinding  string            `json:"name_binding"`
	Profile      string            `json:"profile"`
	Registers    bool              `json:"registers,omitempty"`
	Resource     bool              `json:"resource,omitempty"`
	LoggingURI   string            `json:"logging_uri,omitempty"`
	LoggingLevel string            `json:"logging_level,omitempty"`
	Properties   []restartProperty `json:"properties,omitempty"`
	Code         restartCode       `json:"code"`
	Address      string            `json:"address,omitempty"`
	NIC          string            `json:"nic,omitempty"`
	Device       *Device           `json:"device,omitempty"`
}

type restartCode struct {
	EntryPoint string              `json:"entry_point"`
	Shared     bool                `json:"shared,omitempty"`
	Paths      map[string][]string `json:"paths,omitempty"`
	Libraries  []string            `json:"libraries,omitempty"`
}

type restartProperty struct {
	ID            string            `json:"id"`
	Name          string            `json:"name,omitempty"`
	Shape         api.Shape         `json:"shape"`
	Type          string            `json:"type,omitempty"`
	Complex       bool              `json:"complex,omitempty"`
	Fields        []restartProperty `json:"fields,omitempty"`
	Optional      bool              `json:"optional,omitempty"`
	Min           *float64          `json:"min,omitempty"`
	Max           *float64          `json:"max,omitempty"`
	Mode          string            `json:"mode,omitempty"`
	OnCommandLine bool              `json:"on_command_line,omitempty"`
	Initialized   bool              `json:"initialized,omitempty"`
	Configured    bool              `json:"configured,omitempty"`
	Tunable       bool              `json:"tunable,omitempty"`
	Queryable     bool              `json:"queryable,omitempty"`
	Value         json.RawMessage   `json:"value,omitempty"`
}
