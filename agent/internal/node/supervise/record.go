package supervise

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/internal/api"
)

// Record is what a later agent needs to take over an instance. It is stored as
// JSON, so the JSON names in this file must not change.
type Record struct {
	model.Assignment
	// Ending is set once the domain has sent a tombstone.
	Ending bool               `json:"ending,omitempty"`
	Status api.InstanceStatus `json:"status"`

	// Launched is stored before each launch, and cleared when nothing of that launch
	// is left. Process is stored after the launch, and is valid during Boot.
	Launched  bool      `json:"launched,omitempty"`
	Process   ProcessID `json:"process,omitzero"`
	Boot      string    `json:"boot,omitempty"`
	Cgroup    string    `json:"cgroup,omitempty"`
	LogOffset int64     `json:"log_offset,omitempty"`
	// HostProcess is the process that has loaded a shared library, or that of a device's parent.
	HostProcess ProcessID `json:"host_process,omitzero"`
	// Exit is how the process ended, while what it left behind is being stopped.
	// StopBegan is when the first signal was sent.
	Exit      *Exit     `json:"exit,omitempty"`
	StopBegan time.Time `json:"stop_began,omitzero"`
	// EndedWithAgent is set if it finished just before its agent was stopped. If a
	// reboot follows, the machine's shutdown ended it, and it has to come back.
	EndedWithAgent bool `json:"ended_with_agent,omitempty"`

	// FirstLaunchPostponed is set while it waits for a launch that will have to settle.
	FirstLaunchPostponed bool `json:"first_launch_postponed,omitempty"`

	Streak Streak `json:"streak,omitzero"`
	Checks Checks `json:"checks,omitzero"`

	// Suspended is set from before a job is stopped until it has been resumed.
	Suspended *Suspended `json:"frost,omitempty"`

	// The rest is for components that have a Control. Connections holds those that have
	// been made, by key. It outlasts a crash, as an outside port may still have them.
	Session     Session               `json:"session,omitzero"`
	Connections map[string]Connection `json:"wired,omitempty"`
	// Allocated has the allocations on devices by key, and DeviceTuners the latest status of those devices' tuners.
	Allocated    map[string]Allocated         `json:"allocated,omitempty"`
	DeviceTuners map[string][]api.TunerStatus `json:"device_tuners,omitempty"`
	// WasStarted tells a start after a crash from a first start, which has to settle.
	WasStarted bool `json:"was_started,omitempty"`
}

// ProcessID tells a process from a later one with the same pid, within one boot.
type ProcessID struct {
	PID int `json:"pid"`
	// Start is in clock ticks since boot.
	Start uint64 `json:"start"`
}

// Suspended is how far a job's suspension has got. It is stored before each step.
type Suspended struct {
	// Order is the one that the job was stopped under.
	Order model.Suspension `json:"order"`
	// Begun lists the pools whose release_command has been begun, and Released those
	// for which it succeeded.
	Begun    []string `json:"told,omitempty"`
	Released []string `json:"released,omitempty"`
	// Failure is that of the last command, if it failed.
	Failure string `json:"trouble,omitempty"`
}

// Session is what a component has been told since its launch.
type Session struct {
	// Values are the properties' values that it has been given, by id.
	Values     map[string]json.RawMessage `json:"values,omitempty"`
	Configured bool                       `json:"configured,omitempty"`
	Audit      string                     `json:"audit,omitempty"`
	// Fault is why it is not as its Control says. Unconnected is set if only a connection is at fault.
	Fault       string `json:"fault,omitempty"`
	Unconnected bool   `json:"unconnected,omitempty"`
	// StopFailed is set if a call to stop it failed, so that its release does not wait for another.
	StopFailed bool `json:"stop_failed,omitempty"`
	// SaysStarted is set if it said so right after its start. One with a start() of its own may never say so.
	SaysStarted bool `json:"says_started,omitempty"`
	// StoppedOutside is set while it says that it is stopped, although the agent has started it.
	StoppedOutside bool `json:"stopped_outside,omitempty"`
	// Adopted is set if a REDHAWK domain set it up. Presumed lists the keys of the
	// connections which that domain should have made, until each has been looked for.
	Adopted  bool     `json:"adopted,omitempty"`
	Presumed []string `json:"presumed,omitempty"`
	// Handle is what its host knows a shared library by.
	Handle int32 `json:"handle,omitempty"`
}

// Connection is one that exists. LiveID is set if a REDHAWK domain made it under another id.
type Connection struct {
	model.Wire
	LiveID string `json:"live_id,omitempty"`
}

// NewRecord takes up an assignment. One that has run before, though this node has
// no record of it, is not launched: it may have ended for good, or run elsewhere.
func NewRecord(a model.Assignment) Record {
	r := Record{Assignment: a}
	switch a.Seen {
	case "", api.StatePending, api.StateFetched, api.StateStaged:
		r.Status.State = api.StatePending
	case api.StateFinished:
		r.Status.State = api.StateFinished
	default:
		r.Status = api.InstanceStatus{State: api.StateFailed, Cause: "was lost: its node has no record of it"}
	}
	return r
}

// Event returns an event about the instance.
func (r *Record) Event(kind api.EventKind, cause string) api.Event {
	return api.Event{Kind: kind, Cause: cause, Waveform: r.Waveform, Component: r.Component, ComponentID: r.ID}
}

// Idle reports whether the instance is one that does no work until it is started, and is not started.
func (r *Record) Idle() bool { return r.SpeaksCORBA() && !r.IsHost() && !r.Status.Started }

// Properties returns a REDHAWK component's, with the latest values that the domain has sent.
func (r *Record) Properties() []api.Property {
	if r.Launch == nil {
		return nil
	}
	properties := slices.Clone(r.Launch.Properties)
	for i, p := range properties {
		if p.Tunable && r.Control != nil {
			properties[i].Value = r.Control.Values[p.ID]
		}
	}
	return properties
}

// UserValues returns, by name, all that the user has given the component and that it might print.
func (r *Record) UserValues() map[string]string {
	values := api.MergeEnv(r.BaseEnv...)
	maps.Copy(values, r.Env)
	r.AddProperties(values)
	api.AddArguments(values, "command", r.Command)
	api.AddArguments(values, "health.command", r.Policy.Health.Command)
	return values
}

// AddProperties adds to values those of a REDHAWK component's properties, as JSON.
func (r *Record) AddProperties(values map[string]string) {
	for _, p := range r.Properties() {
		if p.Value != nil {
			name := cmp.Or(p.Name, p.ID)
			if _, taken := values[name]; taken {
				name = r.Component + "." + p.ID
			}
			values[name] = string(p.Value)
		}
	}
}

// redact hides the user's values in what a cause quotes. The words before the
// first colon are the agent's own, and stay whole even if a value is one of them.
func (r *Record) redact(cause string) string {
	own, quoted, quotes := strings.Cut(cause, ": ")
	if !quotes {
		return cause
	}
	return own + ": " + api.HideValues(quoted, r.UserValues())
}
