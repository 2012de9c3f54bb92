package supervise

import (
	"time"

	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/internal/api"
)

// Env is what the node knows at the moment of a Step. When Asked, Answered or
// ShuttingDown becomes true, the machine must get a Step, if only with a Tick.
type Env struct {
	Now time.Time
	// Boot identifies the machine's present boot.
	Boot string
	// Asked is set once the agent's first request for assignments is over or overdue,
	// and Answered once such a request has succeeded.
	Asked, Answered bool
	// LastContact is when the domain last took a report, or else the agent's start.
	LastContact time.Time
	// Paused is set if the latest sample shows the instance's process stopped, as by SIGSTOP.
	Paused bool
	// ShuttingDown is set once the agent is stopping. From then on the caller cancels
	// every action, and keeps stepping until no action or write is under way.
	ShuttingDown bool
}

// Event is something that has happened to an instance.
type Event interface{ event() }

type (
	// Tick says that time has passed, or that Env has changed.
	Tick struct{}
	// Assigned carries the domain's latest assignment.
	Assigned struct{ model.Assignment }
	// Unlisted says that the domain's latest assignments leave the instance out.
	Unlisted struct{}
	// Tombstone is the domain's order to end the instance.
	Tombstone struct{}
	// PeerReady says that another instance on the node can be connected to.
	PeerReady struct{ ID string }
	// Saved answers Output.Save.
	Saved struct{ Err error }
)

// Exit is how a run ended. As an event it comes at most once for each Launch, Adopt or
// Attach: after that action's Done, and never after the Done of a successful Stop.
type Exit struct {
	Success bool   `json:"success"`
	Cause   string `json:"cause"`
}

// Done answers Output.Start. Each Action says which fields it sets.
type Done struct {
	Outcome Outcome
	// Cause says why the outcome is not OK, in words for the user. Err may add detail for the log.
	Cause string
	Err   error

	WorkDir    string
	TakenPorts []int
	Site       Site
	Process    ProcessID
	// Age is how long the process had run when this agent began to watch it.
	Age       time.Duration
	Component Component
	// ConnectCause says why a connection could not be made or broken, and PeerHung is set
	// if a call for one timed out.
	ConnectCause string
	PeerHung     bool
	// Devices are by model.Allocation.Device.
	Devices map[string]DeviceReading
	// Killed is set if a process outlasted its stop_timeout. Output is the end of its log, or what a check printed.
	Killed  bool
	Output  string
	KeptDir string
	// Absent names a device or a radio of the instance that was gone after it had ended by itself.
	Absent string
	// WatchdogArmed is set if it has sent WATCHDOG=1, and StoppedOutside if it should be started and says that it is not.
	WatchdogArmed, StoppedOutside bool
}

// Failure returns the Done of an action that failed.
func Failure(err error) Done { return Done{Outcome: Error, Cause: err.Error(), Err: err} }

// WaitFor returns the Done of a Prepare that has found a device or a radio absent.
func WaitFor(absent string) Done {
	return Done{Outcome: Later, Cause: "is waiting for " + absent + ", which is absent"}
}

func (Tick) event()      {}
func (Assigned) event()  {}
func (Unlisted) event()  {}
func (Tombstone) event() {}
func (PeerReady) event() {}
func (Saved) event()     {}
func (Exit) event()      {}
func (Done) event()      {}

// Outcome is how an action went.
type Outcome int

// The outcomes.
const (
	OK Outcome = iota
	Error
	// Later means that the obstacle passes by itself, so the action is tried again.
	Later
	// Impossible means that no restart could help.
	Impossible
	// Gone means that the run is over, and that its Exit will follow.
	Gone
	// aborted is what the machine makes of a failure that its own cancellation caused.
	aborted
)

// Site is where a launch takes place. It is on record before the launch.
type Site struct {
	Cgroup string
	// LogOffset is where the run's output begins in the log.
	LogOffset int64
	// Host is the process that is to load a shared library, or that of a device's parent.
	Host ProcessID
}

// Action is work that may take a while. Only one is under way at a time. It works
// on the Record as that is at the end of the Step that ordered it.
type Action string

// The actions, with the fields of Done that each sets.
const (
	None Action = ""

	Fetch   Action = "fetch"   // Put its files in the cache, and check its ports: TakenPorts.
	Stage   Action = "stage"   // Put its files in the working directory: WorkDir.
	Prepare Action = "prepare" // Check mounts, files and hardware, and program slots: WorkDir, Site.
	Launch  Action = "launch"  // Start the process: Process.
	Adopt   Action = "adopt"   // Watch the process of Record.Adopted: Site.LogOffset, Age.
	Attach  Action = "attach"  // Watch what an earlier agent launched: Process, Age.
	Probe   Action = "probe"   // See whether it is still alive.
	Check   Action = "check"   // Run its health check once: Output, WatchdogArmed, StoppedOutside.

	SetUp      Action = "set up"     // Wait for it to register, and initialize it: Component.
	Connect    Action = "connect"    // Stop it if Control says so, and rewire it: Component, ConnectCause, PeerHung.
	Configure  Action = "configure"  // Set its properties, and start it if Control says so: Component.
	Release    Action = "release"    // Ask it to stop, disconnect and exit.
	Disconnect Action = "disconnect" // Break its connections without calling it.

	Inspect    Action = "inspect"    // Read the devices of Record.ToInspect: Devices.
	Allocate   Action = "allocate"   // Ask a device for Record.Calling. Impossible is its refusal.
	Deallocate Action = "deallocate" // Give that back.

	Suspend         Action = "suspend"          // Send SIGSTOP.
	Resume          Action = "resume"           // Send SIGCONT.
	ReleaseLicenses Action = "release licences" // Run the release_command of Output.Loan.
	AcquireLicenses Action = "acquire licences" // Run the acquire_command of Output.Loan.

	Stop         Action = "stop"          // End all its processes: Killed, Output, Absent.
	ContinueStop Action = "continue stop" // The same, when the first signal has been sent.
	Tidy         Action = "tidy"          // Take its files out of the working directory: KeptDir.
	Delete       Action = "delete"        // Delete its record from the store.
)

// Output is what a Step asks of its caller, who must not wait for any of it.
type Output struct {
	// Events are for the domain. They go into the store ahead of Save.
	Events []api.Event
	// Save is a record to store, to be answered with Saved.
	Save *Record
	// Cancel tells the action that was under way to give up. Its Done must still come.
	Cancel bool
	// Start is an action to begin, to be answered with Done. Loan is for those on licences.
	Start Action
	Loan  model.Loan
	// Wake is when to send a Tick, or zero for never. It replaces that of the Step before.
	Wake time.Time
	// Ready asks that the node's other instances be sent PeerReady.
	Ready bool
	// Ended acknowledges the tombstone. The machine has then no more to do.
	Ended *nodeapi.Ended
	Logs  []Log
}

// Log is a line for the agent's log. Attributes are names and values in turn.
type Log struct {
	Message    string
	Attributes []any
}
