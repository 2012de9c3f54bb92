package sca

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"terraform-provider-rh/agent/internal/node/driver"
	"terraform-provider-rh/agent/internal/node/supervise"
	cf "terraform-provider-rh/agent/internal/redhawk/sca"
	"terraform-provider-rh/internal/api"
)

// exitGrace is how long after a failed call the process is given to show that it has died.
const exitGrace = 100 * time.Millisecond

// errInterrupted is the end of a component whose registrar went with an earlier agent.
var errInterrupted = errors.New("was being set up when its agent ended")

// errGone says that a run ended before its component had registered.
var errGone = errors.New("ended before it had registered")

// setUp takes a launched component to where it has registered and is initialized.
func (d *Driver) setUp(ctx context.Context, r *component, run *run) supervise.Done {
	err := d.register(ctx, r, run)
	if err == nil {
		return supervise.Done{}
	}
	// If a call failed because the process died, how it died says more.
	gone := errors.Is(err, errGone) || !r.Hosted() && endsWithin(ctx, run, exitGrace)
	if gone {
		return supervise.Done{Outcome: supervise.Gone}
	}
	return supervise.Failure(err)
}

func (d *Driver) register(ctx context.Context, r *component, run *run) error {
	if run.registration == nil {
		return errInterrupted
	}
	defer run.registration.Cancel()
	if r.Hosted() {
		err := d.load(ctx, r, run.registration.Context())
		if err != nil {
			return fmt.Errorf("could not be loaded by its ComponentHost: %w", err)
		}
	}
	object, err := run.awaitRegistration(ctx, r.registerTimeout())
	if err != nil {
		return err
	}
	d.registered.Store(r.ID, object)
	given, err := initialize(ctx, object, r)
	if err != nil {
		return fmt.Errorf("could not be initialized: %w", err)
	}
	r.Status.IOR, r.Session.Values = string(object), given
	return nil
}

func (r *component) registerTimeout() time.Duration {
	return cmp.Or(r.Policy.RegisterTimeout, api.DefaultRegisterTimeout)
}

func (r *run) awaitRegistration(ctx context.Context, timeout time.Duration) (cf.Object, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() {
		_, _ = r.Wait(ctx)
		cancel(errGone) // If ctx has ended already, its cause stays.
	}()
	select {
	case object := <-r.registration.Done():
		return object, nil
	case <-ctx.Done():
		return "", context.Cause(ctx)
	case <-time.After(timeout):
		return "", fmt.Errorf("did not register within its register_timeout of %s", timeout)
	}
}

// initialize returns the values that the component has then been given.
func initialize(ctx context.Context, object cf.Object, r *component) (map[string]json.RawMessage, error) {
	given := map[string]json.RawMessage{}
	initial := slices.DeleteFunc(r.Properties(), func(p api.Property) bool { return !p.Initialized })
	err := within(ctx, callTimeout, func(ctx context.Context) error { return object.InitializeProperties(ctx, initial) })
	// One built for REDHAWK 1 lacks the call, and is configured instead.
	if err != nil && !errors.Is(err, cf.ErrUnsupported) {
		return nil, err
	}
	for _, p := range r.Properties() {
		if p.Value != nil && (p.OnCommandLine || p.Initialized && err == nil) {
			given[p.ID] = p.Value
		}
	}
	if r.IsDevice() {
		return given, initializeDevice(ctx, object, r, given)
	}
	if !r.Launch.Resource {
		return given, nil
	}
	return given, within(ctx, callTimeout, object.Initialize)
}

// release lets a component go in REDHAWK's order. Signals follow in any case, so
// a call that fails is passed over.
func (d *Driver) release(ctx context.Context, r *component, run driver.Run) {
	object := cf.Object(r.Status.IOR)
	if r.Status.Started && !r.Session.StopFailed {
		_ = within(ctx, r.Policy.StopTimeout, object.Stop)
	}
	for _, connection := range r.Connections {
		_ = disconnect(ctx, connection)
	}
	if r.IsDevice() && r.Launch.Device.Service {
		return // As in REDHAWK, a service is ended by a signal alone.
	}
	err := within(ctx, releaseTimeout, object.Release)
	if r.Hosted() {
		d.unload(ctx, r.Record)
	} else if err == nil {
		endsWithin(ctx, run, releaseTimeout)
	}
}

// disconnectOthers breaks the connections that other objects have to the component.
func (r *component) disconnectOthers(ctx context.Context) {
	for _, connection := range r.Connections {
		if connection.Uses.Instance != r.ID {
			_ = disconnect(ctx, connection)
		}
	}
}

// endsWithin waits for a run to end, and reports whether it did so in time.
func endsWithin(ctx context.Context, run driver.Run, timeout time.Duration) bool {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	_, err := run.Wait(ctx)
	return err == nil
}
