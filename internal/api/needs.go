package api

import (
	"path"
	"strconv"

	"terraform-provider-rh/internal/cpulist"
)

// The classes of affinity.
const (
	AffinityCPU    = "cpu"
	AffinitySocket = "socket"
	AffinityNIC    = "nic"
)

// AffinityClasses lists the values of Affinity.Class.
var AffinityClasses = []string{AffinityCPU, AffinitySocket, AffinityNIC}

// The bounds of rtprio and memlock.
const (
	MaxRTPrio = 99
	Unlimited = -1
)

// Needs are the fields of a component that decide its node.
type Needs struct {
	OS             *string           `json:"os,omitempty"`
	Processors     []string          `json:"processors,omitzero"`
	DeviceRequires map[string]string `json:"device_requires,omitzero"`
	CPUCores       *float64          `json:"cpu_cores,omitempty"`
	MemoryMB       *int64            `json:"memory_mb,omitempty"`
	DiskMB         *int64            `json:"disk_mb,omitempty"`
	NetworkMbps    *int64            `json:"network_mbps,omitempty"`
	Replicas       *int64            `json:"replicas,omitempty"`
	PerNode        *bool             `json:"per_node,omitempty"`
	NodeLabels     map[string]string `json:"node_labels,omitzero"`
	NotWith        []string          `json:"not_with,omitzero"`
	Role           *Role             `json:"role,omitempty"`
	Collocation    *string           `json:"collocation,omitempty"`
	RequiresMounts []string          `json:"requires_mounts,omitzero"`
	Setup
	ResourceRequest
	Job
	Tuners map[string]TunerRequest `json:"tuners,omitzero"`
	// Uses come from a SAD or an SPD.
	Uses []DeviceUse `json:"uses,omitempty"`
	// Implementations come from an SPD, in its order.
	Implementations []Implementation `json:"implementations,omitempty"`
}

// Setup is how a component's process is set up before its first instruction.
type Setup struct {
	Affinity *Affinity `json:"affinity,omitempty"`
	RTPrio   *int64    `json:"rtprio,omitempty"`
	// Memlock is in MB, or Unlimited.
	Memlock  *int64 `json:"memlock,omitempty"`
	Valgrind *bool  `json:"valgrind,omitempty"`
	Isolated *bool  `json:"isolated,omitempty"`
}

// Unisolated reports whether the component is to run without a sandbox.
func (s Setup) Unisolated() bool { return !Value(s.Isolated, true) }

// The attributes of Setup, and the others of Needs.
var (
	setupAttributes = []string{"affinity", "rtprio", "memlock", "valgrind", "isolated"}
	needsAttributes = []string{
		"os", "processors", "device_requires", "cpu_cores", "memory_mb", "disk_mb", "network_mbps", "replicas", "per_node", "node_labels", "not_with", "role", "collocation", "requires_mounts",
		"resources", "resource_traits", "resource_span", "filers", "licenses", "throttle", "tuners",
	}
)

// Affinity binds a component to some of its node's CPUs.
type Affinity struct {
	Class string `json:"class"`
	Value string `json:"value"`
}

func (a Affinity) String() string { return a.Class + " " + a.Value }

func (n Needs) check(c *checker, at Path) {
	if n.OS != nil {
		c.word(at.To("os"), *n.OS)
	}
	for i, processor := range n.Processors {
		c.word(at.To("processors", strconv.Itoa(i)), processor)
	}
	c.pairs(at.To("device_requires"), n.DeviceRequires)
	c.cores(at.To("cpu_cores"), n.CPUCores)
	c.memory(at.To("memory_mb"), n.MemoryMB)
	c.diskAndNetwork(at, n.DiskMB, n.NetworkMbps)
	n.ResourceRequest.check(c, at)
	n.Job.check(c, at)
	n.checkTuners(c, at)
	c.pairs(at.To("node_labels"), n.NodeLabels)
	for i, mount := range n.RequiresMounts {
		if !path.IsAbs(mount) || len(mount) > MaxPathBytes || mount != Printable(mount) {
			c.fail(at.To("requires_mounts", strconv.Itoa(i)), "%.80q is not the absolute path of a mount point", mount)
		}
	}
	if prio := Value(n.RTPrio, 0); prio < 0 || prio > MaxRTPrio {
		c.fail(at.To("rtprio"), "%d is not a real-time priority from 0 to %d", prio, MaxRTPrio)
	}
	if Value(n.Memlock, 0) != Unlimited {
		c.memory(at.To("memlock"), n.Memlock)
	}
	if a := n.Affinity; a != nil {
		c.oneOf(at.To("affinity", "class"), &a.Class, AffinityClasses)
		c.word(at.To("affinity", "value"), a.Value)
		if a.Class == AffinityCPU || a.Class == AffinitySocket {
			c.cpuList(at.To("affinity", "value"), &a.Value)
		}
	}
}

func (c *checker) cpuList(at Path, list *string) {
	if list != nil && c.atMost(at, len(*list), MaxCPUListBytes, "bytes in the list") {
		if _, err := cpulist.Parse(*list); err != nil {
			c.fail(at, "%v", err)
		}
	}
}
