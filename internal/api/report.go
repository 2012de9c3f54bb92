package api

import (
	"encoding/json"
	"time"
)

// State is where an instance is in its life.
type State string

// The states of an instance.
const (
	StatePending     State = "pending"
	StateFetched     State = "fetched"
	StateStaged      State = "staged"
	StateSettling    State = "settling"
	StateRunning     State = "running"
	StateRestarting  State = "restarting"
	StateWaiting     State = "waiting"     // before a launch, for a mount, its files or room for its record
	StatePaused      State = "paused"      // by SIGSTOP or the like, from outside
	StateFaulted     State = "faulted"     // it runs, but could not be configured, started or stopped
	StateUnconnected State = "unconnected" // it runs, but one of its connections could not be made
	StateQueued      State = "queued"      // how the domain shows a staged job that waits for a slot
	StateSuspended   State = "suspended"   // for a filer's sake
	StateNodeDown    State = "node_down"   // said by the domain, until the node reports again
	StateFinished    State = "finished"    // exited with 0, for good
	StateFailed      State = "failed"
)

// Over reports whether the instance has no process and will never have one again.
func (s State) Over() bool { return s == StateFinished || s == StateFailed }

// Degraded reports whether the instance is not doing its work, and may not
// return to it without help.
func (s State) Degraded() bool {
	return s == StateFailed || s == StateWaiting || s == StatePaused || s == StateNodeDown || s.Disobedient()
}

// Disobedient reports whether the instance answers, but is not as its Control says.
func (s State) Disobedient() bool { return s == StateFaulted || s == StateUnconnected }

// InstanceStatus is what a node knows of an instance.
type InstanceStatus struct {
	State   State  `json:"state"`
	PID     int    `json:"pid,omitempty"`
	WorkDir string `json:"work_dir,omitempty"`
	// IOR is the reference of a REDHAWK component that has been initialized, and
	// Applied the version of the Control that has been acted on in full.
	IOR     string `json:"ior,omitempty"`
	Applied string `json:"applied,omitempty"`
	// Started is set from its start to its stop.
	Started bool `json:"started,omitempty"`
	// Released is set while a suspended job has given all its licences back.
	Released bool `json:"released,omitempty"`
	// Crashes counts the exits other than with 0.
	Crashes int `json:"crashes"`
	// Cause tells of the last failure, as in "exited with status 3".
	Cause string `json:"cause,omitempty"`
	// Log is the output that led up to it.
	Log string `json:"log,omitempty"`
}

// ForViewers leaves out the output, which can hold a secret, and the reference,
// which is all that it takes to control a component.
func (s InstanceStatus) ForViewers() InstanceStatus {
	s.Log, s.IOR, s.Applied = "", "", ""
	return s
}

// Report is all that a node has, sent on every change and as its heartbeat.
type Report struct {
	// Facts is nil if the domain has them already.
	Facts     *Facts           `json:"facts,omitempty"`
	Load      Load             `json:"load"`
	Instances []InstanceReport `json:"instances"`
	Ended     []Ended          `json:"ended,omitempty"`
	Samples   []LatencySample  `json:"samples,omitempty"`
	// Events are repeated until a report with them has been accepted.
	Events []Event `json:"events,omitempty"`
	Made   Moment  `json:"made,omitzero"`
}

// Receipt answers a Report.
type Receipt struct {
	// ReportEvery lets a node report only one in so many samples. A change it reports at once.
	ReportEvery int `json:"report_every"`
}

// Moment orders a machine's reports, whatever becomes of its agent or its wall clock.
type Moment struct {
	Boot   string        `json:"boot"`
	Uptime time.Duration `json:"uptime"`
}

// Before reports whether m is known to be the earlier.
func (m Moment) Before(other Moment) bool { return m.Boot == other.Boot && m.Uptime < other.Uptime }

// Load is what a node measured.
type Load struct {
	// SystemCores and ComponentCores are the latest load of all processes, and of
	// the node's components.
	SystemCores    float64 `json:"system_cores"`
	ComponentCores float64 `json:"component_cores"`
	// OtherCores is the load of all but the components, with bursts taken out.
	OtherCores float64 `json:"other_cores"`
	// Gauges holds each measurement by name, with bursts taken out. One that
	// failed is in Errors, and one that needs a second sample in neither.
	Gauges map[string]float64 `json:"gauges,omitempty"`
	Errors map[string]string  `json:"errors,omitempty"`
	// Disk is that of the data directory.
	Disk *Storage `json:"disk,omitempty"`
}

// InstanceReport is one instance in a Report.
type InstanceReport struct {
	ID        string `json:"id"`
	Waveform  string `json:"waveform"`
	Component string `json:"component"`
	InstanceStatus
	// Cores is the load of its processes, or nil until it has been sampled.
	Cores    *float64        `json:"cores,omitempty"`
	Recovery json.RawMessage `json:"keepsake,omitempty"`
	// IORate is a job's recent reads and writes a second.
	IORate float64 `json:"io_rate,omitempty"`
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
