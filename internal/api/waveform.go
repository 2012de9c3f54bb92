package api

import (
	"encoding/json"
	"slices"
	"time"
)

// Defaults of a waveform.
const (
	DefaultSettleTime  = 2 * time.Second
	DefaultStopTimeout = 20 * time.Second
	// DefaultRegisterTimeout is as long as REDHAWK waits.
	DefaultRegisterTimeout = time.Minute
)

// WaveformStatus sums up the components of a waveform.
type WaveformStatus string

// The statuses of a waveform.
const (
	StatusRunning  WaveformStatus = "running"
	StatusStopped  WaveformStatus = "stopped"
	StatusFinished WaveformStatus = "finished"
	StatusDegraded WaveformStatus = "degraded"
)

// When a component that has exited is launched again.
const (
	RestartOnFailure = "on_failure"
	RestartAlways    = "always"
	RestartNever     = "never"
)

// How nodes are chosen.
const (
	StrategyTogether = "together"
	StrategySpread   = "spread"
	StrategyPack     = "pack"
	StrategyFirstFit = "first_fit"
)

// What becomes of the components on a node that is down.
const (
	OnLossWait    = "wait"
	OnLossReplace = "replace"
)

// The values that an attribute can take. The first of each is its default.
var (
	RestartPolicies = []string{RestartOnFailure, RestartAlways, RestartNever}
	Strategies      = []string{StrategyTogether, StrategySpread, StrategyPack, StrategyFirstFit}
	LossPolicies    = []string{OnLossWait, OnLossReplace}
	ListeningEnds   = []string{"to", "from"}
)

// WaveformSpec is a group of connected processes.
type WaveformSpec struct {
	Name         string                 `json:"name"`
	Nodes        []string               `json:"nodes,omitzero"`
	Started      *bool                  `json:"started,omitempty"`
	Strategy     *string                `json:"strategy,omitempty"`
	Rebalance    *bool                  `json:"rebalance,omitempty"`
	NodeLabels   map[string]string      `json:"node_labels,omitzero"`
	OnNodeLoss   *string                `json:"on_node_loss,omitempty"`
	SettleTime   *string                `json:"settle_time,omitempty"`
	Update       *Update                `json:"update,omitempty"`
	Components   map[string]Component   `json:"components,omitzero"`
	Collocations map[string]Collocation `json:"collocations,omitzero"`
	Connections  map[string]Connection  `json:"connections,omitzero"`
	// ExternalPorts are those of components with a command. A SAD's are in the Assembly.
	ExternalPorts map[string]ExternalPort `json:"external_ports,omitzero"`
	// AllowEnvLoss lets a change start an imported component without the environment that it was found with.
	AllowEnvLoss *bool `json:"allow_env_loss,omitempty"`
	// CPUReservations overrides floors, by component or collocation.
	CPUReservations map[string]float64 `json:"cpu_reservations,omitzero"`
	// Properties holds a value of any type by component and property name.
	Properties map[string]map[string]json.RawMessage `json:"properties,omitzero"`
	// SourceHashes holds the bundle of each component that has a source, and under
	// a SourceKey that of each build.
	SourceHashes map[string]string `json:"source_hashes,omitempty"`

	// The provider reads SADFile, and works it and the next five into the
	// components and the Assembly.
	SADFile            *string                    `json:"sad_file,omitempty"`
	Bindings           map[string]string          `json:"bindings,omitzero"`
	UsesDevices        map[string]UsesDevice      `json:"uses_devices,omitzero"`
	Skip               []string                   `json:"skip,omitzero"`
	ExternalProperties map[string]json.RawMessage `json:"external_properties,omitzero"`
	OperatorProperties map[string][]string        `json:"operator_properties,omitzero"`
	Assembly           *Assembly                  `json:"assembly,omitempty"`

	// perNodeParts has the replicas of the per_node components. It is nil until Placed sets it.
	perNodeParts map[string][]string
}

// StopSignals are the values of stop_signal. The first is the default.
var StopSignals = []string{"SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGUSR1", "SIGUSR2", "SIGWINCH"}

// Component is one process of a waveform.
type Component struct {
	Source          *string           `json:"source,omitempty"`
	SourceExclude   []string          `json:"source_exclude,omitzero"`
	Command         []string          `json:"command,omitzero"`
	Env             map[string]string `json:"env,omitzero"`
	WorkingDir      *string           `json:"working_dir,omitempty"`
	StartOrder      *int64            `json:"start_order,omitempty"`
	QueuePriority   *int64            `json:"queue_priority,omitempty"`
	Restart         *string           `json:"restart,omitempty"`
	MaxRestarts     *int64            `json:"max_restarts,omitempty"`
	Health          *HealthCheck      `json:"health,omitempty"`
	StopTimeout     *string           `json:"stop_timeout,omitempty"`
	RegisterTimeout *string           `json:"register_timeout,omitempty"`
	StopSignal      *string           `json:"stop_signal,omitempty"`
	CPULimit        *float64          `json:"cpu_limit,omitempty"`
	MemoryLimitMB   *int64            `json:"memory_limit_mb,omitempty"`
	// Implementation is the one of its SPD that the user has chosen. The provider leaves only that in Needs.Implementations.
	Implementation *string `json:"implementation,omitempty"`
	SecretSettings
	Needs
	// Program takes the place of Source and Command for a component of a SAD.
	Program *Program `json:"program,omitempty"`
}

// SpeaksCORBA reports whether the component is set up, connected and started
// through calls, and not by being launched.
func (c Component) SpeaksCORBA() bool { return c.Program != nil && c.Program.Registers }

// Collocation keeps its members on one node, under a floor of its own or
// inside a reservation.
type Collocation struct {
	CPUCores    *float64 `json:"cpu_cores,omitempty"`
	Reservation *string  `json:"reservation,omitempty"`
}

// Replaces reports whether the domain starts anew what is lost with a node.
func (s WaveformSpec) Replaces() bool { return Value(s.OnNodeLoss, OnLossWait) == OnLossReplace }

// Links returns the CORBA connections.
func (s WaveformSpec) Links() []Link {
	if s.Assembly == nil {
		return nil
	}
	return s.Assembly.Links
}

// IsStarted reports whether the components are meant to run.
func (s WaveformSpec) IsStarted() bool { return Value(s.Started, true) }

// IntendedStatus is the status of the waveform while nothing is wrong and it has not finished.
func (s WaveformSpec) IntendedStatus() WaveformStatus {
	if s.IsStarted() {
		return StatusRunning
	}
	return StatusStopped
}

// Reservation returns the reservation that a component runs in, or "".
func (s WaveformSpec) Reservation(component string) string {
	return Value(s.Collocations[Value(s.Components[component].Collocation, "")].Reservation, "")
}

// Uses reports whether a collocation names the reservation.
func (s WaveformSpec) Uses(reservation string) bool {
	for _, collocation := range s.Collocations {
		if Value(collocation.Reservation, "") == reservation {
			return true
		}
	}
	return false
}

// WithComponents returns s with each component changed, and leaves s as it is.
func (s WaveformSpec) WithComponents(change func(Component) Component) WaveformSpec {
	components := make(map[string]Component, len(s.Components))
	for name, c := range s.Components {
		components[name] = change(c)
	}
	s.Components = components
	return s
}

// Deciding returns s with only the fields that decide placement.
func (s WaveformSpec) Deciding() WaveformSpec {
	kept := WaveformSpec{
		Name: s.Name, Nodes: s.Nodes, NodeLabels: s.NodeLabels, Strategy: s.Strategy, Rebalance: s.Rebalance, OnNodeLoss: s.OnNodeLoss,
		Components: s.Components, Collocations: s.Collocations, CPUReservations: s.CPUReservations, AllowEnvLoss: s.AllowEnvLoss,
	}
	kept.Connections, kept.ExternalPorts = withFixedPorts(s.Connections), s.ExternalPorts
	if s.Assembly != nil {
		kept.Assembly = s.Assembly.deciding()
	}
	return kept.WithComponents(func(c Component) Component { return Component{Needs: c.Needs, SecretSettings: c.SecretSettings} })
}

// WaveformDecidingPaths are the attributes that Deciding keeps.
var WaveformDecidingPaths = append(componentPaths("*", needsAttributes...),
	Path{"components", "*", "secrets"}, Path{"components", "*", "secret_files"},
	Path{"nodes"}, Path{"node_labels"}, Path{"strategy"}, Path{"rebalance"}, Path{"on_node_loss"}, Path{"collocations"}, Path{"cpu_reservations"}, Path{"sad_file"}, Path{"allow_env_loss"}, Path{"external_ports"})

// SetupPaths are the attributes of a component's Setup.
func SetupPaths(component string) Paths { return componentPaths(component) }

// componentPaths adds the attributes of Setup, which both decide and restart.
func componentPaths(component string, attributes ...string) Paths {
	var paths Paths
	for _, attribute := range slices.Concat(attributes, setupAttributes) {
		paths = append(paths, Path{"components", component, attribute})
	}
	return paths
}
