package model

import (
	"fmt"
	"maps"
	"net"
	"slices"
	"strconv"
	"strings"

	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/cpulist"
)

// Facts are what an agent says of itself that seldom changes.
type Facts struct {
	// Protocol tells which attributes the agent acts on.
	Protocol int          `json:"protocol,omitempty"`
	Hardware api.Hardware `json:"hardware"`
	// Address is the HOST:PORT at which other nodes reach the agent.
	Address string    `json:"address"`
	Ports   PortRange `json:"ports"`
	// HoldsDomain is set if it does, or may be elected to.
	HoldsDomain bool `json:"holds_domain,omitempty"`
	// Machine is the same for agents that share a kernel, and Network tells its network namespaces apart.
	Machine  string   `json:"machine"`
	Network  string   `json:"network,omitempty"`
	Topology Topology `json:"topology"`
	Grants   Grants   `json:"grants"`
	// ExecBytes is the ExecLimit of the programs that it starts, and WorkRoot the
	// folder of their working directories. An agent of release 0.1.0 tells neither.
	ExecBytes int64  `json:"exec_bytes,omitempty"`
	WorkRoot  string `json:"work_root,omitempty"`
	// IsolationGaps are as in api.NodeStatus. Read them through MissingIsolation.
	IsolationGaps []string `json:"isolation_gaps,omitempty"`
	// Unconfined are the waveforms that have a component which was launched without the isolation that it would get now.
	Unconfined []string `json:"unconfined,omitempty"`
	Mounts
	// Slots has those whose content has changed since the machine started.
	Slots map[string]api.SlotContent `json:"slots,omitempty"`
	// AbsentDevices are those of its resource providers' device paths that do not exist, sorted.
	AbsentDevices []string `json:"absent_devices,omitempty"`
	// Radios are by their args, so that a plan can ask about other args than an rh_radio has now.
	Radios map[string]RadioFacts `json:"radios,omitempty"`
	// OSVersion is the kernel's release, and Interfaces are those that are up.
	OSVersion  string               `json:"os_version"`
	Interfaces map[string]Interface `json:"interfaces,omitempty"`
}

// MissingIsolation returns the IsolationGaps, with a clause for the Unconfined waveforms.
func (f Facts) MissingIsolation() []string {
	if len(f.Unconfined) == 0 {
		return f.LastingGaps()
	}
	return append(slices.Clip(f.LastingGaps()), UnconfinedClause(f.Unconfined))
}

// UnconfinedClause is one of the kind that IsolationGaps holds.
func UnconfinedClause(waveforms []string) string {
	return "are not isolated if they were launched before the agent could do that, until rh-agent restart is run on " + strings.Join(waveforms, ", ")
}

// LastingGaps returns the IsolationGaps, also for an agent that is too old to tell them.
func (f Facts) LastingGaps() []string {
	if f.Machine != "" && f.Protocol == 0 {
		return []string{"are not isolated, as the agent is of release 0.1.0"}
	}
	return f.IsolationGaps
}

// Interface is a network interface.
type Interface struct {
	// MbitPerSecond is 0 if it does not tell.
	MbitPerSecond float64 `json:"mbit_per_second,omitempty"`
	Multicast     bool    `json:"multicast,omitempty"`
	Loopback      bool    `json:"loopback,omitempty"`
}

// Topology is how a machine's CPUs are arranged.
type Topology struct {
	// CPUs are all that a component can be bound to. UsualCPUs are the agent's
	// own, which leave out isolated ones.
	CPUs      cpulist.Set `json:"cpus"`
	UsualCPUs cpulist.Set `json:"usual_cpus"`
	// Sockets has the CPUs of each NUMA node, and NICs those that handle each
	// interface's interrupts.
	Sockets map[int]cpulist.Set    `json:"sockets"`
	NICs    map[string]cpulist.Set `json:"nics"`
	// MemoryMB is that of each NUMA node.
	MemoryMB map[int]int64 `json:"memory_mb,omitempty"`
}

// Grants is the most that an agent can give a component.
type Grants struct {
	RTPrio int64 `json:"rtprio"`
	// MemlockMB may be Unlimited.
	MemlockMB int64 `json:"memlock_mb"`
	Valgrind  bool  `json:"valgrind"`
	// CPUControl is set if floors and limits on CPU hold.
	CPUControl bool `json:"cpu_control,omitempty"`
}

// CoverMemlock reports whether the agent can grant a memlock of that size.
func (g Grants) CoverMemlock(mb int64) bool {
	return g.MemlockMB == api.Unlimited || mb != api.Unlimited && mb <= g.MemlockMB
}

// Host is the part of Address that connections use.
func (f Facts) Host() string {
	host, _, _ := net.SplitHostPort(f.Address)
	return host
}

// PortSpace is the same for agents that share their ports.
func (f Facts) PortSpace() string { return f.Machine + f.Network }

// Validate refuses facts that placement could not work with.
func (f Facts) Validate() error {
	if !f.Ports.valid() {
		return api.Errorf(api.CodeInvalid, "the agent's ports: %s is not a range of ports", f.Ports)
	}
	return f.Hardware.Validate(f.Host(), slices.Collect(maps.Values(f.Topology.MemoryMB)))
}

// PortRange is the ports that a node gives to connections, ends included.
type PortRange struct {
	First int `json:"first"`
	Last  int `json:"last"`
}

// ParsePortRange reads "A-B".
func ParsePortRange(s string) (PortRange, error) {
	first, last, _ := strings.Cut(s, "-")
	var r PortRange
	r.First, _ = strconv.Atoi(first)
	r.Last, _ = strconv.Atoi(last)
	if !r.valid() {
		return r, fmt.Errorf("%q is not a range of ports such as 20000-21999", s)
	}
	return r, nil
}

func (r PortRange) valid() bool { return 0 < r.First && r.First <= r.Last && r.Last <= 65535 }

func (r PortRange) String() string { return fmt.Sprintf("%d-%d", r.First, r.Last) }
