package rollout

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/property"
)

// allocate orders the target's allocations, once the components that are to go have ended. It waits
// until the devices have answered for each, and have released those of the version before.
func (s stepper) allocate() *state.Wait {
	w, r := s.w, s.w.Rollout
	wanted := s.Scheduler.AllocationsOf(w, s.target)
	if !r.Allocating && len(wanted)+len(w.Allocations) == 0 {
		return nil
	}
	if !r.Allocating {
		r.Allocating = true
		s.Waveforms.Put(w.Name, w)
	}
	s.SetAllocations(w, slices.Concat(wanted, w.OwnedAllocations()))

	var pending []*state.Instance
	for _, a := range wanted {
		in, status := s.Allocator(w, a), s.AllocationStatus(w, a)
		if a.Properties == nil {
			continue
		}
		mustBeAnswered := r.MayFail() && s.isNew(w, a)
		if in == nil {
			// A device that is being updated has no process for a while.
			if device, _ := state.SplitDeviceRadio(a.Radio); mustBeAnswered && s.Waveforms.Rows[device] != nil {
				pending = append(pending, s.Waveforms.Rows[device].InOrder()...)
			}
			continue
		}
		if a.Radio == "" {
			s.raiseGoal(w, in, model.GoalStage) // From then on a rollback waits for its end, and so for the release.
		}
		if status.Serial == 0 && status.Refusal == "" && (answers(in) || mustBeAnswered) {
			pending = append(pending, in)
		}
	}
	for _, v := range w.Versions() {
		for _, a := range s.Scheduler.AllocationsOf(w, v) {
			if in := s.Allocator(w, a); s.hasToRelease(w, in) && answers(in) {
				pending = append(pending, in)
			}
		}
	}
	slices.SortFunc(pending, func(a, b *state.Instance) int { return strings.Compare(a.ID, b.ID) })
	return waitFor(slices.Compact(pending), state.Allocated, func(*state.Instance) bool { return true })
}

// hasToRelease reports whether an instance, which may be nil, still has an allocation that w no longer wants.
func (ctl *Controller) hasToRelease(w *state.Waveform, in *state.Instance) bool {
	for key, status := range ctl.ReportOf(in).Allocations {
		if status.Waveform == w.Name && !slices.ContainsFunc(w.Allocations, func(a state.DeviceAllocation) bool { return a.Key == key }) {
			return true
		}
	}
	return false
}

// answers reports whether an instance can be expected to act on its allocations now. Nothing is lost by not
// waiting for one that cannot: a device's allocations end with its process, and its node gets the orders when it is back.
func answers(in *state.Instance) bool {
	return !in.Ending && !in.CannotObey()
}

// isNew reports whether the roll-out is to blame if an allocation is refused. It is not for one that the waveform had before.
func (ctl *Controller) isNew(w *state.Waveform, a state.DeviceAllocation) bool {
	return !slices.ContainsFunc(ctl.Scheduler.AllocationsOf(w, w.Current), func(had state.DeviceAllocation) bool { return had.Key == a.Key })
}

// refusedAllocation quotes a request that a device has refused beside that device's status, or returns nil.
func (ctl *Controller) refusedAllocation(w *state.Waveform) *api.Problem {
	for _, a := range w.Allocations {
		in, refusal := ctl.Allocator(w, a), ctl.AllocationStatus(w, a).Refusal
		device, _ := state.SplitDeviceRadio(a.Radio)
		switch {
		case a.Radio != "" && ctl.Waveforms.Rows[device] == nil:
			refusal = "no longer exists"
		case in != nil && a.Radio != "" && in.Status.State.Over():
			refusal = in.Status.Cause
		}
		if refusal == "" || a.Owner != "" || !ctl.isNew(w, a) {
			continue
		}
		message := fmt.Sprintf("%s could not be allocated, as %s %s.\n\nThe request:\n%s", a.Request, a.DeviceName(), refusal, state.Indent(describeRequest(a.Properties)))
		if tuners := ctl.ReportOf(in).Tuners[a.Device]; tuners != nil {
			message += "\n\nThe device's tuners:\n" + state.Indent(describeTuners(tuners))
		}
		return &api.Problem{Path: api.Path{"components", api.ComponentName(a.Part)}, Message: api.Printable(message)}
	}
	return nil
}

func describeRequest(properties []api.Property) string {
	var lines []string
	for _, p := range properties {
		if p.Shape != api.ShapeStruct {
			lines = append(lines, fmt.Sprintf("%s = %.200s", cmp.Or(p.Name, p.ID), p.Value))
			continue
		}
		lines = append(lines, cmp.Or(p.Name, p.ID))
		values := property.Fields(p.Value)
		for _, field := range p.Fields {
			if value := string(values[field.ID]); value != "" && value != `""` {
				lines = append(lines, fmt.Sprintf("  %s = %.200s", cmp.Or(field.Name, field.ID), value))
			}
		}
	}
	return strings.Join(lines, "\n")
}

func describeTuners(tuners []api.TunerStatus) string {
	var lines []string
	for i, t := range tuners {
		line := fmt.Sprintf("%d: %s, free", i, t.TypeName())
		if t.AllocationIDs != nil {
			line = fmt.Sprintf("%d: %s, held by %s at %s, %s and %s wide", i, t.TypeName(), strings.Join(t.AllocationIDs, ", "),
				api.FormatHertz(t.CenterFrequency), api.FormatSampleRate(t.SampleRate), api.FormatHertz(t.Bandwidth))
		}
		if t.MaxFrequency != nil {
			line += "; tunes from " + api.FormatHertz(api.Value(t.MinFrequency, 0)) + " to " + api.FormatHertz(*t.MaxFrequency)
		}
		if t.MaxSampleRate != nil {
			line += "; up to " + api.FormatSampleRate(*t.MaxSampleRate)
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}

// requestPlug returns the end of a connection at the device that a request has got.
func (ctl *Controller) requestPlug(w *state.Waveform, in *state.Instance, end api.End) model.Plug {
	i := slices.IndexFunc(w.Allocations, func(a state.DeviceAllocation) bool { return a.Request == end.Request && a.Owner == "" })
	if i < 0 {
		return model.Plug{Label: end.Request}
	}
	a := w.Allocations[i]
	plug := model.Plug{Reference: a.Device, Port: end.Port, Label: a.DeviceName(), Allocation: ctl.AllocationStatus(w, a).Serial}
	return atPeer(plug, in, ctl.DeviceInstance(a.Radio))
}

// servicePlug returns the end of a connection at a service.
func (ctl *Controller) servicePlug(in *state.Instance, end api.End) model.Plug {
	label := "service " + end.Service + end.ServiceType
	name, component := ctl.Scheduler.CurrentView().FindService(end)
	if name == "" {
		return model.Plug{Label: label, Gone: true}
	}
	return atPeer(model.Plug{Port: end.Port, Label: label}, in, ctl.Waveforms.Rows[name].Live(component))
}
