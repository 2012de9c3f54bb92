package node

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"terraform-provider-rh/agent/internal/host"
	"terraform-provider-rh/agent/internal/process"
	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/client"
)

const defaultPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

func (o *owner) fetch(ctx context.Context) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	o.mu.Lock()
	r := o.record
	o.cancelFetch = cancel
	o.mu.Unlock()
	if r.Ending {
		return
	}

	switch err := o.node.cache.fetch(ctx, r.Bundle); {
	case ctx.Err() != nil:
	case errors.Is(err, client.ErrUnreachable):
		pause(ctx, retryPause)
	case err != nil:
		o.fail("could not fetch its files: " + err.Error())
	default:
		taken := slices.DeleteFunc(slices.Clone(r.NewPorts), func(port int) bool { return r.Goal != api.GoalFetch || !host.PortTaken(ctx, port) })
		if len(taken) == 0 {
			o.enter(api.StateFetched)
			return
		}
		o.update(func(*record) { o.takenPorts = taken })
		o.fail(fmt.Sprintf("found another program on its ports %v", taken))
	}
}

func (o *owner) stage() {
	dir, err := o.node.workDirs.install(o.snapshot().Assignment)
	o.update(func(r *record) { r.Status.WorkDir = dir })
	if err != nil {
		o.fail("could not be staged: " + err.Error())
		return
	}
	o.enter(api.StateStaged)
}

func (o *owner) logPath(r record) string {
	return filepath.Join(o.node.Dir, "logs", r.Waveform, r.Component+".log")
}

// launch starts the process, and enters state.
func (o *owner) launch(state api.State) {
	o.launched = time.Now()
	p, err := o.start(state)
	if err != nil {
		o.conclude(false, "could not be launched: "+err.Error(), "", state == api.StateSettling)
		return
	}
	o.log.Info("component launched", "pid", p.PID)
	o.process, o.due = p, time.Now().Add(o.snapshot().Policy.SettleTime)
	o.update(func(r *record) { r.Process = p.Identity })
}

func (o *owner) start(state api.State) (*process.Process, error) {
	r, account := o.snapshot(), o.node.Account
	env := map[string]string{"PATH": defaultPath, "HOME": r.Status.WorkDir, "USER": account.Name, "LOGNAME": account.Name}
	maps.Copy(env, r.Env)
	env[api.VarInstance], env[api.VarWorkDir] = r.ID, r.Status.WorkDir
	command := make([]string, len(r.Command))
	for i, argument := range r.Command {
		command[i], _ = api.Expand(argument, env)
	}

	output, offset, err := process.OpenLog(o.logPath(r), account)
	if err != nil {
		return nil, err
	}
	defer output.Close()
	// Recorded first, so that an agent killed here is followed by one that looks
	// for the process and does not start a second.
	o.update(func(r *record) {
		r.Status.State, r.Launched, r.Boot, r.LogOffset = state, true, o.node.Facts.Machine, offset
	})
	if err := o.save(); err != nil {
		return nil, err
	}
	return process.Launch(process.Spec{Command: command, Env: env, Dir: r.Status.WorkDir, Account: account, Output: output})
}

// recover takes over the process that an earlier agent launched.
func (o *owner) recover(ctx context.Context) {
	r := o.snapshot()
	if !r.Launched {
		return
	}
	id := r.Process
	if r.Boot != o.node.Facts.Machine {
		id = process.Identity{}
	} else if id.PID == 0 {
		var err error
		for id, err = process.Find(r.ID); err != nil && ctx.Err() == nil; id, err = process.Find(r.ID) {
			o.log.Error("cannot look for the component's process", "error", err)
			pause(ctx, maxBackoff)
		}
	}
	o.process, o.launched, o.due = process.Adopt(id, r.ID), time.Now(), time.Now().Add(r.Policy.SettleTime)
	if id != r.Process {
		o.update(func(r *record) { r.Process = id })
	}
}

func (o *owner) handleExit(ctx context.Context) {
	r, exit := o.snapshot(), o.process.Exit()
	// What it left behind would be doubled by a restart.
	if _, err := o.process.Stop(ctx, r.Policy.StopTimeout); err != nil {
		return
	}
	o.process = nil
	o.conclude(exit.Success(), exit.String(), process.Tail(o.logPath(r), r.LogOffset), r.Status.State == api.StateSettling)
}

// conclude records the end of one run, and what follows from it.
func (o *owner) conclude(success bool, cause, output string, settling bool) {
	if time.Since(o.launched) >= steadyRun {
		o.streak = 0
	}
	next, delay := afterExit(o.snapshot().Policy.Restart, settling, success, o.streak)
	o.streak, o.due = o.streak+1, time.Now().Add(delay)
	o.log.Info("component ended", "cause", cause, "next", next)
	o.update(func(r *record) {
		r.Status.State, r.Launched, r.Process = next, false, process.Identity{}
		if !success || next == api.StateFailed {
			r.Status.Crashes, r.Status.Cause, r.Status.Log = r.Status.Crashes+1, cause, output
		}
	})
}
