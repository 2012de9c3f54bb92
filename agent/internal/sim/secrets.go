package sim

import (
	"terraform-provider-rh/agent/internal/node/supervise"
	"terraform-provider-rh/internal/api"
)

const secretName = "password"

// valueOf gives each version of the secret a value of its own.
func valueOf(ref api.SecretRef) string { return "the value of " + string(ref) }

// latestSecret gives a component the version that was last applied, if the secret exists. A component keeps
// its version until it is written anew, so that earlier ones stay in use.
func (w *world) latestSecret() (settings api.SecretSettings) {
	for _, u := range w.users {
		if u.config.Secret != nil {
			settings.Secrets = map[string]api.SecretRef{"PASSWORD": u.config.Secret.Ref()}
		}
	}
	return settings
}

// fetchSecrets checks that the domain has what a launch needs, also in a rollback or a replacement.
func (m *machine) fetchSecrets(r supervise.Record) supervise.Done {
	w := m.w
	if !r.HasSecrets() {
		return supervise.Done{}
	}
	if w.leader == nil || m.cut {
		return supervise.Done{Outcome: supervise.Later}
	}
	secrets, err := w.leader.core.Secrets(m.name, r.Waveform, r.ID)
	if api.HasCode(err, api.CodeForbidden) {
		return supervise.Failure(err)
	}
	for _, use := range r.SecretUses() {
		if secrets.Values[use.Ref] != valueOf(use.Ref) {
			w.fail("the domain has lost %s, which %s/%s needs: %v", use.Ref, r.Waveform, r.Component, err)
		}
	}
	w.Work["secrets fetched"]++
	return supervise.Done{}
}
