package domain

import (
	"encoding/json"
	"maps"
	"slices"

	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/property"
)

// Tuning is a change of properties that the components have yet to confirm.
type Tuning struct {
	waveform string
	ref      api.Ref
	// before has the values to go back to, and instances the IDs of those that must confirm.
	before    tunedValues
	instances []string
}

// Tune orders running components to set properties. The values become part of the
// waveform's record, so they outlast a crash. A waveform must have one Tuning at a time.
func (d *Core) Tune(name string, tuning api.Tuning) (*Tuning, error) {
	w, err := d.withAssembly(name)
	if err != nil {
		return nil, err
	}
	if err := d.refuseUnderAlarm(); err != nil {
		return nil, err
	}
	if w.Rollout != nil {
		return nil, api.Errorf(api.CodeNotReady, "a change to waveform %s is under way", name)
	}
	values, audited, err := w.checkTuning(tuning)
	if err != nil {
		return nil, err
	}
	before := tunedValues{}
	for component := range values {
		before[component] = maps.Clone(w.Current.Tuned[component])
		tuned := map[string]json.RawMessage{}
		maps.Copy(tuned, before[component])
		maps.Copy(tuned, values[component])
		values[component] = tuned
	}
	return &Tuning{waveform: name, ref: w.Ref, before: before, instances: d.retune(w, values, audited)}, nil
}

// TuningOutcome reports whether the components have all answered, and what has gone wrong so far.
func (d *Core) TuningOutcome(t *Tuning) (answered bool, failure error) {
	w := d.waveforms.rows[t.waveform]
	for _, id := range t.instances {
		switch in := api.Value(w, waveform{}).Instances[id]; {
		case in == nil:
			failure = api.Errorf(api.CodeNotReady, "a component was replaced meanwhile")
		case !d.underControl(w, in):
			return false, api.Errorf(api.CodeNotReady, "%s did not confirm the change in time", in)
		case in.Status.State == api.StateFaulted:
			failure = api.Errorf(api.CodeInvalid, "%s", in.failure())
		}
	}
	return true, failure
}

// UndoTuning orders the values from before t, and reports whether it did.
// It does not if the waveform has changed since.
func (d *Core) UndoTuning(t *Tuning) bool {
	w := d.waveforms.rows[t.waveform]
	if w == nil || w.Ref != t.ref || w.Rollout != nil {
		return false
	}
	t.instances = d.retune(w, t.before, nil)
	return true
}

// Both are by component and property id.
type (
	tunedValues map[string]map[string]json.RawMessage
	watches     map[string]map[string]api.Watch
)

// checkTuning returns the canonical values, and what of each was given.
func (w *waveform) checkTuning(tuning api.Tuning) (tunedValues, watches, error) {
	values, audited := tunedValues{}, watches{}
	for name, given := range api.Sorted(tuning.Values) {
		found, err := w.locate(name)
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
		if in := w.Instances[p.instance]; in == nil || in.Status.IOR == "" || in.Status.State.Degraded() && in.Status.State != api.StateUnconnected {
			return nil, nil, api.Errorf(api.CodeNotReady, "%s is not running well; see rh-agent status", p.component)
		}
		raw := json.RawMessage(given)
		if p.Shape == api.ShapeSimple {
			raw = encode(given)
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

// retune replaces the tuned values of some components, and returns the IDs of their instances.
func (d *Core) retune(w *waveform, tuned tunedValues, audited watches) (ids []string) {
	if w.Current.Tuned == nil {
		w.Current.Tuned = tunedValues{}
	}
	for component, values := range api.Sorted(tuned) {
		in := w.Instances[w.Current.Instances[component]]
		w.Current.Tuned[component], ids = values, append(ids, in.ID)
		// The component may have left a value that is set again, so those are audited.
		next := w.Current.wanted(in, "")
		next.Audit, next.Audited = d.newID(), audited[component]
		in.Wanted = &next
		d.putInstance(w, in)
	}
	return ids
}

// inheritTuning keeps what operators have set, except where the configuration
// says otherwise: it sets the property or field, or its value or type has changed.
func (v *version) inheritTuning(before *version) {
	v.Tuned = tunedValues{}
	for name, values := range api.Value(before, version{}).Tuned {
		program := v.Spec.Components[name].Program
		if program == nil {
			continue
		}
		was := before.Spec.Components[name].Program.PropertiesOf(before.Choices[name].Key)
		v.Tuned[name] = map[string]json.RawMessage{}
		for _, p := range program.PropertiesOf(v.Choices[name].Key) {
			watch, watched := program.Watched[p.ID]
			stands := slices.ContainsFunc(was, func(old api.Property) bool {
				if watched || slices.Contains(program.Operators, p.ID) {
					old.Value = p.Value
				}
				return old.ID == p.ID && sameJSON(old, p)
			})
			switch value, tuned := values[p.ID]; {
			case !tuned || !stands:
			case !watched:
				v.Tuned[name][p.ID] = value
			case p.Shape == api.ShapeStruct:
				v.Tuned[name][p.ID] = property.Overlay(value, p.Value, watch.Covers)
			}
		}
	}
}
