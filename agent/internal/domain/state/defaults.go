package state

import (
	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/internal/api"
)

// updateDefaults gives the instances that an earlier release stored this one's defaults for restarts
// and checks. Otherwise they would wait for the waveform's next change, which may never come.
func (w *Waveform) updateDefaults() {
	v := w.Target()
	if v == nil {
		return
	}
	for part, id := range v.Instances {
		in := w.Instances[id]
		if in == nil || in.IsHost() || in.Policy.MaxRestarts != nil || in.Policy.Health.Enabled() {
			continue
		}
		policy := model.PolicyOf(v.Spec, api.ComponentName(part))
		in.Policy.Restart, in.Policy.MaxRestarts, in.Policy.Health = policy.Restart, policy.MaxRestarts, policy.Health
	}
}
