package sca

import (
	"cmp"
	"context"
	"os"
	"path"
	"time"

	"terraform-provider-rh/agent/internal/node/supervise"
	"terraform-provider-rh/agent/internal/process"
	cf "terraform-provider-rh/agent/internal/redhawk/sca"
	"terraform-provider-rh/internal/wait"
)

// A guest is a component that is a shared library. It has no process of its own,
// and runs in that of a ComponentHost, which is another instance on the node.

// hostPoll is how often a guest looks whether its host is still there.
const hostPoll = 100 * time.Millisecond

// findHost is Prepare for a guest.
func (d *Driver) findHost(r supervise.Record) supervise.Done {
	host, exists := d.Record(r.Launch.Host)
	switch {
	case !exists || host.Status.State.Over():
		return supervise.Done{Outcome: supervise.Impossible, Cause: "has no ComponentHost: that " + cmp.Or(host.Status.Cause, "is gone")}
	case host.Status.IOR == "" || !process.Identity(host.Process).Alive():
		return supervise.Done{Outcome: supervise.Later}
	}
	return supervise.Done{Site: supervise.Site{Host: host.Process}}
}

// hostOf returns the object of a guest's host, if that is still the process on its record.
func (d *Driver) hostOf(r supervise.Record) (cf.Object, bool) {
	host, _ := d.Record(r.Launch.Host)
	return cf.Object(host.Status.IOR), host.Process == r.HostProcess && host.Status.IOR != ""
}

// load has the host run a guest.
func (d *Driver) load(ctx context.Context, r *component, registrar cf.Object) error {
	host, found := d.hostOf(r.Record)
	if !found {
		return errGone
	}
	// The host's root holds the working directories of its guests.
	inRoot := func(file string) string { return path.Join("/", r.Component, file) }
	var libraries []string
	for _, library := range r.Launch.Code.Libraries {
		libraries = append(libraries, inRoot(library))
	}
	parameters := r.parameters(registrar, d.locator(*r, cmp.Or(r.Variable("SDRROOT"), os.Getenv("SDRROOT"))))
	return within(ctx, r.registerTimeout(), func(ctx context.Context) (err error) {
		r.Session.Handle, err = host.ExecuteLinked(ctx, inRoot(r.Launch.Code.EntryPoint), parameters, libraries)
		return err
	})
}

// unload takes a guest out of its host. After releaseObject it may be gone already.
func (d *Driver) unload(ctx context.Context, r supervise.Record) {
	if host, found := d.hostOf(r); found && r.Session.Handle != 0 {
		_ = within(ctx, releaseTimeout, func(ctx context.Context) error { return host.Terminate(ctx, r.Session.Handle) })
	}
}

// guestRun lasts as long as the process of its host.
type guestRun struct{ host process.Identity }

func (d *Driver) guestRun(r supervise.Record) guestRun {
	if r.Boot != d.Boot {
		return guestRun{} // The host's pid may be another process's now.
	}
	return guestRun{process.Identity(r.HostProcess)}
}

func (guestRun) Process() *process.Process { return nil }

func (g guestRun) Alive() bool { return g.host.Alive() }

func (g guestRun) Wait(ctx context.Context) (supervise.Exit, error) {
	for ctx.Err() == nil && g.Alive() {
		wait.For(ctx, hostPoll)
	}
	return supervise.Exit{Cause: "ended with its ComponentHost"}, ctx.Err()
}

// Stop has no process to signal.
func (guestRun) Stop(context.Context, supervise.Record, bool) (bool, error) { return false, nil }
