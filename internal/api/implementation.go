package api

// Implementation is what one build of a REDHAWK component asks of a node.
type Implementation struct {
	// ID is the SPD's. Key is unique within the component: one implementation
	// can be listed several times, with its libraries for different platforms.
	ID  string `json:"id"`
	Key string `json:"key"`
	// The node must have one of each list, unless that is empty.
	OS         []string `json:"os,omitempty"`
	Processors []string `json:"processors,omitempty"`
	// MemoryMB and Cores are its memCapacity and loadCapacity.
	MemoryMB int64    `json:"memory_mb,omitempty"`
	Cores    *float64 `json:"cores,omitempty"`
	// NIC is its nic_allocation.
	NIC *NICRequest `json:"nic,omitempty"`
	// Matches are its other dependencies on a node's properties.
	Matches []Match `json:"matches,omitempty"`
}

// NICRequest asks for a network interface. What is zero is not asked for.
type NICRequest struct {
	Interface     string  `json:"interface,omitempty"`
	MbitPerSecond float64 `json:"mbit_per_second,omitempty"`
	Multicast     bool    `json:"multicast,omitempty"`
}

// Match is a dependency on a property of the node, with __MATH__ worked out.
type Match struct {
	ID    string `json:"id"`
	Value string `json:"value"`
}

// DeviceProperty is an allocation property of a node, which a Match is held against.
type DeviceProperty struct {
	Name  string `json:"name,omitempty"`
	Value string `json:"value"`
	// Action is the PRF's: eq, ne, gt, ge, lt or le with the node's value on the
	// left, or external for a capacity.
	Action  string `json:"action"`
	Numeric bool   `json:"numeric,omitempty"`
}

// Code is the files of one Implementation. Its paths lie within its bundle,
// which is laid out as $SDRROOT/dom is.
type Code struct {
	EntryPoint string `json:"entry_point"`
	// Shared is set for a library that a ComponentHost loads.
	Shared bool `json:"shared,omitempty"`
	// Paths says, by variable such as LD_LIBRARY_PATH, what its soft packages add
	// to the front, first things first.
	Paths map[string][]string `json:"paths,omitempty"`
	// Libraries are the soft packages' files and folders, nested ones first, for
	// a ComponentHost to load.
	Libraries []string `json:"libraries,omitempty"`
}
