package core

import (
	"encoding/json"
	"maps"
	"slices"

	"terraform-provider-rh/agent/internal/domain/rollout"
	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/property"
)

// Tuning is a change of properties that the components have yet to confirm.
type Tuning struct {
	// by names the token that asked for it.
	waveform, by string
	ref          api.Ref
	// before has the values to go back to, and instances the IDs of those that must confirm.
	before    state.TunedValues
	instances []string
}

// Tune orders running components to set properties. The values become part of the
// waveform's record, so they outlast a crash. A component must have one Tuning at a time.
func (c *Core) Tune(name string, tuning api.Tuning) (*Tuning, error) {
	w, err := c.withAssembly(name)
	if err != nil {
		return nil, err
	}
	if err := c.refuseUnderAlarm(); err != nil {
		return nil, err
	}
	if w.Rollout != nil {
		return nil, api.Errorf(api.CodeNotReady, "a change to %s %s is under way", w.Kind(), name)
	}
	values, audited, err := checkTuning(w, tuning)
	if err != nil {
		return nil, err
	}
	before := state.TunedValues{}
	for component := range values {
		before[component] = maps.Clone(w.Current.Tuned[component])
		tuned := map[string]json.RawMessage{}
		maps.Copy(tuned, before[component])
		maps.Copy(tuned, values[component])
		values[component] = tuned
	}
	c.State.EmitResourceChange(c.State.Actor, w.Kind(), name, "is having properties set: "+state.JoinKeys(tuning.Values))
	return &Tuning{waveform: name, by: c.State.Actor, ref: w.Ref, before: before, instances: c.retune(w, values, audited)}, nil
}

// TunedComponents lists once each component that Tune would change. It skips the names
// that are of no property, which Tune refuses.
func (c *Core) TunedComponents(waveform string, tuning api.Tuning) []string {
	w, err := c.withAssembly(waveform)
	if err != nil {
		return nil
	}
	components := map[string]bool{}
	for name := range tuning.Values {
		if found, _ := locate(w, name); len(found) > 0 {
			components[found[0].component] = true
		}
	}
	return slices.Sorted(maps.Keys(components))
}

// TuningOutcome reports whether the components have all answered, and what has gone wrong so far.
func (c *Core) TuningOutcome(t *Tuning) (answered bool, failure error) {
	w := c.State.Waveforms.Rows[t.waveform]
	for _, id := range t.instances {
		switch in := api.Value(w, state.Waveform{}).Instances[id]; {
		case in == nil:
			failure = api.Errorf(api.CodeNotReady, "a component was replaced meanwhile")
		case !c.Rollouts.HasAppliedControl(w, in):
			return false, api.Errorf(api.CodeNotReady, "%s did not confirm the change in time", in)
		case in.Status.State == api.StateFaulted:
			failure = api.Errorf(api.CodeInvalid, "%s", in.DescribeFailure())
		}
	}
	return true, failure
}

// UndoTuning orders the values from before t, and reports whether it did.
// It does not if the waveform has changed since.
func (c *Core) UndoTuning(t *Tuning) bool {
	w := c.State.Waveforms.Rows[t.waveform]
	if w == nil || w.Ref != t.ref || w.Rollout != nil {
		return false
	}
	t.instances = c.retune(w, t.before, nil)
	c.State.EmitResourceChange(t.by, w.Kind(), w.Name, "has its properties set back, as not all new values were confirmed")
	return true
}

// watches are by component and property id.
type watches map[string]map[string]api.Watch

// checkTuning returns the canonical values, and what of each was given.
func checkTuning(w *state.Waveform, tuning api.Tuning) (state.TunedValues, watches, error) {
	values, audited := state.TunedValues{}, watches{}
	for name, given := range api.Sorted(tuning.Values) {
		found, err := locate(w, name)
		if err != nil {
			return nil, nil, err
		}
		if _, whole := w.Current.Choices[name]; whole {
			return nil, nil, api.Errorf(api.CodeInvalid, "%s is a component; write %[1]s.PROPERTY", name)
		}
		p := found[0]
		if !p.Tunable {
			return nil, nil, api.Errorf(api.CodeInvalid, "%s cannot be changed while its component runs", name)
		}
		if in := w.Instances[p.instance]; in == nil || in.Status.IOR == "" || in.Status.State.Degraded() && in.Status.State != api.StateUnconnected && !in.Status.State.Failing() {
			return nil, nil, api.Errorf(api.CodeNotReady, "%s is not running well; see rh-agent status", p.component)
		}
		raw := json.RawMessage(given)
		if p.Shape == api.ShapeSimple {
			raw = state.Encode(given)
		}
		value, err := property.Check(p.Property, raw)
		if err != nil {
			return nil, nil, api.Errorf(api.CodeInvalid, "%s: %v", name, err)
		}
		if values[p.component] == nil {
			values[p.component], audited[p.component] = map[string]json.RawMessage{}, map[string]api.Watch{}
		}
		values[p.component][p.ID], audited[p.component][p.ID] = value, api.Watch{Fields: property.GivenFields(p.Property, raw)}
	}
	return values, audited, nil
}

// retune replaces the values that operators have set for some components, and returns the IDs of their instances.
func (c *Core) retune(w *state.Waveform, tuned state.TunedValues, audited watches) (ids []string) {
	if w.Current.Tuned == nil {
		w.Current.Tuned = state.TunedValues{}
	}
	for component, values := range api.Sorted(tuned) {
		in := w.Instances[w.Current.Instances[component]]
		w.Current.Tuned[component], ids = values, append(ids, in.ID)
		// A component may have changed a property by itself. So a value that is set again is read back, even if the record
		// already has it.
		next := rollout.ControlSpec(w.Current, in, "")
		next.Audit, next.Audited = c.State.NewID(), audited[component]
		in.Wanted = &next
		c.State.PutInstance(w, in)
	}
	return ids
}
