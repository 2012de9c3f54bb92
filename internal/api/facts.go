package api

import (
	"fmt"
	"net"
	"path"
	"slices"
	"strconv"
	"strings"

	"terraform-provider-rh/internal/cpulist"
)

// JoinRequest asks for a node certificate.
type JoinRequest struct {
	Name string `json:"name"`
	// CSR is a certificate request in DER, which proves that the node has the key.
	CSR   []byte `json:"csr"`
	Facts Facts  `json:"facts"`
}

// JoinResponse carries the node's certificate in DER.
type JoinResponse struct {
	Certificate []byte `json:"certificate"`
}

// RenewRequest asks for a certificate for a node's next key.
type RenewRequest struct {
	CSR []byte `json:"csr"`
}

// Rotation gives a token a new secret.
type Rotation struct {
	Secret string `json:"secret"`
}

// Facts are what an agent says of itself that seldom changes.
type Facts struct {
	Hardware Hardware `json:"hardware"`
	// Address is the HOST:PORT at which other nodes reach the agent.
	Address string    `json:"address"`
	Ports   PortRange `json:"ports"`
	// HoldsDomain is set if it does, or may be elected to.
	HoldsDomain bool `json:"holds_domain,omitempty"`
	// Machine is the same for agents that share a kernel, and so its ports.
	Machine  string   `json:"machine"`
	Topology Topology `json:"topology"`
	Grants   Grants   `json:"grants"`
	// ExecBytes is the ExecLimit of the programs that it starts, and WorkRoot the
	// folder of their working directories. An agent of release 0.1.0 tells neither.
	ExecBytes int64  `json:"exec_bytes,omitempty"`
	WorkRoot  string `json:"work_root,omitempty"`
	// Mounts lists the mount points in order.
	Mounts []string `json:"mounts,omitempty"`
	// Slots has those whose content has changed since the machine started.
	Slots map[string]SlotContent `json:"slots,omitempty"`
	// OSVersion is the kernel's release, and Interfaces are those that are up.
	OSVersion  string               `json:"os_version"`
	Interfaces map[string]Interface `json:"interfaces,omitempty"`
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
}

// CoverMemlock reports whether the agent can grant a memlock of that size.
func (g Grants) CoverMemlock(mb int64) bool {
	return g.MemlockMB == Unlimited || mb != Unlimited && mb <= g.MemlockMB
}

// MissingMount returns the first of wanted that is not among mounts, or "".
func MissingMount(mounts, wanted []string) string {
	for _, mount := range wanted {
		if _, found := slices.BinarySearch(mounts, path.Clean(mount)); !found {
			return mount
		}
	}
	return ""
}

// Host is the part of Address that connections use.
func (f Facts) Host() string {
	host, _, _ := net.SplitHostPort(f.Address)
	return host
}

// Validate refuses facts that placement could not work with.
func (f Facts) Validate() error {
	c := &checker{}
	c.cores(Path{"cpu_cores"}, &f.Hardware.CPUCores)
	c.memory(Path{"memory_mb"}, &f.Hardware.MemoryMB)
	c.diskAndNetwork(nil, &f.Hardware.DiskMB, &f.Hardware.NetworkMbps)
	c.word(Path{"os_name"}, f.Hardware.OSName)
	c.word(Path{"processor_name"}, f.Hardware.ProcessorName)
	c.word(Path{"address"}, f.Host())
	for _, mb := range f.Topology.MemoryMB {
		c.memory(Path{"topology"}, &mb)
	}
	if !f.Ports.valid() {
		c.fail(Path{"ports"}, "%s is not a range of ports", f.Ports)
	}
	if len(c.problems) > 0 {
		return Errorf(CodeInvalid, "the agent's %s: %s", c.problems[0].Path, c.problems[0].Message)
	}
	return nil
}

// PortRange is the TCP ports that a node gives to connections, ends included.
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
