// Package driver is the interface between the node and the ways of running a
// component. The packages below it implement that interface.
package driver

import (
	"context"
	"encoding/json"

	"terraform-provider-rh/agent/internal/logfile"
	"terraform-provider-rh/agent/internal/logkeeper"
	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/agent/internal/node/corba"
	"terraform-provider-rh/agent/internal/node/supervise"
	"terraform-provider-rh/agent/internal/process"
	"terraform-provider-rh/agent/internal/process/sandbox"
)

// Driver launches, controls and queries one kind of component. It decides nothing: it
// carries out the actions of package supervise. Calls may block, and those for different
// instances come at the same time, as may a Query and any other.
type Driver interface {
	// Prepare says where the next launch will take place, or why it cannot.
	Prepare(r supervise.Record) supervise.Done
	// Launch starts the component, without waiting for it to answer.
	Launch(r supervise.Record) (Run, error)
	// Environment returns the user, the variables, the directory and the sandbox that the component has, for its checks.
	Environment(r supervise.Record) process.Spec
	// Attach takes over what the record says is running. That may have ended already.
	Attach(r supervise.Record) (Run, error)
	// Control carries out SetUp, Connect, Configure, Release, Disconnect, Inspect, Allocate, Deallocate or the call of a Check,
	// and gives up when ctx ends. run is the one from Launch or Attach, or nil if there is none.
	Control(ctx context.Context, action supervise.Action, r supervise.Record, run Run) supervise.Done
	// Query reads the values of properties, by id, and the references of ports, by name.
	Query(ctx context.Context, r supervise.Record, properties, ports []string) (Reading, error)
}

// Reading is the result of a Query. It has the Ports even if the query failed.
type Reading struct {
	Values map[string]json.RawMessage
	Ports  map[string]string
}

// Run is one launch of a component.
type Run interface {
	// Process returns its first process, or nil if it runs inside another's.
	Process() *process.Process
	Alive() bool
	// Wait returns how it ended. It fails only if ctx ends first.
	Wait(ctx context.Context) (supervise.Exit, error)
	// Stop ends all that is left of it, and fails only if ctx ends first. signalled
	// says that an earlier call has sent the first signal.
	Stop(ctx context.Context, r supervise.Record, signalled bool) (killed bool, err error)
}

// Node is what a driver may use of the node.
type Node struct {
	// Dir is the data directory, and Boot identifies the machine's present boot.
	Dir, Boot string
	Account   process.Account
	Tracker   *process.Tracker
	Logs      *logfile.Dir
	Keeper    *logkeeper.Client
	CORBA     *corba.Server
	Topology  func() model.Topology
	// Inherited returns a copy of the variables of an adopted process, by its key.
	Inherited func(key string) map[string]string
	// Sandbox returns what an instance is kept from, or nil if it is not isolated.
	Sandbox func(supervise.Record) *sandbox.Sandbox
	// Secrets returns the variables of an instance's secrets and secret files.
	Secrets func(model.Assignment) map[string]string
	// Record returns that of another instance on the node.
	Record func(id string) (supervise.Record, bool)
	// Records returns those of all the node's instances.
	Records func() []supervise.Record
}

// LogSource names an instance to the log keeper.
func LogSource(r supervise.Record) logkeeper.Source {
	return logkeeper.Source{Instance: r.ID, Waveform: r.Waveform, Component: r.Component}
}
