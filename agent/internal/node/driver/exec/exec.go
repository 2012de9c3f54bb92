// Package exec is the driver for plain programs.
package exec

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"strconv"

	"golang.org/x/sys/unix"

	"terraform-provider-rh/agent/internal/affinity"
	"terraform-provider-rh/agent/internal/logkeeper"
	"terraform-provider-rh/agent/internal/node/driver"
	"terraform-provider-rh/agent/internal/node/supervise"
	"terraform-provider-rh/agent/internal/process"
	"terraform-provider-rh/internal/api"
)

// Driver runs each component as a process of its own.
type Driver struct{ driver.Node }

// Prepare finds the cgroup, and the end of the log.
func (d Driver) Prepare(r supervise.Record) supervise.Done {
	return supervise.Done{Site: supervise.Site{Cgroup: d.Tracker.CgroupFor(r.ID, r.Share), LogOffset: d.Logs.Of(r.Waveform, r.Component).End()}}
}

// Launch starts the component's command.
func (d Driver) Launch(r supervise.Record) (driver.Run, error) {
	spec, err := d.Spec(r)
	if err != nil {
		return nil, err
	}
	return d.Start(r, spec)
}

// Environment returns what the component's process has in common with its checks.
func (d Driver) Environment(r supervise.Record) process.Spec {
	own := r.Status.WorkDir
	spec := process.Spec{Dir: cmp.Or(r.WorkingDir, own), Account: d.Account, Sandbox: d.Sandbox(r)}
	spec.Env = map[string]string{"PATH": process.DefaultPath, "HOME": own, "USER": d.Account.Name, "LOGNAME": d.Account.Name}
	maps.Copy(spec.Env, d.Inherited(r.Inherits))
	maps.Copy(spec.Env, r.Flattened().Env)
	if r.HasSecrets() {
		maps.Copy(spec.Env, d.Secrets(r.Assignment))
	}
	spec.Env[api.VarInstance], spec.Env[api.VarWorkDir] = r.ID, own
	return spec
}

// Spec returns all that the component's process is given, but for its output.
func (d Driver) Spec(r supervise.Record) (process.Spec, error) {
	spec := d.Environment(r)
	spec.RTPrio, spec.MemlockMB, spec.Share = r.Setup.RTPrio, r.Setup.Memlock, r.Share
	if r.Policy.Health.Notify {
		spec.Env["NOTIFY_SOCKET"], spec.Env["WATCHDOG_USEC"] = r.NotifySocket(), strconv.FormatInt(r.Checks.WatchdogPeriod.Microseconds(), 10)
		delete(spec.Env, "WATCHDOG_PID") // One inherited from an imported service would turn the watchdog off.
	}
	spec.Command = api.ExpandCommand(r.Command, spec.Env)

	var err error
	spec.Binding, err = affinity.Resolve(r.Setup.Affinity, r.Blacklist, d.Topology())
	if err != nil {
		return spec, fmt.Errorf("its affinity cannot be met, as the node %w", err)
	}
	spec.Valgrind, err = ValgrindFor(r.Setup)
	return spec, err
}

// Start launches a process that writes to the component's log.
func (d Driver) Start(r supervise.Record, spec process.Spec) (driver.Run, error) {
	var err error
	spec.Output, err = d.Keeper.Begin(driver.LogSource(r), d.Account.UID)
	if err != nil {
		return nil, err
	}
	defer spec.Output.Close()
	p, err := d.Tracker.Launch(spec)
	if err != nil {
		d.Keeper.End(driver.LogSource(r), "could not be launched: "+err.Error())
		return nil, err
	}
	return run{p, d.Keeper}, nil
}

// Attach searches for the process if its launch is on record and its pid is not.
func (d Driver) Attach(r supervise.Record) (driver.Run, error) {
	id := process.Identity(r.Process)
	var err error
	switch {
	case r.Boot != d.Boot:
		id = process.Identity{} // Its pid may be another process's now.
	case r.RunsAdoptee():
		return run{d.Tracker.Adopt(id, r.ID), d.Keeper}, nil
	case id.PID == 0:
		id, err = d.Tracker.Find(r.ID)
	}
	if err != nil {
		return nil, err
	}
	d.Keeper.Resume(driver.LogSource(r))
	return run{d.Tracker.Attach(id, r.ID, r.Cgroup), d.Keeper}, nil
}

// Control changes nothing, as a plain program takes no calls.
func (Driver) Control(_ context.Context, _ supervise.Action, r supervise.Record, _ driver.Run) supervise.Done {
	return supervise.Done{Component: r.ComponentState()}
}

// Query finds nothing, as a plain program has no properties or ports to ask for.
func (Driver) Query(context.Context, supervise.Record, []string, []string) (driver.Reading, error) {
	return driver.Reading{}, nil
}

type run struct {
	process *process.Process
	keeper  *logkeeper.Client
}

func (r run) Process() *process.Process { return r.process }

func (r run) Alive() bool { return r.process.Alive() }

func (r run) Wait(ctx context.Context) (supervise.Exit, error) {
	select {
	case <-r.process.Done():
		return supervise.Exit{Success: r.process.Exit().Success(), Cause: r.process.Exit().String()}, nil
	case <-ctx.Done():
		return supervise.Exit{}, ctx.Err()
	}
}

func (r run) Stop(ctx context.Context, record supervise.Record, signalled bool) (killed bool, err error) {
	first := unix.SignalNum(cmp.Or(record.Policy.StopSignal, api.StopSignals[0]))
	if signalled {
		killed, err = r.process.ContinueStop(ctx, first, record.Policy.StopTimeout, record.StopBegan)
	} else {
		killed, err = r.process.Stop(ctx, first, record.Policy.StopTimeout)
	}
	if err == nil {
		r.keeper.End(driver.LogSource(record), endMark(record, killed))
	}
	return killed, err
}

// endMark says in the log how a run has ended.
func endMark(r supervise.Record, killed bool) string {
	mark := "was stopped"
	if r.Exit != nil {
		mark = r.Exit.Cause
	}
	if r.Process.PID != 0 {
		mark = fmt.Sprintf("pid %d %s", r.Process.PID, mark)
	}
	if killed {
		mark += "; SIGKILL was needed after " + r.Policy.StopTimeout.String()
	}
	return mark
}
