package state

import (
	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/internal/api"
)

// ApplicationOf returns what an instance is told of its waveform. It is empty unless that is a REDHAWK component.
func (w *Waveform) ApplicationOf(in *Instance) model.Application {
	if in.Launch == nil {
		return model.Application{}
	}
	v := w.versionOf(in)
	if v == nil || v.Spec.Assembly == nil {
		return model.Application{}
	}
	return v.Application()
}

// Application describes a version that has an Assembly.
func (v *Version) Application() model.Application {
	a := v.Spec.Assembly
	return model.Application{ID: a.ID, Profile: a.Profile, Files: v.Spec.SourceHashes[api.ProfilesKey], Unaware: a.Unaware}
}

// MembersBeside returns the REDHAWK components of the version that an instance belongs to.
func (w *Waveform) MembersBeside(in *Instance) []model.Member {
	members, v := []model.Member{}, w.versionOf(in)
	if v == nil {
		return members
	}
	for name, c := range api.Sorted(v.Spec.Components) {
		if c.Program != nil {
			member := w.MemberOf(v, name)
			if live := w.Live(name); live != nil && c.SpeaksCORBA() && live.Status.IsInFirstLaunch() {
				member.IOR, member.Awaited = live.Registered, live.Registered == ""
			}
			members = append(members, member)
		}
	}
	return members
}

// MemberOf describes a REDHAWK component of a version.
func (w *Waveform) MemberOf(v *Version, name string) model.Member {
	program := v.Spec.Components[name].Program
	member := model.Member{ID: program.ID, NameBinding: program.NameBinding, Profile: program.Profile, Implementation: v.Choices[name].ID, Node: v.Placement[name]}
	if live := w.Live(name); live != nil {
		member.PID, member.IOR, member.Started = w.ProcessOf(live).Status.PID, live.Status.IOR, live.Status.Started
	}
	return member
}
