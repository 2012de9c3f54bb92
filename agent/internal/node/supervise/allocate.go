package supervise

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"time"

	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/property"
)

// The allocations of an instance are reconciled one call at a time. An Inspect reads the devices.
// The next call is then put on record with what was read, and only then made. So if its reply is
// lost, or the agent is, a later Inspect can tell whether it took effect; see allocate_doubt.go.

// releasePatience is how long an instance's end waits for a device outside the domain that does not answer.
const releasePatience = time.Minute

// Allocated is an allocation that is held, may be held or has been refused.
type Allocated struct {
	model.Allocation
	// Object is the reference of the device's process. What it held is gone with it.
	Object  string `json:"object"`
	Serial  int64  `json:"serial,omitempty"`
	Refusal string `json:"refusal,omitempty"`
	// Call is Allocate or Deallocate, from before that call until its result is known.
	// Before has the device's capacities from just before it.
	Call   Action             `json:"call,omitempty"`
	Before map[string]float64 `json:"before,omitempty"`
	// Since is when the latest call was ordered, or ended.
	Since time.Time `json:"since,omitzero"`
	// Uncertain is set if it cannot be known whether it is held. It is then neither asked for again nor given back.
	Uncertain bool `json:"uncertain,omitempty"`
}

// DeviceReading is what an Inspect has found of one device.
type DeviceReading struct {
	// Object is empty if the device did not answer, and Cause then says why. Gone is set if its process has ended.
	Object, Cause string
	Gone          bool
	// Tuners is nil unless it is a FRONTEND device. Capacities has those that could be read, by id.
	Tuners     []api.TunerStatus
	Capacities map[string]float64
}

// allocationState is what this agent has yet to do about allocations.
type allocationState struct {
	// call is set while one is on its way into the store, and has not begun.
	call Action
	// due is when the next Inspect is. idle is set if none is needed until the orders change.
	due  time.Time
	idle bool
	// giveUp is when the end of the instance stops waiting.
	giveUp time.Time
}

// HasTuners reports whether the instance is a FRONTEND device.
func (r *Record) HasTuners() bool {
	return r.Launch != nil && slices.ContainsFunc(r.Launch.Properties, func(p api.Property) bool { return p.ID == property.TunerStatusID })
}

// Calling returns the allocation whose call has no known result yet, or the zero value. There is at most one.
func (r *Record) Calling() Allocated {
	for _, a := range r.Allocated {
		if a.Call != None {
			return a
		}
	}
	return Allocated{}
}

// ToInspect returns, for each device that an Inspect is to read, the allocations that concern it.
// The instance itself has the key "", and is left out until it has been configured.
func (r *Record) ToInspect() map[string][]model.Allocation {
	devices := map[string][]model.Allocation{}
	if r.HasTuners() {
		devices[""] = nil
	}
	for _, a := range r.wantedAllocations() {
		devices[a.Device] = append(devices[a.Device], a)
	}
	for _, a := range api.Sorted(r.Allocated) {
		devices[a.Device] = append(devices[a.Device], a.Allocation)
	}
	if r.Status.Applied == "" || r.Status.IOR == "" || r.Ending {
		delete(devices, "")
	}
	return devices
}

func (r *Record) wantedAllocations() []model.Allocation {
	if r.Ending {
		return nil
	}
	return r.Allocations
}

// allocationReport is nil for an instance that has nothing to do with allocations.
func (r *Record) allocationReport() *model.AllocationReport {
	if len(r.Allocated)+len(r.DeviceTuners) == 0 {
		return nil
	}
	report := &model.AllocationReport{Tuners: r.DeviceTuners}
	for key, a := range r.Allocated {
		report.Allocations = withEntry(report.Allocations, key, model.AllocationStatus{Waveform: a.Waveform, TunerID: a.TunerID, Serial: a.Serial, Refusal: a.Refusal})
	}
	return report
}

// withEntry returns a copy of a map that has one entry set, since records share their maps.
func withEntry[V any](m map[string]V, key string, value V) map[string]V {
	copied := map[string]V{}
	maps.Copy(copied, m)
	copied[key] = value
	return copied
}

func (m *Machine) putAllocated(a Allocated) {
	if !reflect.DeepEqual(a, m.record.Allocated[a.Key]) {
		m.change().Allocated = withEntry(m.record.Allocated, a.Key, a)
	}
}

func (m *Machine) dropAllocated(doomed func(Allocated) bool) {
	kept := maps.Clone(m.record.Allocated)
	maps.DeleteFunc(kept, func(_ string, a Allocated) bool { return doomed(a) })
	if len(kept) < len(m.record.Allocated) {
		m.change().Allocated = kept
	}
}

// forgetOwnAllocations is for the end of a device's process, which takes its allocations with it.
func (m *Machine) forgetOwnAllocations() {
	m.dropAllocated(func(a Allocated) bool { return a.Device == "" })
	if m.record.Calling().Call == None {
		m.allocation = allocationState{}
	}
}

// hasYetToTellTuners keeps the create of a FRONTEND device from ending before the domain can place its users.
func (m *Machine) hasYetToTellTuners() bool {
	return m.record.DeviceTuners == nil && m.allocation.due.IsZero() && m.record.HasTuners()
}

// allocationsDue reports whether reconcileAllocations has something to do now.
func (m *Machine) allocationsDue() bool {
	s := &m.allocation
	if s.call != None {
		return m.write.retry.IsZero() // A call waits for as long as it cannot be put on record.
	}
	return !s.idle && len(m.record.ToInspect()) > 0 && m.reached(s.due)
}

func (m *Machine) reconcileAllocations() {
	s := &m.allocation
	if m.begin(cmp.Or(s.call, Inspect)) {
		s.call = None
	}
}

// releaseAll gives back what the instance holds outside the domain, after its processes have ended.
func (m *Machine) releaseAll() {
	s := &m.allocation
	if s.giveUp.IsZero() {
		s.giveUp, s.due, s.idle = m.env.Now.Add(releasePatience), time.Time{}, false
	}
	switch {
	case m.reached(s.giveUp):
		for _, a := range api.Sorted(m.record.Allocated) {
			m.warnOfLeak(a, "its device did not answer for "+releasePatience.String())
		}
		m.change().Allocated, s.call = nil, None // The write that this asks for brings the next Step.
	case m.allocationsDue():
		m.reconcileAllocations()
	}
}

func (m *Machine) warnOfLeak(a Allocated, cause string) {
	m.emit(api.EventAllocationInDoubt, "cannot tell whether an allocation of waveform "+a.Waveform+" is still held, as "+cause+". Restarting the device would free it")
}

// inspected brings the record up to what the devices say, and picks the next call.
func (m *Machine) inspected(d Done) {
	if d.Outcome == aborted {
		return
	}
	r, s := &m.record, &m.allocation
	for device, reading := range api.Sorted(d.Devices) {
		if reading.Tuners != nil && !reflect.DeepEqual(reading.Tuners, r.DeviceTuners[device]) {
			m.change().DeviceTuners = withEntry(r.DeviceTuners, device, reading.Tuners)
		}
		m.dropAllocated(func(a Allocated) bool {
			return a.Device == device && (reading.Gone && a.Object != "" || reading.Object != "" && reading.Object != a.Object)
		})
	}
	for _, a := range api.Sorted(r.Allocated) {
		if reading := d.Devices[a.Device]; reading.Object != "" {
			m.putAllocated(m.compare(a, reading))
		}
	}
	m.dropAllocated(func(a Allocated) bool { return a.Call == None && a.Serial == 0 && !r.wantsAllocation(a.Key) })

	if r.Calling().Call == None && (m.orderRelease(d.Devices) || m.orderAllocation(d.Devices)) {
		return
	}
	s.due = m.env.Now.Add(recheckPeriod)
	// Only what a device holds of its own plain capacities needs no watching.
	s.idle = !r.HasTuners() && len(r.Allocated) == len(r.wantedAllocations()) && !slices.ContainsFunc(r.wantedAllocations(), func(a model.Allocation) bool {
		return a.Device != "" || r.Allocated[a.Key].Serial == 0 || r.Allocated[a.Key].Call != None
	})
}

func (r *Record) wantsAllocation(key string) bool {
	return slices.ContainsFunc(r.wantedAllocations(), func(a model.Allocation) bool { return a.Key == key })
}

// orderRelease takes listeners first, since a device drops them with their controller.
func (m *Machine) orderRelease(devices map[string]DeviceReading) bool {
	for _, listeners := range []bool{true, false} {
		for key, a := range api.Sorted(m.record.Allocated) {
			if reading := devices[a.Device]; a.Listens == listeners && !m.record.wantsAllocation(key) && reading.Object != "" {
				m.orderCall(Deallocate, a, reading)
				return true
			}
		}
	}
	return false
}

// orderAllocation takes controllers first, so that listeners find them.
func (m *Machine) orderAllocation(devices map[string]DeviceReading) bool {
	for _, listeners := range []bool{false, true} {
		for _, wanted := range m.record.wantedAllocations() {
			a, tried := m.record.Allocated[wanted.Key]
			reading, read := devices[wanted.Device]
			if wanted.Listens != listeners || wanted.Properties == nil || !read || a.Serial != 0 || a.Uncertain || tried && m.env.Now.Before(a.Since.Add(recheckPeriod)) {
				continue
			}
			a.Allocation = wanted
			switch {
			case reading.Object == "" && wanted.Device == "": // Its health check decides what becomes of it.
			case reading.Object == "":
				a.Object, a.Refusal = "", "cannot be reached: "+reading.Cause
				m.putAllocated(a)
			case reading.lists(wanted.TunerID):
				// The id has the waveform's name, so it is left from an instance that was lost with its node.
				m.putAllocated(Allocated{Allocation: wanted, Object: reading.Object, Serial: m.env.Now.UnixNano()})
			default:
				m.orderCall(Allocate, a, reading)
				return true
			}
		}
	}
	return false
}

func (m *Machine) orderCall(call Action, a Allocated, reading DeviceReading) {
	a.Call, a.Object, a.Before, a.Since = call, reading.Object, reading.Capacities, m.env.Now.UTC()
	m.putAllocated(a)
	m.allocation.call = call
}

// called takes the result of an Allocate or a Deallocate.
func (m *Machine) called(d Done) {
	a := m.record.Calling()
	a.Since, m.allocation.due = m.env.Now.UTC(), time.Time{}
	switch {
	case d.Outcome == OK:
		a = m.tookEffect(a)
	case d.Outcome != Impossible:
		m.log("a call to a device has no answer", "call", a.Call, "for", a.Waveform, "error", d.Err)
	case a.Call == Allocate:
		a.Call, a.Before, a.Refusal = None, nil, d.Cause
	case a.TunerID == "":
		m.warnOfLeak(a, "its device "+d.Cause)
		a = m.tookEffect(a)
	}
	m.putAllocated(a)
}

// tookEffect returns an allocation as it is after its call has succeeded.
func (m *Machine) tookEffect(a Allocated) Allocated {
	done := Allocated{Allocation: a.Allocation, Object: a.Object}
	if a.Call == Allocate {
		done.Serial = m.env.Now.UnixNano()
	}
	return done
}
