package node

import (
	"context"
	"errors"
	"maps"

	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/agent/internal/node/driver"
	"terraform-provider-rh/agent/internal/node/supervise"
	"terraform-provider-rh/agent/internal/process"
	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/client"
)

// task is an action, with the record and the run as they were when it was ordered.
type task struct {
	action supervise.Action
	loan   model.Loan
	record supervise.Record
	run    driver.Run
}

// perform carries out an action. It returns the result, and the run that the instance then has.
func (in *instance) perform(ctx context.Context, t task) (done supervise.Done, run driver.Run) {
	n, r := in.node, t.record
	switch t.action {
	case supervise.Launch:
		return in.launch(r)
	case supervise.Attach:
		return in.attach(r)
	case supervise.Adopt:
		return in.adopt(r)
	case supervise.Stop, supervise.ContinueStop:
		done, run = n.stop(ctx, t)
		// Until the last process has gone, it may still send to its NOTIFY_SOCKET.
		if run == nil {
			in.checker.EndRun()
		}
		return done, run
	case supervise.Fetch:
		done = n.fetch(ctx, r)
	case supervise.Stage:
		done = n.stage(ctx, r)
	case supervise.Prepare:
		done = in.prepare(ctx, r)
	case supervise.Probe:
		done = probe(t.run)
	case supervise.Check:
		done = in.check(ctx, r, t.run)
	case supervise.Suspend, supervise.Resume:
		signal(t.action, t.run.Process())
	case supervise.ReleaseLicenses:
		done = n.runLicenseCommand(ctx, t, "release_command", t.loan.ReleaseCommand)
	case supervise.AcquireLicenses:
		done = n.runLicenseCommand(ctx, t, "acquire_command", t.loan.AcquireCommand)
	case supervise.Tidy:
		done = in.tidy(ctx, r)
	case supervise.Delete:
		done = n.deleteRecord(r.ID)
	default:
		done = in.driver.Control(ctx, t.action, r, t.run)
	}
	return done, t.run
}

// prepare comes before each launch.
func (in *instance) prepare(ctx context.Context, r supervise.Record) (done supervise.Done) {
	n := in.node
	missing, err := n.Machine.MissingMount(ctx, r.Policy.RequiresMounts)
	if missing != "" {
		return later("is waiting for a mount at "+missing, err)
	}
	err = n.restage(ctx, r)
	if errors.Is(err, client.ErrUnreachable) {
		return later("is waiting for the domain to send its files again, as they were changed or removed on the node", err)
	}
	if err != nil {
		return supervise.Failure(err)
	}
	done = n.prepareSecrets(ctx, r.Assignment)
	if done.Outcome != supervise.OK {
		return done
	}
	switch err := n.prepareSlots(ctx, r); {
	case errors.Is(err, errNotRecorded):
		done = later("is waiting to be launched, as "+err.Error(), err)
	case errors.Is(err, client.ErrUnreachable):
		done = later("is waiting for the domain to send a bitstream", err)
	case err != nil:
		done = supervise.Failure(err)
	default:
		done = in.prepareLaunch(ctx, r)
	}
	done.WorkDir = n.workDirs.of(r.Assignment) // The data directory may have been moved.
	return done
}

// prepareLaunch comes after the slots are programmed, which brings their devices into being.
func (in *instance) prepareLaunch(ctx context.Context, r supervise.Record) supervise.Done {
	absent := in.node.absentHardware(ctx, r, in.node.hardware.radios.Claim)
	if absent != "" {
		return supervise.WaitFor(absent)
	}
	return in.driver.Prepare(r)
}

func later(cause string, err error) supervise.Done {
	return supervise.Done{Outcome: supervise.Later, Cause: cause, Err: err}
}

func (in *instance) launch(r supervise.Record) (supervise.Done, driver.Run) {
	in.node.launching.Add(1)
	defer in.node.launching.Add(-1)
	release := awaitCopyBudget(r.Assignment)
	defer release()
	err := in.checker.BeginRun(r)
	if err != nil {
		return supervise.Failure(err), nil
	}
	run, err := in.driver.Launch(r)
	if err != nil {
		in.checker.EndRun()
		in.node.removeSecretFiles(r)
		return supervise.Failure(err), nil
	}
	return supervise.Done{Process: processOf(run)}, run
}

func (in *instance) attach(r supervise.Record) (supervise.Done, driver.Run) {
	run, err := in.driver.Attach(r)
	if err != nil {
		return supervise.Failure(err), nil
	}
	// Release 0.1.0 did not do this, and checks and neighbours need it. The next launch reports an error.
	_ = in.node.visible.add(r.Assignment)
	_ = in.checker.BeginRun(r) // The first check tries again, and reports the error.
	done := probe(run)
	done.Process = processOf(run)
	if done.Outcome == supervise.OK && run.Process() != nil {
		done.Age = run.Process().Age()
	}
	return done, run
}

// check runs the instance's health check once.
func (in *instance) check(ctx context.Context, r supervise.Record, run driver.Run) supervise.Done {
	done := in.checker.Check(ctx, r, run)
	if done.Output != "" {
		// Secrets go first, since one that has a value of env in it would not be found afterwards.
		done.Output = api.HideValues(in.node.secrets.Of(r.Waveform).Mask(done.Output), in.node.valuesGivenTo(r))
	}
	// An exit says more than the check that it made fail, and a process that has ended is not ready.
	if (done.Outcome != supervise.OK || r.Status.State == api.StateSettling) && !run.Alive() {
		return supervise.Done{Outcome: supervise.Gone}
	}
	return done
}

func processOf(run driver.Run) supervise.ProcessID {
	if run.Process() == nil {
		return supervise.ProcessID{}
	}
	return supervise.ProcessID(run.Process().Identity)
}

func probe(run driver.Run) supervise.Done {
	if !run.Alive() {
		return supervise.Done{Outcome: supervise.Gone}
	}
	return supervise.Done{}
}

func signal(action supervise.Action, p *process.Process) {
	switch {
	case p == nil:
	case action == supervise.Suspend:
		p.Suspend()
	default:
		p.Resume()
	}
}

func (n *Node) stop(ctx context.Context, t task) (supervise.Done, driver.Run) {
	killed, err := t.run.Stop(ctx, t.record, t.action == supervise.ContinueStop)
	if err != nil {
		return supervise.Failure(err), t.run
	}
	n.removeSecretFiles(t.record)
	n.corba.Channels.EndOwner(t.record.ID)
	done := supervise.Done{Killed: killed}
	if t.record.Exit != nil {
		done.Output = n.lastOutput(t.record)
	}
	if t.record.Exit != nil && !t.record.Ending {
		done.Absent = n.absentHardware(ctx, t.record, n.hardware.radios.CheckAfterExit)
	}
	return done, nil
}

// lastOutput returns the end of the log of the process that an instance ran in, without
// the values of any component in that process. A host's Env holds those of its guests.
func (n *Node) lastOutput(r supervise.Record) string {
	if r.Hosted() {
		host, exists := n.recordOf(r.Launch.Host)
		if !exists {
			return ""
		}
		r = host
	}
	release := awaitCopyBudget(r.Assignment)
	defer release()
	return n.logs.Of(r.Waveform, r.Component).Tail(r.LogOffset, n.valuesGivenTo(r))
}

// valuesGivenTo returns, by name, what must be hidden where an instance's process is quoted.
func (n *Node) valuesGivenTo(r supervise.Record) map[string]string {
	values := n.environments.variables(r.Inherits)
	maps.Copy(values, r.UserValues())
	for _, guest := range n.guestsOf(r) {
		guest.AddProperties(values)
	}
	return values
}

func (in *instance) tidy(ctx context.Context, r supervise.Record) supervise.Done {
	in.output.Close()
	in.node.removeSecretFiles(r)
	if r.Status.WorkDir == "" {
		return supervise.Done{}
	}
	kept, err := in.node.workDirs.leave(r.Assignment)
	err = errors.Join(err, in.node.handOverWorkDir(ctx, r.Assignment))
	if err != nil {
		in.node.logAbout(r, "cannot tidy the working directory", "error", err)
	}
	return supervise.Done{KeptDir: kept}
}
