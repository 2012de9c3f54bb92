package node

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"time"

	"terraform-provider-rh/agent/internal/redhawk/sca"
	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/property"
)

// recheckPeriod is how often a fault is tried again, and a name is resolved again
// in case its owner has restarted.
const recheckPeriod = 3 * time.Second

// obey brings a REDHAWK component to the state of its Control.
func (o *owner) obey(ctx context.Context) {
	r := o.snapshot()
	if r.Control == nil || r.Status.IOR == "" || r.Exit != nil {
		return
	}
	wires := o.node.withLocalPeers(r.Control.Wires)
	recheck := !o.recheck.IsZero() && !time.Now().Before(o.recheck)
	if r.Status.Applied == r.Control.Version && slices.Equal(wires, o.wires) && !recheck {
		return
	}
	ctx, done := o.interruptible(ctx)
	defer done()

	next := r
	next.Wired, next.Session.Values = maps.Clone(r.Wired), maps.Clone(r.Session.Values)
	err := next.stopIfAsked(ctx)
	wireErr := next.rewire(ctx, wires)
	err = cmp.Or(err, next.configure(ctx))
	// The domain orders a first start only when all is right. After that, a
	// component does what it can.
	err = cmp.Or(err, next.startIfAsked(ctx))
	next.Session.Unconnected, err = err == nil && wireErr != nil, cmp.Or(err, wireErr)

	next.Status.Applied, next.Session.Fault = r.Control.Version, ""
	if err != nil {
		next.Session.Fault = r.showable(err.Error())
	}
	if ctx.Err() != nil {
		next.Status.Applied, next.Session.Fault, next.Session.Unconnected = "", r.Session.Fault, r.Session.Unconnected
	}
	if next.Session.Fault != r.Session.Fault {
		o.log("the component's fault has changed", "fault", cmp.Or(next.Session.Fault, "none"))
	}
	o.wires, o.recheck = wires, time.Time{}
	if err != nil || slices.ContainsFunc(wires, hasOutsideEnd) {
		o.recheck = time.Now().Add(recheckPeriod)
	}
	if next.Status.Started && !r.WasStarted {
		next.Status.State, o.due = api.StateSettling, time.Now().Add(r.Policy.SettleTime)
	}
	next.WasStarted = next.Status.Started || r.WasStarted && r.Control.Started
	if !reflect.DeepEqual(next, r) {
		o.update(func(own *record) {
			own.Status, own.Wired, own.Session, own.WasStarted = next.Status, next.Wired, next.Session, next.WasStarted
		})
	}
}

func (r *record) stopIfAsked(ctx context.Context) error {
	if !r.Status.Started || r.Control.Started {
		return nil
	}
	err := within(ctx, r.Policy.StopTimeout, sca.Object(r.Status.IOR).Stop)
	if r.Session.StopFailed = err != nil; err != nil {
		return fmt.Errorf("could not be stopped: %w", err)
	}
	r.Status.Started = false
	return nil
}

func (r *record) startIfAsked(ctx context.Context) error {
	if r.Status.Started || !r.Control.Started {
		return nil
	}
	if err := within(ctx, callTimeout, sca.Object(r.Status.IOR).Start); err != nil {
		return fmt.Errorf("could not be started: %w", err)
	}
	r.Status.Started = true
	return nil
}

// configure sends just the values that the component does not have: to some
// radios, the same frequency again is a retune.
func (r *record) configure(ctx context.Context) error {
	component, strayed := sca.Object(r.Status.IOR), r.audit(ctx)
	changed := slices.DeleteFunc(r.properties(), func(p api.Property) bool {
		due := p.Tunable && !bytes.Equal(p.Value, r.Session.Values[p.ID]) || p.Configured && !r.Session.Configured
		return p.Value == nil || !due && !strayed[p.ID]
	})
	var err error
	if len(changed) > 0 {
		err = within(ctx, callTimeout, func(ctx context.Context) error { return component.Configure(ctx, r.keepOtherFields(ctx, changed)) })
	}
	if r.Session.Values == nil {
		r.Session.Values = map[string]json.RawMessage{}
	}
	for _, p := range changed {
		// After a refusal it may have either value, so whichever is wanted next is sent.
		if r.Session.Values[p.ID] = p.Value; err != nil {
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
func (r *record) keepOtherFields(ctx context.Context, changed []api.Property) []api.Property {
	changed = slices.Clone(changed)
	for i, p := range changed {
		if before := r.Session.Values[p.ID]; p.Shape == api.ShapeStruct && before != nil && r.Session.Configured {
			if live, _ := r.query(ctx, []string{p.ID}); live[p.ID] != nil {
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
func (r *record) audit(ctx context.Context) map[string]bool {
	strayed := map[string]bool{}
	if r.Control.Audit == r.Session.Audit || !r.Session.Configured {
		return strayed
	}
	live, _ := r.query(ctx, slices.Collect(maps.Keys(r.Control.Audited)))
	for _, p := range r.properties() {
		if watch, audited := r.Control.Audited[p.ID]; audited {
			strayed[p.ID] = live[p.ID] == nil || property.Strayed(p, live[p.ID], watch)
		}
	}
	return strayed
}

// query reads those of the properties that can be read.
func (r *record) query(ctx context.Context, ids []string) (values map[string]json.RawMessage, err error) {
	wanted := slices.DeleteFunc(r.properties(), func(p api.Property) bool { return !p.Queryable || !slices.Contains(ids, p.ID) })
	if len(wanted) == 0 {
		return map[string]json.RawMessage{}, nil
	}
	err = within(ctx, releaseTimeout, func(ctx context.Context) (err error) {
		values, err = sca.Object(r.Status.IOR).Query(ctx, wanted)
		return err
	})
	return values, err
}
