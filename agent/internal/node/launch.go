package node

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"time"

	"terraform-provider-rh/agent/internal/affinity"
	"terraform-provider-rh/agent/internal/process"
	"terraform-provider-rh/agent/internal/redhawk/sca"
	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/client"
)

// launchRetry is how often a launch that has been postponed is tried again.
const launchRetry = 500 * time.Millisecond

// launch starts the process, and enters state.
func (o *owner) launch(ctx context.Context, state api.State) {
	ctx, done := o.interruptible(ctx)
	defer done()
	if !o.mayLaunch(ctx) {
		return
	}
	r := o.snapshot()
	if missing, err := o.node.Machine.MissingMount(r.Policy.RequiresMounts); missing != "" {
		o.postpone("is waiting for a mount at "+missing, err)
		return
	}

	err := o.restage(ctx, &r)
	if errors.Is(err, client.ErrUnreachable) {
		o.postpone("is waiting for the domain to send its files again, as they were changed or removed on the node", err)
		return
	}
	if err == nil {
		err = o.prepareSlots(ctx, r.Slots)
	}
	if ctx.Err() != nil {
		return
	}
	if r.Hosted() && err == nil {
		if err = o.load(ctx, state); err == nil {
			return
		}
	}
	var registration *sca.Registration
	var registrar sca.Object
	if r.SpeaksCORBA() && err == nil {
		if registration, err = o.node.expect(); err == nil {
			defer registration.Cancel()
			registrar = registration.Context()
		}
	}
	if err == nil {
		err = o.start(r, state, registrar)
	}
	if errors.Is(err, errNotRecorded) {
		o.postpone("is waiting to be launched, as "+err.Error(), err)
		return
	}
	if err != nil {
		o.launched = time.Now()
		o.conclude(false, o.noteAbnormalEnd("could not be launched: "+err.Error()), "", state == api.StateSettling)
		return
	}
	if r.SpeaksCORBA() {
		o.save()
		if err := o.setUp(ctx, registration); err != nil {
			o.abort(err.Error())
		}
	}
}

// postpone is for what passes by itself, such as a mount that comes late after a reboot.
// It uses up no restart.
func (o *owner) postpone(cause string, err error) {
	o.due = time.Now().Add(launchRetry)
	if status := o.snapshot().Status; status.State != api.StateWaiting || status.Cause != cause {
		o.log("launch postponed", "cause", cause, "error", err)
		o.update(func(r *record) { r.Status.State, r.Status.Cause, r.Status.Log = api.StateWaiting, cause, "" })
	}
}

// markLaunched enters state, in which the cause of a postponement no longer holds.
func (r *record) markLaunched(state api.State, boot string) {
	if r.Status.State == api.StateWaiting {
		r.Status.Cause = ""
	}
	r.Status.State, r.Launched, r.Boot = state, true, boot
}

func (o *owner) watch(p *process.Process) {
	o.launched, o.due = time.Now(), time.Now().Add(o.snapshot().Policy.SettleTime)
	o.update(func(r *record) { o.process, r.Process = p, p.Identity })
}

func (o *owner) start(r record, state api.State, registrar sca.Object) error {
	release := awaitCopyBudget(r.Assignment)
	defer release()
	r.Assignment = r.Flattened()
	spec, err := o.node.processSpec(r, registrar)
	if err != nil {
		return err
	}
	var offset int64
	if spec.Output, offset, err = o.output.Open(spec.Account.UID); err != nil {
		return err
	}
	defer spec.Output.Close()
	// Recorded first, so that an agent killed here is followed by one that looks
	// for the process and does not start a second.
	err = o.saveFirst(func(r *record) {
		r.markLaunched(state, o.node.Facts.Machine)
		r.Cgroup, r.LogOffset = o.node.tracker.CgroupFor(r.ID), offset
	})
	if err != nil {
		return err
	}
	p, err := o.node.tracker.Launch(spec)
	if err == nil {
		o.log("component launched", "pid", p.PID)
		o.watch(p)
	}
	return err
}

func (n *Node) processSpec(r record, registrar sca.Object) (process.Spec, error) {
	own := r.Status.WorkDir
	spec := process.Spec{Dir: cmp.Or(r.WorkingDir, own), Account: n.Account, RTPrio: r.Setup.RTPrio, MemlockMB: r.Setup.Memlock}
	spec.Env = map[string]string{"PATH": process.DefaultPath, "HOME": own, "USER": n.Account.Name, "LOGNAME": n.Account.Name}
	maps.Copy(spec.Env, n.environments.variables(r.Inherits))
	maps.Copy(spec.Env, r.Env)
	spec.Env[api.VarInstance], spec.Env[api.VarWorkDir] = r.ID, own
	for _, argument := range r.Command {
		expanded, _ := api.Expand(argument, spec.Env)
		spec.Command = append(spec.Command, expanded)
	}
	if r.Launch != nil {
		err := n.configureORB(spec, r)
		if err != nil {
			return spec, err
		}
		addRedhawkEnv(spec.Env, r)
		spec.Command = []string{filepath.Join(own, r.Launch.Code.EntryPoint)}
		for _, pair := range r.parameters(registrar, spec.Env["SDRROOT"]) {
			spec.Command = append(spec.Command, pair[:]...)
		}
	}

	var err error
	if spec.Binding, err = affinity.Resolve(r.Setup.Affinity, r.Blacklist, n.currentFacts().Topology); err != nil {
		return spec, fmt.Errorf("its affinity cannot be met, as the node %w", err)
	}
	spec.Valgrind, err = valgrindFor(r.Setup)
	return spec, err
}
