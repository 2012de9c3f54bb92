package schedule

import (
	"cmp"
	"slices"
	"strings"

	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/property"
)

// AllocationsOf returns the calls that give a version of w, which may be nil, what it was granted on devices.
func (sch *Scheduler) AllocationsOf(w *state.Waveform, v *state.Version) (allocations []state.DeviceAllocation) {
	if v == nil {
		return nil
	}
	for part, holding := range api.Sorted(v.Holdings) {
		for _, grant := range holding.Tuners() {
			if grant.Device && !v.Lost[part] {
				allocations = append(allocations, sch.grantedAllocations(v, part, grant)...)
			}
		}
	}
	for _, use := range api.Value(v.Spec.Assembly, api.Assembly{}).BoundUses {
		a := state.DeviceAllocation{Request: use.Key, Part: use.Component, Instance: v.Instances[use.Component]}
		a.Waveform, a.Device = w.Name, use.Reference
		allocations = append(allocations, sch.calls(a, use.Properties)...)
	}
	return allocations
}

// useOf returns the request behind one of a part's grants, with the id that its allocation has.
func useOf(spec api.WaveformSpec, part string, grant api.TunerGrant) api.DeviceUse {
	c := spec.Component(part)
	if grant.Uses {
		return c.Use(grant.Request)
	}
	use := api.DeviceUse{ID: grant.Request, Tuner: new(c.Tuners[grant.Request])}
	use.AllocationID = api.QualifiedID(api.RequestKey(part, use), spec.Name)
	return use
}

func (sch *Scheduler) grantedAllocations(v *state.Version, part string, grant api.TunerGrant) []state.DeviceAllocation {
	use := useOf(v.Spec, part, grant)
	a := state.DeviceAllocation{Request: api.RequestKey(part, use), Part: part, Radio: grant.Radio, Tuner: grant.Tuner}
	a.Waveform = v.Spec.Name
	var properties []api.Property
	switch {
	case grant.Uses:
		// The plan has matched it. If the device has changed since, the request keeps the calls that it has.
		var err error
		properties, err = property.Match(use.Wants, sch.CurrentView().device(grant.Radio).Allocations)
		if w := sch.Waveforms.Rows[v.Spec.Name]; err != nil && w != nil {
			return slices.DeleteFunc(slices.Clone(w.Allocations), func(had state.DeviceAllocation) bool { return had.Request != a.Request })
		}
		for i, p := range properties {
			if p.ID == property.ListenerAllocationID {
				properties[i] = property.ListenerAllocation(use.AllocationID, cmp.Or(sch.controllerOf(v, grant), use.ListensTo))
			}
		}
	case grant.Listens:
		properties = []api.Property{property.ListenerAllocation(use.AllocationID, sch.controllerOf(v, grant))}
	default:
		properties = []api.Property{property.TunerAllocation(use.AllocationID, *use.Tuner)}
	}
	return sch.calls(a, properties)
}

// controllerOf returns the allocation id that controls the tuner which a listener of v was granted, or "".
func (sch *Scheduler) controllerOf(v *state.Version, listener api.TunerGrant) (id string) {
	controls := func(grant api.TunerGrant) bool {
		return grant.Radio == listener.Radio && grant.Tuner == listener.Tuner && !grant.Listens
	}
	search := func(spec api.WaveformSpec, holdings api.Holdings) {
		for part, holding := range api.Sorted(holdings) {
			if i := slices.IndexFunc(holding.Tuners(), controls); i >= 0 {
				id = cmp.Or(id, useOf(spec, part, holding.Tuners()[i]).AllocationID)
			}
		}
	}
	search(v.Spec, v.Holdings)
	view := sch.CurrentView()
	for _, other := range view.usersOfDevice(listener.Radio, v.Spec.Name) {
		search(*other.Waveform, other.Holdings)
	}
	_, outsiders := view.deviceTuners(listener.Radio)
	for _, hold := range outsiders {
		if controls(hold.TunerGrant) {
			id = cmp.Or(id, hold.AllocationID)
		}
	}
	return id
}

// calls splits a request wherever a property comes again, as REDHAWK does, since a device takes each only once in a call.
func (sch *Scheduler) calls(request state.DeviceAllocation, properties []api.Property) (calls []state.DeviceAllocation) {
	groups := [][]api.Property{nil}
	for _, p := range properties {
		if _, again := property.Find(groups[len(groups)-1], p.ID); again {
			groups = append(groups, nil)
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], p)
	}
	for i, group := range groups {
		a, tuner := request, property.TunerUse(group)
		a.Allocation = model.Allocation{
			Waveform: a.Waveform, Device: a.Device, Properties: group,
			TunerID: tuner.AllocationID, Listens: tuner.Tuner != nil && api.Value(tuner.Tuner.Listen, false),
		}
		a.Key = strings.Join([]string{a.Waveform, a.Request, state.KeyedHash(sch.RevisionKey(), []any{i, a.Radio, a.Instance, a.Owner, a.Allocation})}, "/")
		calls = append(calls, a)
	}
	return calls
}

// MatchRequest returns the calls for an allocation that a component asks for by itself, on the first device that suits it.
func (sch *Scheduler) MatchRequest(owner *state.Instance, request nodeapi.AllocationRequest) ([]state.DeviceAllocation, error) {
	view := sch.CurrentView()
	reasons := view.unsuitableDevices("", api.DeviceUse{Wants: request.Wants})
	speaksAcross := func(node string) bool { return api.Value(view.NodeInfo(node).Spec().CORBAAddress, "") != "" }
	var clauses []string
	for _, d := range view.offeredDevices() {
		switch in := sch.DeviceInstance(d.radio); {
		case d.Service || slices.Contains(request.Except, d.radio):
		case in == nil || in.Status.IOR == "" || in.CannotObey():
			clauses = append(clauses, d.radio+" does not run")
		case len(request.References) > 0 && !slices.Contains(request.References, in.Status.IOR):
		case reasons[d.radio] != "":
			clauses = append(clauses, d.radio+" "+reasons[d.radio])
		case in.Node != owner.Node && (!speaksAcross(in.Node) || !speaksAcross(owner.Node)):
			clauses = append(clauses, d.radio+" is out of reach without a corba_address on both nodes")
		default:
			a := state.DeviceAllocation{Request: request.ID, Part: owner.Component, Radio: d.radio, Owner: owner.ID, OwnerRestarts: request.Restarts}
			a.Waveform = owner.Waveform
			properties, _ := property.Match(request.Wants, d.Allocations) // It is not among the unsuitable.
			id := property.TunerUse(properties).AllocationID
			tuners := sch.ReportOf(in).Tuners[""]
			if id != "" && (slices.ContainsFunc(sch.AllocationsOn(d.radio), func(other state.DeviceAllocation) bool { return other.TunerID == id }) ||
				slices.ContainsFunc(tuners, func(t api.TunerStatus) bool { return slices.Contains(t.AllocationIDs, id) })) {
				clauses = append(clauses, d.radio+" has that allocation id already")
				continue
			}
			return sch.calls(a, properties), nil
		}
	}
	return nil, api.Errorf(api.CodeNoFit, "%s", strings.Join(slices.Insert(clauses, 0, "no device suits the request"), "; "))
}
