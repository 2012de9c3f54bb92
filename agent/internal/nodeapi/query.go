package nodeapi

import (
	"encoding/json"

	"terraform-provider-rh/internal/api"
)

// EveryWaveform stands for all in UsageOf. No waveform has this name.
const EveryWaveform = "*"

// Query is a question from the domain to a node. Nodes poll for these, so that
// the domain never has to reach one.
type Query struct {
	ID string `json:"id"`
	// UsageOf names a waveform.
	UsageOf string        `json:"usage_of,omitempty"`
	Log     *api.LogQuery `json:"log,omitempty"`
	Search  *Search       `json:"search,omitempty"`
	Stream  *Stream       `json:"stream,omitempty"`
	Call    *InstanceCall `json:"call,omitempty"`
	Probes  []PortProbe   `json:"probes,omitempty"`
	Flows   []FlowProbe   `json:"flows,omitempty"`
	// Hardware is to be looked for at once. The answer comes after the report that has the result.
	Hardware *Hardware `json:"hardware,omitempty"`
	// ListRadios goes with a Search, and has only an env. It also asks for the resource providers in sysfs.
	ListRadios *Hardware `json:"list_radios,omitempty"`
	// Channels asks for the members of event channels.
	Channels bool `json:"channels,omitempty"`
	// Values lists, by instance, the ids of properties to read, and Ports the
	// names of ports to get.
	Values map[string][]string `json:"values,omitempty"`
	Ports  map[string][]string `json:"ports,omitempty"`
}

// Answer is a node's reply to a Query.
type Answer struct {
	// Usage is by instance, and lacks one that cannot be measured.
	Usage     map[string]api.Usage  `json:"usage,omitempty"`
	Log       api.LogChunk          `json:"log,omitzero"`
	Sightings []api.Sighting        `json:"sightings,omitempty"`
	Call      *api.CallReply        `json:"call,omitempty"`
	Probes    []PortProbe           `json:"probes,omitempty"`
	Radios    api.NodeRadios        `json:"radios,omitzero"`
	Providers api.ResourceProviders `json:"providers,omitempty"`
	Channels  []api.Channel         `json:"channels,omitempty"`
	// Flows has the readings of each FlowProbe, in their order. One that is not connected has none.
	Flows [][]SocketReading `json:"flows,omitempty"`
	// Values and Ports are by instance too, and lack what could not be had.
	Values map[string]map[string]json.RawMessage `json:"values,omitempty"`
	Ports  map[string]map[string]string          `json:"ports,omitempty"`
	// NoLog is set if there is none. Failure says why something could not be read.
	NoLog   bool   `json:"no_log,omitempty"`
	Failure string `json:"failure,omitempty"`
}

// InstanceCall is a user's call to the component of an instance.
type InstanceCall struct {
	Instance string `json:"instance"`
	api.Call
}

// PortProbe asks whether a program has a port, and in an Answer says so.
type PortProbe struct {
	api.SocketPort
	// Instance is the one that should listen there, if any. The probe gets no answer while that has a process.
	Instance string `json:"instance,omitempty"`
	Taken    bool   `json:"taken,omitempty"`
}

// Search asks a node for processes that it did not start. With neither PIDs nor
// an Application, it asks for a short account of all that could be imported.
type Search struct {
	PIDs        []int  `json:"pids,omitempty"`
	Application string `json:"application,omitempty"`
	// Properties are those to read, by instantiation id.
	Properties map[string][]api.Property `json:"properties,omitempty"`
}

// Names reports whether the search is for the member's application.
func (s Search) Names(m api.Member) bool {
	return s.Application == m.Application || s.Application == m.Context
}

// AnswerTo is an Answer on a line, with the ID of its Query.
type AnswerTo struct {
	ID     string `json:"id"`
	Answer Answer `json:"answer"`
}
