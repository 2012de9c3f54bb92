package schedule

import (
	"strings"

	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/internal/api"
)

// checkSecrets refuses a waveform that names a secret which is not there for it.
func (v *View) checkSecrets(p api.Proposal) error {
	for name, c := range api.Sorted(p.Waveform.Components) {
		for _, use := range c.SecretUses() {
			if use.Ref == "" { // It is not known until apply.
				continue
			}
			err := v.checkSecretUse(p, name, use)
			if err != nil {
				return err.At(use.Path(name)...)
			}
		}
	}
	return nil
}

func (v *View) checkSecretUse(p api.Proposal, component string, use api.SecretUse) *api.Error {
	wanted := use.Ref.Spec()
	spec, planned := v.plan.poolSpecs[state.ResourceKey(api.KindSecret, wanted.Name)]
	if !planned {
		stored, _ := v.sch.Resource(api.KindSecret, wanted.Name)
		spec = stored.Spec
	}
	// An earlier version, or a secret that has retired, still serves the waveforms that used it before.
	usedBefore := p.Prior.ID != "" && v.sch.Held.ByTopic[state.TopicUsesVersion(use.Ref)][state.ResourceKey(p.Kind, p.Name)]
	switch {
	case !use.InFile && strings.ContainsRune(v.sch.SecretValue(use.Ref), 0):
		return api.Errorf(api.CodeInvalid, "The secret %s holds a NUL character, which no variable can. Give it to %s through secret_files.", wanted.Name, component)
	case usedBefore:
	case spec.Secret == nil:
		return api.Errorf(api.CodeInvalid, "%s needs the secret %s, which does not exist or is destroyed. If it is in this configuration, "+
			"refer to it as rh_secret.NAME.ref, so that it is planned first.", component, wanted.Name)
	case spec.Secret.Ref() != use.Ref:
		return api.Errorf(api.CodeInvalid, "%s needs version %d of the secret %s, which is at version %d. Refer to it as rh_secret.NAME.ref, and run plan again.",
			component, *wanted.Version, wanted.Name, api.Value(spec.Secret.Version, 1))
	}
	return nil
}

// checkSecretValue keeps a ref from standing for two values, as when a secret is replaced or goes back to an
// earlier version. Those who use it would keep the old value, with nothing in any plan to show that.
func (sch *Scheduler) checkSecretValue(change api.Change) error {
	ref := change.Secret.Ref()
	stored := sch.SecretValue(ref)
	now, _ := sch.Resource(change.Kind, change.Name)
	if stored == "" || stored == change.SecretValue || now.SecretRef == ref {
		return nil
	}
	sch.RefreshAllocations()
	return api.Errorf(api.CodeInvalid, "Version %d of the secret %s is still used by %s, with another value. Give value_wo_version a number that is not in use.",
		*ref.Spec().Version, change.Name, state.JoinKeys(sch.Held.ByTopic[state.TopicUsesVersion(ref)])).At("value_wo_version")
}
