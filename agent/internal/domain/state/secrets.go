package state

import (
	"maps"

	"terraform-provider-rh/internal/api"
)

// Secret is an rh_secret. Like a Node, it retires if it is destroyed while in use.
type Secret struct {
	Ref     api.Ref        `json:"ref"`
	Spec    api.SecretSpec `json:"spec"`
	Retired bool           `json:"retired,omitempty"`
	// Values has that of the Spec, and each earlier one for as long as a waveform runs with it or may roll back to it.
	Values map[api.SecretRef]string `json:"values"`
}

func (s *Secret) identity() (api.Ref, bool) { return s.Ref, s.Retired }
func (s *Secret) retire()                   { s.Retired = true }

// set leaves the value of a version that exists as it is, since no plan has shown whom a new one would restart.
func (s *Secret) set(ref api.Ref, change api.Change, before resourceRecord) {
	*s = Secret{Ref: ref, Spec: *change.Secret, Values: map[api.SecretRef]string{change.Secret.Ref(): change.SecretValue}}
	old, exists := before.(*Secret)
	if exists {
		maps.Copy(s.Values, old.Values)
	}
}

func (s *Secret) describe(_ *DB, resource *api.Resource) {
	resource.Secret, resource.SecretRef = &s.Spec, s.Spec.Ref()
}

// TopicUsesVersion is the topic of the users of one version of a secret.
func TopicUsesVersion(ref api.SecretRef) string { return "uses " + string(ref) }

// SecretValue returns the value of a version, or "" if the domain does not have it.
func (db *DB) SecretValue(ref api.SecretRef) string {
	return api.Value(db.Secrets.Rows[ref.Spec().Name], Secret{}).Values[ref]
}

// sweepSecretValues forgets the earlier values that have lost their last user.
func (db *DB) sweepSecretValues() {
	for name, s := range db.Secrets.Rows {
		if len(s.Values) == 1 && !s.Retired {
			continue
		}
		db.RefreshAllocations()
		kept := maps.Clone(s.Values)
		maps.DeleteFunc(kept, func(ref api.SecretRef, _ string) bool {
			return (s.Retired || ref != s.Spec.Ref()) && len(db.Held.ByTopic[TopicUsesVersion(ref)]) == 0
		})
		if len(kept) < len(s.Values) {
			db.Secrets.Change(name, func(s *Secret) { s.Values = kept })
		}
	}
}
