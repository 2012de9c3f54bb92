package node

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path"
	"time"

	"terraform-provider-rh/agent/internal/redhawk/sca"
	"terraform-provider-rh/internal/api"
)

// hostPoll is how often a shared library looks whether its host is there.
const hostPoll = 100 * time.Millisecond

// load has the ComponentHost run a shared library, and enters state. It deals with every
// failure itself, except that of recording the launch.
func (o *owner) load(ctx context.Context, state api.State) error {
	r := o.snapshot()
	host, exists := o.node.snapshotOf(r.Launch.Host)
	switch {
	case !exists || host.Status.State.Over():
		o.fail("has no ComponentHost: that " + cmp.Or(host.Status.Cause, "is gone"))
		return nil
	case host.Status.IOR == "" || !host.Process.Alive():
		o.due = time.Now().Add(hostPoll)
		if r.Status.State != api.StateRestarting {
			o.enter(api.StateRestarting)
		}
		return nil
	}

	err := o.saveFirst(func(r *record) {
		r.markLaunched(state, o.node.Facts.Machine)
		r.HostProcess = host.Process
	})
	if err != nil {
		return err
	}
	o.launched = time.Now()
	if err := o.loadInto(ctx, r, sca.Object(host.Status.IOR)); err != nil && ctx.Err() == nil {
		o.unload(ctx, o.snapshot())
		o.concludeGuest(err.Error())
	}
	return nil
}

func (o *owner) loadInto(ctx context.Context, r record, host sca.Object) error {
	registration, err := o.node.expect()
	if err != nil {
		return err
	}
	defer registration.Cancel()
	// The host's root holds the working directories of its guests.
	inRoot := func(file string) string { return path.Join("/", r.Component, file) }
	var libraries []string
	for _, library := range r.Launch.Code.Libraries {
		libraries = append(libraries, inRoot(library))
	}
	parameters := r.parameters(registration.Context(), cmp.Or(r.Variable("SDRROOT"), os.Getenv("SDRROOT")))
	err = within(ctx, registerTimeout, func(ctx context.Context) error {
		handle, err := host.ExecuteLinked(ctx, inRoot(r.Launch.Code.EntryPoint), parameters, libraries)
		o.update(func(r *record) { r.Session.Handle = handle })
		return err
	})
	if err != nil {
		return fmt.Errorf("could not be loaded by its ComponentHost: %w", err)
	}
	return o.setUp(ctx, registration)
}

// unload takes a library out of its host. After releaseObject it may be gone already.
func (o *owner) unload(ctx context.Context, r record) {
	if host, _ := o.node.snapshotOf(r.Launch.Host); r.Session.Handle != 0 && host.Process == r.HostProcess {
		_ = within(ctx, releaseTimeout, func(ctx context.Context) error { return sca.Object(host.Status.IOR).Terminate(ctx, r.Session.Handle) })
	}
}

// watchHost notices that a library has ended with its host, or was left half
// loaded by an earlier agent.
func (o *owner) watchHost(ctx context.Context) {
	switch r := o.snapshot(); {
	case !r.Hosted() || !r.Launched || r.Ending || ctx.Err() != nil:
	case r.Boot != o.node.Facts.Machine || !r.HostProcess.Alive():
		o.concludeGuest("ended with its ComponentHost")
	case r.Status.IOR == "":
		o.unload(ctx, r)
		o.concludeGuest(interruptedSetUp)
	}
}

func (o *owner) concludeGuest(cause string) {
	r := o.snapshot()
	output := ""
	if host, exists := o.node.snapshotOf(r.Launch.Host); exists {
		output = o.node.lastOutput(host)
	}
	o.conclude(false, o.noteAbnormalEnd(cause), output, r.Status.State == api.StateSettling)
}
