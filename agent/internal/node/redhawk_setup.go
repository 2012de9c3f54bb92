package node

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"terraform-provider-rh/agent/internal/redhawk/sca"
	"terraform-provider-rh/internal/api"
)

// How long a component has to register, to answer a call, and to let go.
const (
	registerTimeout = time.Minute
	callTimeout     = 30 * time.Second
	releaseTimeout  = 3 * time.Second
)

// session is what a REDHAWK component has been told since its launch.
type session struct {
	// Values are the properties' values that it has been given, by id.
	Values     map[string]json.RawMessage `json:"values,omitempty"`
	Configured bool                       `json:"configured,omitempty"`
	Audit      string                     `json:"audit,omitempty"`
	// Fault is why it is not as its Control says, and Unconnected is set if that
	// lies only with a connection.
	Fault       string `json:"fault,omitempty"`
	Unconnected bool   `json:"unconnected,omitempty"`
	// StopFailed spares a component that hangs in stop the same wait again.
	StopFailed bool `json:"stop_failed,omitempty"`
	// Adopted is set if a REDHAWK domain set it up. Presumed are the keys of the
	// connections which that should have made, until each has been looked for.
	Adopted  bool     `json:"adopted,omitempty"`
	Presumed []string `json:"presumed,omitempty"`
	// Handle is what its host knows a shared library by.
	Handle int32 `json:"handle,omitempty"`
}

// expect prepares for the registration of one launch. Most nodes never need the
// registrar, so it is started by the first.
func (n *Node) expect() (*sca.Registration, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.registrar == nil {
		var err error
		if n.registrar, err = sca.NewRegistrar(); err != nil {
			return nil, err
		}
	}
	return n.registrar.Expect(), nil
}

func within(ctx context.Context, timeout time.Duration, call func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	err := call(ctx)
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("%w after %s", err, timeout)
	}
	return err
}

// setUp waits for a launched component to register, and initializes it. If the
// process ends first or ctx does, it leaves the rest to the owner's loop.
func (o *owner) setUp(ctx context.Context, registration *sca.Registration) error {
	var component sca.Object
	select {
	case component = <-registration.Done():
	case <-o.exited():
		return nil
	case <-ctx.Done():
		return nil
	case <-time.After(registerTimeout):
		return fmt.Errorf("did not register within %s", registerTimeout)
	}

	r := o.snapshot()
	given, err := initialize(ctx, component, r)
	if err != nil && ctx.Err() == nil {
		return fmt.Errorf("could not be initialized: %w", err)
	}
	if err == nil {
		o.due = time.Now().Add(r.Policy.SettleTime)
		o.update(func(r *record) { r.Status.IOR, r.Session.Values = string(component), given })
		o.node.wakeAll() // its peers here need not wait for the domain
	}
	return nil
}

// initialize returns the values that the component has then been given.
func initialize(ctx context.Context, component sca.Object, r record) (map[string]json.RawMessage, error) {
	given := map[string]json.RawMessage{}
	initial := slices.DeleteFunc(r.properties(), func(p api.Property) bool { return !p.Initialized })
	err := within(ctx, callTimeout, func(ctx context.Context) error { return component.InitializeProperties(ctx, initial) })
	// One built for REDHAWK 1 lacks the call, and is configured instead.
	if err != nil && !errors.Is(err, sca.ErrUnsupported) {
		return nil, err
	}
	for _, p := range r.properties() {
		if p.Value != nil && (p.OnCommandLine || p.Initialized && err == nil) {
			given[p.ID] = p.Value
		}
	}
	if !r.Launch.Resource {
		return given, nil
	}
	return given, within(ctx, callTimeout, component.Initialize)
}

// release lets a component go in REDHAWK's order. Signals follow in any case, so
// a call that fails is passed over.
func (o *owner) release(ctx context.Context) {
	r := o.snapshot()
	component, responsive := sca.Object(r.Status.IOR), r.Status.IOR != "" && o.report().State != api.StatePaused
	if responsive && r.Status.Started && !r.Session.StopFailed {
		_ = within(ctx, r.Policy.StopTimeout, component.Stop)
	}
	for _, wire := range r.Wired {
		if responsive || wire.Uses.Instance != r.ID {
			_ = disconnect(ctx, wire)
		}
	}
	if !responsive {
		return
	}
	released := within(ctx, releaseTimeout, component.Release) == nil
	if r.Hosted() {
		o.unload(ctx, r)
	} else if released {
		select {
		case <-o.process.Done():
		case <-time.After(releaseTimeout):
		case <-ctx.Done():
		}
	}
}

func (n *Node) wakeAll() {
	for _, o := range n.allOwners() {
		if o.snapshot().Control != nil {
			nudge(o.wake)
		}
	}
}

// snapshotOf returns the record of another instance on the node.
func (n *Node) snapshotOf(id string) (record, bool) {
	n.mu.Lock()
	o := n.owners[id]
	n.mu.Unlock()
	if o == nil {
		return record{}, false
	}
	return o.snapshot(), true
}
