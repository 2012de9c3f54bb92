package api

import "encoding/json"

// ProcessID tells a process from any other that has or had its pid.
type ProcessID struct {
	Boot  string `json:"boot"`
	PID   int    `json:"pid"`
	Start uint64 `json:"start"`
}

// Sighting is a component that no agent has started. It never holds the
// environment, which does not leave the node.
type Sighting struct {
	Node string `json:"node"`
	ProcessID
	Ancestors []int `json:"ancestors,omitempty"`
	// Name is that of its program or script.
	Name string `json:"name"`
	// Command, WorkingDir and Setup would start it again.
	Command    []string `json:"command,omitempty"`
	WorkingDir string   `json:"working_dir,omitempty"`
	Setup      Setup    `json:"setup,omitzero"`
	// Refusal is why it cannot be taken over, and Risks are what a restart would not
	// bring back. Each is a clause that follows the process's name.
	Refusal string   `json:"refusal,omitempty"`
	Risks   []string `json:"risks,omitempty"`
	Member  *Member  `json:"member,omitempty"`
	// Revision is what it has for as long as its configuration is as it was found.
	Revision string `json:"revision,omitempty"`
}

// Member is a part of an application of a live REDHAWK domain.
type Member struct {
	Domain      string `json:"domain"`
	Application string `json:"application"`
	// Context tells apart two applications of one name.
	Context string `json:"context"`
	Profile string `json:"profile"`
	// Siblings are the ids of all the application's components, wherever they run.
	Siblings []string `json:"siblings,omitempty"`
	// ID is the instantiation's, and empty for a ComponentHost.
	ID     string `json:"id,omitempty"`
	Hosted bool   `json:"hosted,omitempty"`
	// Device is set for a device or a service. Application is then the label of its DeviceManager, Profile
	// the DCD, and the ID of a service its name.
	Device    bool   `json:"device,omitempty"`
	Reference string `json:"reference,omitempty"`
	Started   bool   `json:"started,omitempty"`
	// Arguments are the ID VALUE pairs of its command line, and Values the live ones
	// of the properties that were asked for.
	Arguments map[string]string          `json:"arguments,omitempty"`
	Values    map[string]json.RawMessage `json:"values,omitempty"`
	// Connections has the ids of those of each uses port.
	Connections map[string][]string `json:"connections,omitempty"`
}

// FindRequest asks what an ImportID names. With a Seal, only the same processes will do.
type FindRequest struct {
	ID   string `json:"id"`
	Seal string `json:"seal,omitempty"`
	// Claim is drawn for each import. By it a state finds a takeover that it did not see end.
	Claim string `json:"claim,omitempty"`
	// Nodes are where a state last saw a waveform that the domain does not have.
	Nodes []string `json:"nodes,omitempty"`
}

// Found is what an ImportID names.
type Found struct {
	// TakenOverAs is set alone, to the waveform that has been made of this very import.
	TakenOverAs string `json:"taken_over_as,omitempty"`
	// FormerID is the id that a forgotten waveform had.
	FormerID string `json:"former_id,omitempty"`
	// Seal is a hash of the ProcessIDs.
	Seal string `json:"seal"`
	// Waveform describes it, as far as that needs no profile to be read.
	Waveform WaveformSpec `json:"waveform"`
	// Components are by name, or for an application by instantiation id. Hosts are by node.
	Components map[string]Sighting `json:"components"`
	Hosts      map[string]Sighting `json:"hosts,omitempty"`
}

// Kind returns that of the resource which can take it over.
func (f Found) Kind() Kind {
	for _, s := range f.Components {
		if s.Member != nil {
			return s.Member.Kind()
		}
	}
	return KindWaveform
}

// Kind returns that of the resource which can take it over.
func (m Member) Kind() Kind {
	if m.Device {
		return KindDevice
	}
	return KindWaveform
}

// Takeover makes a create adopt what runs, and go from there to its spec.
type Takeover struct {
	FindRequest
	// Spec is the waveform as it was imported.
	Spec Spec `json:"spec"`
	// The domain fills in Running, under the names that the configuration gives.
	Running map[string]Sighting `json:"running,omitempty"`
}

// Importable is something that could be imported.
type Importable struct {
	Kind Kind   `json:"kind"`
	ID   string `json:"id"`
	// Name is the one that it has, or would get.
	Name string `json:"name"`
	// Managed is set if the domain has it, so that some state may hold it already.
	Managed bool `json:"managed"`
	// Forgotten is set if it had, and has lost it.
	Forgotten   bool   `json:"forgotten,omitempty"`
	Description string `json:"description"`
	// Refusal is why it cannot be imported as things are.
	Refusal string `json:"refusal,omitempty"`
}

// Discovery is all that could be imported.
type Discovery struct {
	Importables []Importable `json:"importables"`
	// Unadmitted are the nodes that need an rh_node before their processes can be taken over.
	Unadmitted []string `json:"unadmitted,omitempty"`
	// Unsearched says, by node, why its processes are missing.
	Unsearched map[string]string `json:"unsearched,omitempty"`
	// Radios are by node.
	Radios map[string]NodeRadios `json:"radios,omitempty"`
	// Providers has, by node, the FPGAs and SR-IOV functions that sysfs shows, unless its rh_node declares them all.
	Providers map[string]ResourceProviders `json:"providers,omitempty"`
}
