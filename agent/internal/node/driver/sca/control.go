package sca

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"terraform-provider-rh/agent/internal/node/supervise"
	cf "terraform-provider-rh/agent/internal/redhawk/sca"
	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/property"
)

// connect stops the component if its Control says so, and then changes its connections.
func (d *Driver) connect(ctx context.Context, r *component) supervise.Done {
	var done supervise.Done
	err := r.stopIfAsked(ctx)
	if err != nil {
		done = supervise.Failure(err)
	}
	wires, err := d.withServed(r, d.withLocalPeers(r.Control.Wires))
	if err != nil {
		done.Outcome, done.ConnectCause = supervise.Error, "could not be connected to an event channel or a manager: "+err.Error()
	}
	for _, failure := range r.rewire(ctx, wires) {
		done.Outcome, done.ConnectCause = supervise.Error, cmp.Or(done.ConnectCause, failure.Error())
		done.PeerHung = done.PeerHung || errors.Is(failure, context.DeadlineExceeded)
	}
	return done
}

// configureAndStart starts the component even if it refuses a value. The domain orders
// a first start only when all is right, and after that a component does what it can.
func (r *component) configureAndStart(ctx context.Context) supervise.Done {
	configureErr := r.configure(ctx)
	startErr := r.startIfAsked(ctx)
	if err := cmp.Or(configureErr, startErr); err != nil {
		return supervise.Failure(err)
	}
	return supervise.Done{}
}

func (r *component) stopIfAsked(ctx context.Context) error {
	if !r.Status.Started || r.Control.Started {
		return nil
	}
	err := within(ctx, r.Policy.StopTimeout, cf.Object(r.Status.IOR).Stop)
	r.Session.StopFailed = err != nil
	if err != nil {
		return fmt.Errorf("could not be stopped: %w", err)
	}
	r.Status.Started = false
	return nil
}

func (r *component) startIfAsked(ctx context.Context) error {
	if r.Status.Started || !r.Control.Started {
		return nil
	}
	err := within(ctx, callTimeout, cf.Object(r.Status.IOR).Start)
	if err != nil {
		return fmt.Errorf("could not be started: %w", err)
	}
	r.Status.Started = true
	_ = within(ctx, releaseTimeout, func(ctx context.Context) (err error) {
		r.Session.SaysStarted, err = cf.Object(r.Status.IOR).Started(ctx)
		return err
	})
	return nil
}

// check makes a call that changes nothing. It also learns whether somebody else has stopped the component.
func (r *component) check(ctx context.Context) supervise.Done {
	object, started := cf.Object(r.Status.IOR), true
	var err error
	if r.Status.Started && (r.Session.SaysStarted || r.Session.Adopted) {
		started, err = object.Started(ctx)
	} else {
		err = object.Ping(ctx) // It may be no Resource, and have no such attribute.
	}
	if err != nil {
		return supervise.Failure(fmt.Errorf("it did not answer a call: %w", err))
	}
	return supervise.Done{StoppedOutside: !started}
}

// configure sends just the values that the component does not have: to some
// radios, the same frequency again is a retune.
func (r *component) configure(ctx context.Context) error {
	object, drifted := cf.Object(r.Status.IOR), r.audit(ctx)
	changed := slices.DeleteFunc(r.Properties(), func(p api.Property) bool {
		due := p.Tunable && !bytes.Equal(p.Value, r.Session.Values[p.ID]) || p.Configured && !r.Session.Configured
		return p.Value == nil || !due && !drifted[p.ID]
	})
	var err error
	if len(changed) > 0 {
		err = within(ctx, callTimeout, func(ctx context.Context) error { return object.Configure(ctx, r.keepOtherFields(ctx, changed)) })
	}
	if r.Session.Values == nil {
		r.Session.Values = map[string]json.RawMessage{}
	}
	for _, p := range changed {
		// After a refusal it may have either value, so whichever is wanted next is sent.
		r.Session.Values[p.ID] = p.Value
		if err != nil {
			delete(r.Session.Values, p.ID)
		}
	}
	if err != nil {
		return fmt.Errorf("could not be configured: %w", err)
	}
	r.Session.Configured, r.Session.Audit = true, r.Control.Audit
	return nil
}

// keepOtherFields makes a change to some fields of a struct leave the others as
// the component has them, since configure takes a struct whole.
func (r *component) keepOtherFields(ctx context.Context, changed []api.Property) []api.Property {
	changed = slices.Clone(changed)
	for i, p := range changed {
		if before := r.Session.Values[p.ID]; p.Shape == api.ShapeStruct && before != nil && r.Session.Configured {
			live, _ := r.query(ctx, []string{p.ID})
			if live[p.ID] != nil {
				was, is := property.Fields(before), property.Fields(p.Value)
				changed[i].Value = property.Overlay(live[p.ID], p.Value, func(field string) bool {
					return r.Control.Audited[p.ID].Covers(field) || !bytes.Equal(was[field], is[field])
				})
			}
		}
	}
	return changed
}

// audit returns the audited properties that someone else has changed.
func (r *component) audit(ctx context.Context) map[string]bool {
	drifted := map[string]bool{}
	if r.Control.Audit == r.Session.Audit || !r.Session.Configured {
		return drifted
	}
	live, _ := r.query(ctx, slices.Collect(maps.Keys(r.Control.Audited)))
	for _, p := range r.Properties() {
		if watch, audited := r.Control.Audited[p.ID]; audited {
			drifted[p.ID] = live[p.ID] == nil || property.Strayed(p, live[p.ID], watch)
		}
	}
	return drifted
}

// query reads those of the properties that can be read.
func (r *component) query(ctx context.Context, ids []string) (values map[string]json.RawMessage, err error) {
	wanted := slices.DeleteFunc(r.Properties(), func(p api.Property) bool { return !p.Queryable || !slices.Contains(ids, p.ID) })
	if len(wanted) == 0 {
		return map[string]json.RawMessage{}, nil
	}
	err = within(ctx, releaseTimeout, func(ctx context.Context) (err error) {
		values, err = cf.Object(r.Status.IOR).Query(ctx, wanted)
		return err
	})
	return values, err
}
