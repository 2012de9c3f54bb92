package api

import (
	"fmt"
	"net"
	"strconv"
	"strings"
	"time"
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

// Facts are what an agent says of itself when it starts.
type Facts struct {
	Hardware Hardware `json:"hardware"`
	// Address is the HOST:PORT at which other nodes reach the agent.
	Address string    `json:"address"`
	Ports   PortRange `json:"ports"`
	// Machine is the same for agents that share a kernel, and so its ports.
	Machine string `json:"machine"`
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
	c.word(Path{"os_name"}, f.Hardware.OSName)
	c.word(Path{"processor_name"}, f.Hardware.ProcessorName)
	c.word(Path{"address"}, f.Host())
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

// Assignments is all that the domain wants of one node.
type Assignments struct {
	// Cursor goes into the next request, which waits until it is out of date.
	Cursor    string       `json:"cursor"`
	Instances []Assignment `json:"instances"`
	// Tombstones name the instances to end. Nothing else ends one.
	Tombstones []string `json:"tombstones"`
}

// Goal is how far a node takes an instance. It only ever rises: to stop or
// change a component, the domain ends its instance and makes another.
type Goal int

// The goals, in order.
const (
	GoalFetch Goal = iota + 1 // files in the cache
	GoalStage                 // files in the working directory
	GoalRun
)

// Assignment is one instance of a component. Only Goal and Policy change.
type Assignment struct {
	ID        string            `json:"id"`
	Waveform  string            `json:"waveform"`
	Component string            `json:"component"`
	Goal      Goal              `json:"goal"`
	Policy    Policy            `json:"policy"`
	Bundle    string            `json:"bundle,omitempty"`
	Command   []string          `json:"command"`
	Env       map[string]string `json:"env,omitempty"`
	// NewPorts are the ports it will listen on that the node must find free.
	NewPorts []int `json:"new_ports,omitempty"`
}

// Policy is how an instance is supervised.
type Policy struct {
	Restart     string        `json:"restart"`
	SettleTime  time.Duration `json:"settle_time"`
	StopTimeout time.Duration `json:"stop_timeout"`
}

// State is where an instance is in its life.
type State string

// The states of an instance.
const (
	StatePending    State = "pending"
	StateFetched    State = "fetched"
	StateStaged     State = "staged"
	StateSettling   State = "settling"
	StateRunning    State = "running"
	StateRestarting State = "restarting"
	StateFinished   State = "finished" // exited with 0, for good
	StateFailed     State = "failed"
)

// Over reports whether the instance has no process and will never have one again.
func (s State) Over() bool { return s == StateFinished || s == StateFailed }

// InstanceStatus is what a node knows of an instance.
type InstanceStatus struct {
	State   State  `json:"state"`
	PID     int    `json:"pid,omitempty"`
	WorkDir string `json:"work_dir,omitempty"`
	// Crashes counts the exits other than with 0.
	Crashes int `json:"crashes,omitempty"`
	// Cause tells of the last failure, as in "exited with status 3".
	Cause string `json:"cause,omitempty"`
	// Log is the output that led up to it.
	Log string `json:"log,omitempty"`
}

// Report is all that a node has, sent on every change and as its heartbeat.
type Report struct {
	Facts     Facts            `json:"facts"`
	Load      Load             `json:"load"`
	Instances []InstanceReport `json:"instances"`
	Ended     []Ended          `json:"ended,omitempty"`
}

// Load is what a node measured, with bursts taken out.
type Load struct {
	// SystemCores is the load of all processes, and OtherCores that of those
	// which are not this node's components.
	SystemCores float64 `json:"system_cores"`
	OtherCores  float64 `json:"other_cores"`
	// MemFreeMB is nil until it has been measured.
	MemFreeMB *int64 `json:"mem_free_mb,omitempty"`
}

// InstanceReport is one instance in a Report.
type InstanceReport struct {
	ID        string `json:"id"`
	Waveform  string `json:"waveform"`
	Component string `json:"component"`
	InstanceStatus
	// Cores is the load of its processes, or nil until it has been sampled.
	Cores *float64 `json:"cores,omitempty"`
	// TakenPorts are those of NewPorts that were not free.
	TakenPorts []int `json:"taken_ports,omitempty"`
}

// Ended acknowledges a tombstone: no process of that instance is left.
type Ended struct {
	ID string `json:"id"`
	// KeptDir is the working directory, if the component left files in it.
	KeptDir string `json:"kept_dir,omitempty"`
	// Killed is set if it outlasted its stop_timeout.
	Killed bool `json:"killed,omitempty"`
}

// Hashes names files by content.
type Hashes struct {
	Hashes []string `json:"hashes"`
}
