package node

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"terraform-provider-rh/agent/internal/host"
	"terraform-provider-rh/internal/api"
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

func (o *owner) stage() {
	dir, err := o.node.workDirs.install(o.snapshot().Assignment)
	o.update(func(r *record) { r.Status.WorkDir = dir })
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

// restage makes up for a working directory or a cache that was removed, or moved with the data directory.
func (o *owner) restage(ctx context.Context, r *record) (err error) {
	_, missing := os.Stat(r.Status.WorkDir)
	if missing == nil && r.Status.WorkDir == o.node.workDirs.of(r.Assignment) && (r.Bundle == "" || o.node.cache.has(r.Bundle)) {
		return nil
	}
	if err := o.node.cache.fetch(ctx, r.Bundle); err != nil {
		return err
	}
	if r.Status.WorkDir, err = o.node.workDirs.install(r.Assignment); err == nil {
		o.update(func(saved *record) { saved.Status.WorkDir = r.Status.WorkDir })
	}
	return err
}
