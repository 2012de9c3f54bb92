package node

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"time"

	"terraform-provider-rh/agent/internal/affinity"
	"terraform-provider-rh/agent/internal/process"
	"terraform-provider-rh/agent/internal/sca"
	"terraform-provider-rh/internal/api"
)

const mountPoll = 500 * time.Millisecond

// launch starts the process, and enters state.
func (o *owner) launch(ctx context.Context, state api.State) {
	ctx, done := o.interruptible(ctx)
	defer done()
	if !o.mayLaunch(ctx) {
		return
	}
	r := o.snapshot()
	// A mount may come late, as after a reboot, so this uses up no restart.
	if missing, err := o.node.Machine.MissingMount(r.Policy.RequiresMounts); missing != "" {
		if o.due = time.Now().Add(mountPoll); r.Status.State != api.StateWaiting {
			o.log("component waits for a mount", "mount", missing, "error", err)
			o.update(func(r *record) {
				r.Status.State, r.Status.Cause, r.Status.Log = api.StateWaiting, "is waiting for a mount at "+missing, ""
			})
		}
		return
	}

	err := o.restage(ctx, &r)
	if err == nil {
		err = o.prepareSlots(ctx, r.Slots)
	}
	if ctx.Err() != nil {
		return
	}
	if r.Hosted() && err == nil {
		o.load(ctx, state)
		return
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
	if err != nil {
		o.launched = time.Now()
		o.conclude(false, o.noteAbnormalEnd("could not be launched: "+err.Error()), "", state == api.StateSettling)
		return
	}
	if r.SpeaksCORBA() {
		o.saveOrLog()
		if err := o.setUp(ctx, registration); err != nil {
			o.abort(err.Error())
		}
	}
}

func (o *owner) watch(p *process.Process) {
	o.launched, o.due = time.Now(), time.Now().Add(o.snapshot().Policy.SettleTime)
	o.update(func(r *record) { o.process, r.Process = p, p.Identity })
}

func (o *owner) start(r record, state api.State, registrar sca.Object) error {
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
	o.update(func(r *record) {
		if r.Status.State == api.StateWaiting {
			r.Status.Cause = ""
		}
		r.Status.State, r.Launched, r.Boot, r.Cgroup, r.LogOffset = state, true, o.node.Facts.Machine, o.node.tracker.CgroupFor(r.ID), offset
	})
	if err := o.save(); err != nil {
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
		if _, configured := r.Env["OMNIORB_CONFIG"]; !configured {
			delete(spec.Env, "OMNIORB_CONFIG") // an inherited file could open it to the network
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
