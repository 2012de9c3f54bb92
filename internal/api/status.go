package api

// Status is the whole domain at a glance. It holds no env or property values.
type Status struct {
	// Problem is set while the domain itself is in trouble.
	Problem string `json:"problem,omitempty"`
	// Storage is where the domain keeps its records and files.
	Storage      Storage             `json:"storage,omitzero"`
	Nodes        []NodeStatus        `json:"nodes"`
	Reservations []ReservationStatus `json:"reservations"`
	Waveforms    []WaveformSummary   `json:"waveforms"`
	Filers       []FilerStatus       `json:"filers,omitempty"`
	Radios       []RadioStatus       `json:"radios,omitempty"`
	Licenses     []LicenseStatus     `json:"licenses,omitempty"`
}

// UsageState is REDHAWK's summary of a node's load.
type UsageState string

// The usage states.
const (
	UsageIdle   UsageState = "IDLE"
	UsageActive UsageState = "ACTIVE"
	UsageBusy   UsageState = "BUSY"
)

// NodeStatus describes a joined agent.
type NodeStatus struct {
	Name    string `json:"name"`
	Address string `json:"address"`
	Hardware
	Connected bool `json:"connected"`
	// Down is set once its silence has been taken as the node's.
	Down   bool `json:"down"`
	Cordon bool `json:"cordon"`
	Drain  bool `json:"drain"`
	Fenced bool `json:"fenced"`
	// Admitted is set if the agent has an rh_node, and Retired if that was
	// destroyed while in use.
	Admitted         bool              `json:"admitted"`
	Retired          bool              `json:"retired,omitempty"`
	DeployerRequires map[string]string `json:"deployer_requires,omitempty"`
	Labels           map[string]string `json:"labels,omitempty"`
	UsageState       UsageState        `json:"usage_state"`
	BusyReason       string            `json:"busy_reason,omitempty"`
	Utilization      Utilization       `json:"utilization"`
	// Measurements and MeasurementErrors are by the name of a threshold.
	Measurements      map[string]float64 `json:"measurements,omitempty"`
	MeasurementErrors map[string]string  `json:"measurement_errors,omitempty"`
	// ReservedCores is what its work is charged. Utilization.Subscribed adds the load of other processes to that.
	ReservedCores       float64          `json:"reserved_cores"`
	ReservedMemoryMB    int64            `json:"reserved_memory_mb"`
	ReservedDiskMB      int64            `json:"reserved_disk_mb"`
	ReservedNetworkMbps int64            `json:"reserved_network_mbps"`
	Providers           []ProviderStatus `json:"providers,omitempty"`
	// IsolationGaps says what isolation cannot keep its components from, and why, in clauses
	// that follow the word "components". It is empty where isolation is complete.
	IsolationGaps []string `json:"isolation_gaps,omitempty"`
	// Storage is the disk of its data directory, as last reported.
	Storage *Storage `json:"storage,omitempty"`
	// Unmanaged lists what the node runs that the domain has no record of.
	Unmanaged []ComponentStatus `json:"unmanaged,omitempty"`
}

// Utilization is REDHAWK's structure of that name, in cores.
type Utilization struct {
	Description   string  `json:"description"`
	ComponentLoad float64 `json:"component_load"`
	SystemLoad    float64 `json:"system_load"`
	Subscribed    float64 `json:"subscribed"`
	Maximum       float64 `json:"maximum"`
}

// ReservationStatus describes a reservation.
type ReservationStatus struct {
	Name     string  `json:"name"`
	Node     string  `json:"node"`
	CPUCores float64 `json:"cpu_cores"`
	Retired  bool    `json:"retired,omitempty"`
	// Users has the cores that each component draws on it, by names such as "fm/demod".
	Users map[string]float64 `json:"users,omitempty"`
}

// WaveformSummary describes a waveform and its instances.
type WaveformSummary struct {
	Name string `json:"name"`
	// Kind is KindDevice for an rh_device, and otherwise KindWaveform.
	Kind Kind `json:"kind,omitempty"`
	// Status is empty until the waveform has been created.
	Status WaveformStatus `json:"status,omitempty"`
	// Troubles says why it is degraded.
	Troubles []Trouble `json:"troubles,omitempty"`
	// Rollout says what a change under way waits for.
	Rollout    string            `json:"rollout,omitempty"`
	Components []ComponentStatus `json:"components"`
	// Edges is only in a detailed Status.
	Edges []Edge `json:"edges,omitempty"`
}

// ComponentStatus describes an instance.
type ComponentStatus struct {
	Waveform string `json:"waveform"`
	Name     string `json:"name"`
	Node     string `json:"node"`
	InstanceStatus
	// UptimeSeconds is the age of its process, or nil if it is not known to have one.
	UptimeSeconds *int64 `json:"uptime_seconds,omitempty"`
	// Tuners are what it holds of radios and devices.
	Tuners []TunerGrant `json:"tuners,omitempty"`
	// Unenforced says which of its limits do not hold, and why.
	Unenforced []string `json:"unenforced,omitempty"`
	// Outgoing is set if the roll-out under way is to end it. Its successor may be listed too.
	Outgoing bool `json:"outgoing,omitempty"`
}
