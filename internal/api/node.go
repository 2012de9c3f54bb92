package api

import "net"

// DefaultComponentForecast is REDHAWK's reserved_capacity_per_component.
const DefaultComponentForecast = 0.1

// NodeSpec admits a joined agent to placement.
type NodeSpec struct {
	Name                         string            `json:"name"`
	DeployerRequires             map[string]string `json:"deployer_requires,omitzero"`
	Labels                       map[string]string `json:"labels,omitzero"`
	Env                          map[string]string `json:"env,omitzero"`
	Thresholds                   *Thresholds       `json:"thresholds,omitempty"`
	ReservedCapacityPerComponent *float64          `json:"reserved_capacity_per_component,omitempty"`
	BlacklistCPUs                *string           `json:"blacklist_cpus,omitempty"`
	CORBAAddress                 *string           `json:"corba_address,omitempty"`
	AllowUnisolated              *bool             `json:"allow_unisolated,omitempty"`
	AllowExposedSecrets          *bool             `json:"allow_exposed_secrets,omitempty"`

	ResourceProviders ResourceProviders `json:"resource_providers,omitzero"`
	// SourceHashes holds the bundle of each accelerator that has a source, by its AcceleratorProvider.
	SourceHashes map[string]string `json:"source_hashes,omitempty"`
	Cordon       *bool             `json:"cordon,omitempty"`
	Drain        *bool             `json:"drain,omitempty"`
	Fenced       *bool             `json:"fenced,omitempty"`
	// The provider reads DCDFile into the other fields and into DeviceProperties.
	DCDFile          *string                   `json:"dcd_file,omitempty"`
	DeviceProperties map[string]DeviceProperty `json:"device_properties,omitempty"`

	// These replace what the agent detected.
	CPUCores      *float64 `json:"cpu_cores,omitempty"`
	MemoryMB      *int64   `json:"memory_mb,omitempty"`
	DiskMB        *int64   `json:"disk_mb,omitempty"`
	NetworkMbps   *int64   `json:"network_mbps,omitempty"`
	OSName        *string  `json:"os_name,omitempty"`
	ProcessorName *string  `json:"processor_name,omitempty"`
}

// Hardware is what placement knows of a machine.
type Hardware struct {
	CPUCores      float64 `json:"cpu_cores"`
	MemoryMB      int64   `json:"memory_mb"`
	DiskMB        int64   `json:"disk_mb"`
	NetworkMbps   int64   `json:"network_mbps"`
	OSName        string  `json:"os_name"`
	ProcessorName string  `json:"processor_name"`
}

// Hardware returns what was detected, with the spec's overrides.
func (s NodeSpec) Hardware(detected Hardware) Hardware {
	return Hardware{
		CPUCores:      Value(s.CPUCores, detected.CPUCores),
		MemoryMB:      Value(s.MemoryMB, detected.MemoryMB),
		DiskMB:        Value(s.DiskMB, detected.DiskMB),
		NetworkMbps:   Value(s.NetworkMbps, detected.NetworkMbps),
		OSName:        Value(s.OSName, detected.OSName),
		ProcessorName: Value(s.ProcessorName, detected.ProcessorName),
	}
}

// NodeDecidingPaths are the attributes that decide what a node can take.
var NodeDecidingPaths = Paths{
	{"deployer_requires"}, {"thresholds"}, {"reserved_capacity_per_component"}, {"blacklist_cpus"}, {"corba_address"}, {"dcd_file"},
	{"cpu_cores"}, {"memory_mb"}, {"os_name"}, {"processor_name"}, {"disk_mb"}, {"network_mbps"},
	{"labels"}, {"resource_providers"}, {"cordon"}, {"drain"}, {"fenced"}, {"allow_unisolated"}, {"allow_exposed_secrets"},
}

func (s NodeSpec) check(c *checker) {
	c.name(Path{"name"}, s.Name)
	c.pairs(Path{"deployer_requires"}, s.DeployerRequires)
	c.pairs(Path{"labels"}, s.Labels)
	c.env(Path{"env"}, s.Env)
	c.cores(Path{"reserved_capacity_per_component"}, s.ReservedCapacityPerComponent)
	c.cores(Path{"cpu_cores"}, s.CPUCores)
	c.memory(Path{"memory_mb"}, s.MemoryMB)
	c.diskAndNetwork(nil, s.DiskMB, s.NetworkMbps)
	if s.OSName != nil {
		c.word(Path{"os_name"}, *s.OSName)
	}
	if s.ProcessorName != nil {
		c.word(Path{"processor_name"}, *s.ProcessorName)
	}
	if address := s.CORBAAddress; address != nil && (!validHost(*address) && net.ParseIP(*address) == nil || net.ParseIP(*address).IsUnspecified()) {
		c.fail(Path{"corba_address"}, "%.80q is not a host name or an address of the node, without a port", *address)
	}
	s.ResourceProviders.check(c, Path{"resource_providers"})
	s.checkSourceHashes(c)
	c.cpuList(Path{"blacklist_cpus"}, s.BlacklistCPUs)
	Value(s.Thresholds, Thresholds{}).check(c)
}

// Validate refuses a machine that placement could not work with. cellsMB is the memory of each NUMA node.
func (h Hardware) Validate(host string, cellsMB []int64) error {
	c := &checker{}
	c.cores(Path{"cpu_cores"}, &h.CPUCores)
	c.memory(Path{"memory_mb"}, &h.MemoryMB)
	c.diskAndNetwork(nil, &h.DiskMB, &h.NetworkMbps)
	c.word(Path{"os_name"}, h.OSName)
	c.word(Path{"processor_name"}, h.ProcessorName)
	c.word(Path{"address"}, host)
	for _, mb := range cellsMB {
		c.memory(Path{"topology"}, &mb)
	}
	if len(c.problems) > 0 {
		return Errorf(CodeInvalid, "the agent's %s: %s", c.problems[0].Path, c.problems[0].Message)
	}
	return nil
}
