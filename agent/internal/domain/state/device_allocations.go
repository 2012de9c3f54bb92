package state

import (
	"cmp"
	"slices"
	"strings"

	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/internal/api"
)

// DeviceAllocation is an allocation that a waveform has ordered on a device. One without
// Properties needs no call, and only says which device its request has got.
type DeviceAllocation struct {
	model.Allocation
	// Request is an api.RequestKey, and Part is the one that has the request.
	Request string `json:"request"`
	Part    string `json:"part"`
	// Radio names a device of the domain as DeviceRadio does, and Tuner is the one that the plan counted on.
	Radio string `json:"radio,omitempty"`
	Tuner string `json:"tuner,omitempty"`
	// Instance is the ID of the one that makes the calls to a device outside the domain.
	Instance string `json:"instance,omitempty"`
	// Owner is the ID of the instance that has asked for it by itself, if no plan did. OwnerRestarts tells which of its processes.
	Owner         string `json:"owner,omitempty"`
	OwnerRestarts int    `json:"owner_restarts,omitempty"`
}

// DeviceName names its device for users. An IOR is withheld, as it is all that it takes to control the device.
func (a DeviceAllocation) DeviceName() string {
	if strings.HasPrefix(a.Device, "IOR:") {
		return "the device given by IOR"
	}
	return cmp.Or(a.Radio, a.Device)
}

// AllocationReport is the latest that an instance has made. It is stored, so that connections
// and plans do not change with a restart of the domain.
type AllocationReport struct {
	Node string `json:"node"`
	model.AllocationReport
}

// DeviceRadio returns the name by which grants know one device of an rh_device.
func DeviceRadio(spec api.WaveformSpec, component string) string {
	if len(spec.Devices()) > 1 {
		return spec.Name + "/" + component
	}
	return spec.Name
}

// SplitDeviceRadio returns the rh_device in such a name, and the component if the name has one.
func SplitDeviceRadio(radio string) (name, component string) {
	name, component, _ = strings.Cut(radio, "/")
	return name, component
}

// DeviceIn returns the component of an rh_device that a name of DeviceRadio stands for, or "".
func DeviceIn(spec api.WaveformSpec, radio string) string {
	for component := range spec.Devices() {
		if DeviceRadio(spec, component) == radio {
			return component
		}
	}
	return ""
}

// DeviceInstance returns the instance of a device by its DeviceRadio name, or nil while it has none.
func (db *DB) DeviceInstance(radio string) *Instance {
	name, _ := SplitDeviceRadio(radio)
	if w := db.Waveforms.Rows[name]; w != nil {
		for _, v := range slices.Backward(w.Versions()) {
			if in := w.Live(DeviceIn(v.Spec, radio)); in != nil {
				return in
			}
		}
	}
	return nil
}

// Allocator returns the instance that makes the calls for one of w's allocations, or nil while there is none.
func (db *DB) Allocator(w *Waveform, a DeviceAllocation) *Instance {
	if a.Radio == "" {
		return w.Instances[a.Instance]
	}
	return db.DeviceInstance(a.Radio)
}

// ReportOf returns what an instance, which may be nil, has reported of its allocations.
func (db *DB) ReportOf(in *Instance) model.AllocationReport {
	if in == nil {
		return model.AllocationReport{}
	}
	return api.Value(db.AllocationReports.Rows[in.ID], AllocationReport{}).AllocationReport
}

// AllocationStatus returns what is known of one of w's allocations.
func (db *DB) AllocationStatus(w *Waveform, a DeviceAllocation) model.AllocationStatus {
	return db.ReportOf(db.Allocator(w, a)).Allocations[a.Key]
}

// SetAllocations orders just these for a waveform, and has the nodes told that must act on the difference.
func (db *DB) SetAllocations(w *Waveform, allocations []DeviceAllocation) {
	if len(w.Allocations)+len(allocations) == 0 || SameJSON(w.Allocations, allocations) {
		return
	}
	for _, a := range slices.Concat(w.Allocations, allocations) {
		if in := db.Allocator(w, a); in != nil {
			db.wake(in.Node)
		}
	}
	w.Allocations, db.referencesChanged[w.Name] = allocations, true
	db.Waveforms.Put(w.Name, w)
}

// SetAllocationReport records an instance's, which may be nil, and has the next commit advance the waveforms that it concerns.
func (db *DB) SetAllocationReport(in *Instance, report *model.AllocationReport) {
	if report == nil && db.AllocationReports.Rows[in.ID] == nil {
		return
	}
	was, is := db.ReportOf(in), api.Value(report, model.AllocationReport{})
	if SameJSON(was, is) {
		return
	}
	db.AllocationReports.Put(in.ID, &AllocationReport{in.Node, is})
	db.Generation++
	if !SameJSON(was.Allocations, is.Allocations) {
		db.referencesChanged[in.Waveform] = true
	}
	for _, allocations := range []map[string]model.AllocationStatus{was.Allocations, is.Allocations} {
		for _, status := range allocations {
			db.Reported[status.Waveform] = true
		}
	}
}

// AllocationsOn returns those that all waveforms have ordered on a device of the domain.
func (db *DB) AllocationsOn(radio string) (allocations []DeviceAllocation) {
	for name := range api.Sorted(db.withAllocations) {
		for _, a := range db.Waveforms.Rows[name].Allocations {
			if a.Radio == radio {
				allocations = append(allocations, a)
			}
		}
	}
	return allocations
}

// AllocationsFor returns those that an instance of w is to keep in force.
func (db *DB) AllocationsFor(w *Waveform, in *Instance) (allocations []model.Allocation) {
	ordered := slices.DeleteFunc(slices.Clone(w.Allocations), func(a DeviceAllocation) bool { return a.Instance != in.ID })
	for _, v := range w.Versions() {
		if _, isDevice := v.Spec.Devices()[in.Component]; isDevice && v.Instances[in.Component] == in.ID {
			ordered = db.AllocationsOn(DeviceRadio(v.Spec, in.Component))
		}
	}
	listed := map[string]bool{}
	for _, a := range ordered {
		if a.Properties != nil {
			allocations, listed[a.Key] = append(allocations, a.Allocation), true
		}
	}
	for key, status := range api.Sorted(db.ReportOf(in).Allocations) {
		if !listed[key] && db.mayRunUnrecorded(status.Waveform) {
			allocations = append(allocations, model.Allocation{Key: key, Waveform: status.Waveform})
		}
	}
	return allocations
}

// mayRunUnrecorded reports whether a waveform may have components that the domain has no record of, as after a restore.
// Their allocations are left alone, until a roll-out of that waveform says which it needs.
func (db *DB) mayRunUnrecorded(name string) bool {
	w := db.Waveforms.Rows[name]
	return (w == nil || w.Rollout == nil || !w.Rollout.Allocating) && (len(db.Unheard) > 0 || len(db.OrphansOf(name)) > 0)
}

// wakeAllocators is for a change that mayRunUnrecorded depends on.
func (db *DB) wakeAllocators() {
	for _, report := range db.AllocationReports.Rows {
		db.wake(report.Node)
	}
}

// allocationTroubles returns a trouble for each allocation of a waveform that is not held.
func (db *DB) allocationTroubles(w *Waveform) (troubles []api.Trouble) {
	for _, a := range w.Allocations {
		if status := db.AllocationStatus(w, a); a.Properties != nil && a.Owner == "" && status.Serial == 0 && w.Rollout == nil {
			troubles = append(troubles, api.Trouble{
				Component: a.Part, Node: w.Current.Placement[a.Part], Reason: api.ReasonUnallocated,
				Cause: "lacks its allocation " + a.Request + ", as " + a.DeviceName() + " " + cmp.Or(status.Refusal, "is not ready"),
			})
		}
	}
	return troubles
}

// AllocationsOwnedBy returns those that an instance has asked for by itself.
func (w *Waveform) AllocationsOwnedBy(id string) []DeviceAllocation {
	return slices.DeleteFunc(slices.Clone(w.Allocations), func(a DeviceAllocation) bool { return a.Owner != id })
}

// OwnedAllocations returns those that components have asked for by themselves, in processes that still run.
func (w *Waveform) OwnedAllocations() []DeviceAllocation {
	return slices.DeleteFunc(slices.Clone(w.Allocations), func(a DeviceAllocation) bool { return a.Owner == "" || w.ownerHasEnded(a) })
}

func (w *Waveform) ownerHasEnded(a DeviceAllocation) bool {
	owner := w.Instances[a.Owner]
	return a.Owner != "" && (owner == nil || owner.Status.State.Over() || owner.Status.Restarts > a.OwnerRestarts)
}

// ReleaseOwnerless drops the allocations of components whose processes have ended.
func (db *DB) ReleaseOwnerless(w *Waveform) {
	if slices.ContainsFunc(w.Allocations, w.ownerHasEnded) {
		db.SetAllocations(w, slices.DeleteFunc(slices.Clone(w.Allocations), w.ownerHasEnded))
	}
}
