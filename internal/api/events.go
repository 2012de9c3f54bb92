package api

import "time"

// MaxEvents is how many events a domain keeps.
const MaxEvents = 5_000

// EventKind is what happened.
type EventKind string

// The kinds of event.
const (
	EventAbnormalTermination EventKind = "abnormal_termination"
	EventExited              EventKind = "exited"
	EventCrashLoop           EventKind = "crash_loop"
	EventUnhealthy           EventKind = "unhealthy"
	EventRecovered           EventKind = "recovered"
	EventGaveUp              EventKind = "gave_up"
	EventForcedKill          EventKind = "forced_kill"
	EventOverMemory          EventKind = "over_memory"
	EventNotServed           EventKind = "not_served"
	EventAllocationInDoubt   EventKind = "allocation_in_doubt"
	EventThresholdCrossed    EventKind = "threshold_crossed"
	EventThresholdCleared    EventKind = "threshold_cleared"
	EventUsageState          EventKind = "usage_state"
	EventProgrammed          EventKind = "programmed"
	EventFilerState          EventKind = "filer_state"
	EventPreempted           EventKind = "preempted"
	EventResumed             EventKind = "resumed"
	EventTrust               EventKind = "trust"
	EventChange              EventKind = "change"
	EventRestore             EventKind = "restore"
	EventNodeDown            EventKind = "node_down"
	EventNodeUp              EventKind = "node_up"
	EventDeployment          EventKind = "deployment"
	EventStorageState        EventKind = "storage_state"
)

// Event is something that happened. It holds no env, property or output.
type Event struct {
	// Sequence rises by one with each event of a domain.
	Sequence uint64 `json:"sequence"`
	// Key is drawn by a node for an event of its own, so that one sent twice is kept once.
	Key     string    `json:"key,omitempty"`
	Time    time.Time `json:"time"`
	Kind    EventKind `json:"kind"`
	Message string    `json:"message"`
	// By is the name of the token that made the change, or for a restore the user and the machine.
	// It is empty for what the domain and the nodes do by themselves.
	By string `json:"by,omitempty"`
	// Resource is the kind and the name of what an event of the kind change is about, as in "node red".
	Resource string `json:"resource,omitempty"`

	Node      string `json:"node,omitempty"`
	Waveform  string `json:"waveform,omitempty"`
	Component string `json:"component,omitempty"`
	Filer     string `json:"filer,omitempty"`
	// The ids are those of the rh_node, the rh_waveform and the instance, under
	// REDHAWK's names for them.
	DeviceID      string `json:"device_id,omitempty"`
	ApplicationID string `json:"application_id,omitempty"`
	ComponentID   string `json:"component_id,omitempty"`

	// Cause is how a process ended, and Threshold the name of one.
	Cause      string     `json:"cause,omitempty"`
	Threshold  string     `json:"threshold,omitempty"`
	UsageState UsageState `json:"usage_state,omitempty"`
	FilerState FilerState `json:"filer_state,omitempty"`
	// StorageState is that of the node's disk, or without a node that of the domain's storage.
	StorageState StorageState `json:"storage_state,omitempty"`
}
