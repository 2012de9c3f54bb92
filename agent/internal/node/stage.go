package node

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"terraform-provider-rh/agent/internal/host"
	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/bundle"
	"terraform-provider-rh/internal/client"
	"terraform-provider-rh/internal/wait"
)

func (o *owner) fetch(ctx context.Context) {
	ctx, done := o.interruptible(ctx)
	defer done()
	r := o.snapshot()
	switch err := o.node.cache.fetch(ctx, r.Bundle); {
	case ctx.Err() != nil:
	case errors.Is(err, client.ErrUnreachable):
		wait.For(ctx, retryPause)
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

func (o *owner) stage(ctx context.Context) {
	ctx, done := o.interruptible(ctx)
	defer done()
	a := o.snapshot().Assignment
	files, err := o.node.checkFiles(ctx, a)
	if ctx.Err() != nil || errors.Is(err, client.ErrUnreachable) {
		wait.For(ctx, retryPause)
		return
	}
	if err == nil {
		var dir string
		dir, err = o.node.workDirs.install(a, files)
		o.update(func(r *record) { r.Status.WorkDir = dir })
	}
	if err != nil {
		o.fail("could not be staged: " + err.Error())
		return
	}
	if r := o.snapshot(); r.Adopt != nil {
		if err := o.node.prepareAdoption(r); err != nil {
			o.fail("cannot be taken over: " + err.Error())
			return
		}
	}
	o.enter(api.StateStaged)
}

// restage comes before each launch, so that it runs what was planned, whatever has been done
// to the working directory or the cache since, and wherever the data directory has moved.
func (o *owner) restage(ctx context.Context, r *record) error {
	if err := o.node.restoreFiles(ctx, r.Assignment); err != nil {
		return err
	}
	if dir := o.node.workDirs.of(r.Assignment); r.Status.WorkDir != dir {
		r.Status.WorkDir = dir
		o.update(func(saved *record) { saved.Status.WorkDir = dir })
	}
	if !r.IsHost() {
		return nil
	}
	// A ComponentHost loads soft packages from its guests' folders when it starts.
	for _, other := range o.node.allOwners() {
		if guest := other.snapshot(); guest.Hosted() && guest.Launch.Host == r.ID && guest.Status.WorkDir != "" && !guest.Ending {
			if err := o.node.restoreFiles(ctx, guest.Assignment); err != nil {
				return err
			}
		}
	}
	return nil
}

func (n *Node) restoreFiles(ctx context.Context, a api.Assignment) error {
	files, err := n.checkFiles(ctx, a)
	if err != nil {
		return err
	}
	return n.workDirs.restore(a, files)
}

// checkFiles returns an instance's shipped files, once the cache has them as they were planned.
func (n *Node) checkFiles(ctx context.Context, a api.Assignment) ([]bundle.File, error) {
	return n.checker.check(ctx, a.Bundle, func(name string) error {
		n.Log.Warn("a shipped file was changed or removed in the cache, and is put back", "waveform", a.Waveform, "component", a.Component, "file", name)
		return n.workDirs.keepEdited(a, name)
	})
}
