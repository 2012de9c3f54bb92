package schedule

import (
	"fmt"
	"maps"
	"slices"

	"terraform-provider-rh/agent/internal/domain/schedule/placement"
	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/internal/api"
)

const aggregateDeviceID = "IDL:CF/AggregateDevice:1.0"

// admitDevice lets a device run on its node whatever that requires of the components that it takes.
func (v *View) admitDevice(unit *placement.Unit, spec *api.WaveformSpec) {
	if spec != nil && spec.Kind() == api.KindDevice && len(spec.Nodes) == 1 {
		unit.Requires = v.NodeInfo(spec.Nodes[0]).Spec().DeployerRequires
	}
}

// chainParents changes the revision of a part of a composite device along with its parent's, as it is restarted with that.
func chainParents(v *state.Version, key string) {
	own, devices := maps.Clone(v.Revisions), v.Spec.Devices()
	for name := range devices {
		for _, ancestor := range v.Spec.Ancestors(name) {
			v.Revisions[name] = state.KeyedHash(key, []string{v.Revisions[name], own[ancestor]})
		}
	}
}

// checkParent refuses a device whose parent, in another rh_device, could not take it as a part.
func (v *View) checkParent(next *state.Version) *api.Error {
	for name, d := range api.Sorted(next.Spec.Devices()) {
		if d.Parent.Waveform == "" || v.plan.deferred[d.Parent.Waveform] {
			continue
		}
		refuse := func(format string, args ...any) *api.Error {
			return api.Errorf(api.CodeInvalid, "The parent %s "+format, append([]any{d.Parent.Waveform}, args...)...).At("parent")
		}
		other := v.latest(api.KindWaveform, d.Parent.Waveform)
		if other == nil || other.Waveform.Kind() != api.KindDevice {
			return refuse("is no device of the domain. If it is in this configuration, refer to it as rh_device.NAME.name, so that it is planned first.")
		}
		parent, exists := other.Waveform.Devices()[d.Parent.Port]
		switch {
		case !exists:
			return refuse("has no device %.80q; it has %s.", d.Parent.Port, state.JoinKeys(other.Waveform.Devices()))
		case !parent.Supports(aggregateDeviceID):
			return refuse("is no composite device: its SCD does not have %s.", aggregateDeviceID)
		case other.Placement[d.Parent.Port] != next.Placement[name]:
			return refuse("is on %s, and a part must be on the same node.", other.Placement[d.Parent.Port])
		}
	}
	return nil
}

// deviceUsers returns the keys of the workloads in the view that use the rh_device with a name.
func (v *View) deviceUsers(name string) []string {
	w := v.sch.Waveforms.Rows[name]
	if w == nil || w.Current == nil || w.Current.Spec.Kind() != api.KindDevice {
		return nil
	}
	var users []string
	for _, allocations := range api.Sorted(maps.Collect(v.About(state.TopicUses(api.KindDevice, name)))) {
		// One that the plan has yet to create is not disturbed, and what one that it leaves to the apply will use is not known.
		if user := allocations[0].Waveform; v.sch.Waveforms.Rows[user.Name] != nil && !v.plan.deferred[user.Name] {
			users = append(users, state.ResourceKey(user.Kind(), user.Name))
		}
	}
	return users
}

// warnOfDeviceUsers names those whom the restart of a device would disturb.
func (pl *planner) warnOfDeviceUsers(planned map[string]string) {
	users := pl.view.deviceUsers(pl.Name)
	if len(users) == 0 || pl.Prior.ID == "" {
		return
	}
	var restarted []string
	current := pl.sch.Waveforms.Rows[pl.Name].Current
	for name, revision := range api.Sorted(current.Revisions) {
		if planned[name] != revision {
			restarted = append(restarted, state.DeviceRadio(current.Spec, name))
		}
	}
	if len(restarted) > 0 {
		pl.warn("A restart of device "+pl.Name+" disturbs its users", nil, "This change restarts or ends %s. The device is used by: %s.\n\n"+
			"They have to do without it meanwhile. When it is back, their allocations and connections are made again, and its parts are restarted.",
			placement.Abridge(restarted), placement.Abridge(users))
	}
}

// warnOfDestroyInUse cannot refuse, as the plan may yet take the users off the device.
func (sch *Scheduler) warnOfDestroyInUse(request api.PreviewRequest) []api.Warning {
	users := sch.ViewOfRun(request.Run).deviceUsers(request.Name)
	if len(users) == 0 {
		return nil
	}
	return []api.Warning{state.Warning("Device "+request.Name+" is in use", nil,
		"It is used by: %s. Unless this plan also destroys those or takes them off it, the apply refuses to destroy it.", placement.Abridge(users))}
}

// CheckDestroy refuses the destroy of a device that others would go on using. Terraform destroys a dependency
// before it updates its former dependents, so those that the same plan takes off it do not count. Nor
// does anybody if that plan creates the device anew, since they are then connected to the new one.
func (sch *Scheduler) CheckDestroy(p api.Proposal) error {
	after := sch.ProjectedView()
	if p.Kind != api.KindWaveform || sch.Ref(p.Kind, p.Name).ID != p.Prior.ID || len(after.deviceUsers(p.Name)) == 0 {
		return nil
	}
	memos := sch.newestFirst(maps.Keys(sch.MemosByName[state.ResourceKey(p.Kind, p.Name)]))
	i := slices.IndexFunc(memos, func(m *state.Memo) bool { return m.Empty() || m.Prior.ID == "" })
	if i >= 0 {
		if sch.Memos.Rows[state.MemoKey(memos[i].Run, p.Kind, p.Name, "")] != nil {
			return nil
		}
		after.overlay(sch.planned(memos[i].Run))
	}
	users := after.deviceUsers(p.Name)
	if len(users) == 0 {
		return nil
	}
	return api.Errorf(api.CodeInvalid, "Device %s is still used by: %s. Nothing was stopped. Destroy those or take them off it, in the same apply or before.", p.Name, placement.Abridge(users))
}

// kindOfName returns the kind of the resource that has a name, which among the waveforms may be a device.
func (sch *Scheduler) kindOfName(kind api.Kind, name string) api.Kind {
	if w := sch.Waveforms.Rows[name]; kind == api.KindWaveform && w != nil {
		return w.Kind()
	}
	return kind
}

// FindService returns the rh_device and the component of the first service that an end stands for. Both are empty if there is none.
func (v *View) FindService(end api.End) (name, component string) {
	if !end.IsService() {
		return "", ""
	}
	for _, d := range v.offeredDevices() {
		if d.Service && (end.Service != "" && d.Label == end.Service || d.Supports(end.ServiceType)) {
			return d.in.Name(), d.component
		}
	}
	return "", ""
}

// nodeOfService is "" while that is undecided.
func (v *View) nodeOfService(end api.End) (string, error) {
	name, component := v.FindService(end)
	if name == "" {
		return "", fmt.Errorf("no rh_device is a service with the name or the interface %.80q. If it is in this configuration, "+
			"put it in depends_on, so that it is planned first. Otherwise give it in bindings, or skip it", end.Service+end.ServiceType)
	}
	return v.latest(api.KindWaveform, name).Placement[component], nil
}

// kind tells a device from a waveform, also in a plan to destroy it.
func (pl *planner) kind() api.Kind {
	if pl.Waveform != nil {
		return pl.Waveform.Kind()
	}
	if w := pl.sch.Waveforms.Rows[pl.Name]; w != nil {
		return w.Kind()
	}
	return api.KindWaveform
}

// subject names what is planned at the start of a sentence.
func (pl *planner) subject() string { return pl.kind().Subject(pl.Name) }
