package domain

import (
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/internal/api"
)

func secretVersion(version int64) *api.SecretSpec {
	return &api.SecretSpec{Name: "db", Version: &version}
}

func (w *world) planSecret(run string, version int64, value string) api.Change {
	p := w.destruction(api.KindSecret, "db")
	p.Secret = secretVersion(version)
	change := w.plan(run, p)
	change.SecretValue = value
	return change
}

func (w *world) setSecret(version int64, value string) {
	w.begin(w.planSecret("secret", version, value))()
}

// storedValues returns the values of the secret as a restart would find them.
func (w *world) storedValues() []string {
	return slices.Sorted(maps.Values(api.Value(w.reloaded().State.Secrets.Rows["db"], state.Secret{}).Values))
}

// inWorldWithSecrets has a node that takes secrets, although a fake one isolates nothing.
func inWorldWithSecrets(t *testing.T, test func(*world)) {
	inWorld(t, map[string]float64{"a": 4}, func(w *world) {
		w.apply(w.proposal(api.Spec{Node: &api.NodeSpec{Name: "a", AllowExposedSecrets: new(true)}}))
		test(w)
	})
}

func usingSecret(command, name string, version int64) api.Spec {
	spec := running(command, name, 0.1)
	c := spec.Waveform.Components["c"]
	c.Secrets = map[string]api.SecretRef{"PASSWORD": secretVersion(version).Ref()}
	spec.Waveform.Components["c"] = c
	return spec
}

func TestAnEarlierValueLastsAsLongAsItsUsers(t *testing.T) {
	inWorldWithSecrets(t, func(w *world) {
		w.setSecret(1, "one")
		w.apply(w.proposal(usingSecret("run", "w", 1)))
		w.setSecret(1, "ignored")
		w.setSecret(2, "two")
		require.NotNil(w, w.begin(w.plan("fails", w.proposal(usingSecret(crashes, "w", 2))))().Failure)
		assert.Equal(w, []string{"one", "two"}, w.storedValues())

		_, err := w.preview("late", w.proposal(usingSecret("run", "late", 1)))
		assert.ErrorContains(w, err, "needs version 1 of the secret db, which is at version 2")
		_, err = w.d.Submit(w.Context(), "back", w.planSecret("back", 1, "not one"))
		assert.ErrorContains(w, err, "Version 1 of the secret db is still used by waveform w")

		w.apply(w.proposal(usingSecret("run", "w", 2)))
		assert.Equal(w, []string{"two"}, w.storedValues())
	})
}

func TestASecretThatIsDestroyedInUseRetires(t *testing.T) {
	inWorldWithSecrets(t, func(w *world) {
		w.setSecret(1, "one")
		w.apply(w.proposal(usingSecret("run", "w", 1)))
		saved := w.plan("saved", w.proposal(usingSecret("run", "late", 1)))
		destroy := func() {
			assert.Len(w, w.begin(api.Change{Proposal: w.destruction(api.KindSecret, "db")})().Warnings, 1)
		}
		destroy()
		_, err := w.d.Submit(w.Context(), "late", saved)
		assert.ErrorContains(w, err, "needs the secret db, which does not exist or is destroyed")
		w.apply(w.proposal(usingSecret("changed", "w", 1)))

		_, err = w.d.Submit(w.Context(), "replaced", w.planSecret("replaced", 1, "another"))
		assert.ErrorContains(w, err, "with another value")
		w.setSecret(1, "one")
		destroy()
		w.apply(w.destruction(api.KindWaveform, "w"))
		assert.Empty(w, w.reloaded().State.Secrets.Rows)
	})
}

func TestWhatCannotHaveASecretIsRefused(t *testing.T) {
	inWorldWithSecrets(t, func(w *world) {
		_, err := w.preview("run", w.proposal(usingSecret("run", "w", 1)))
		assert.ErrorContains(w, err, "does not exist")
		secret := w.planSecret("run", 1, "a\x00b")
		waveform := w.plan("run", w.proposal(usingSecret("run", "w", 1)))
		w.begin(secret)()
		_, err = w.d.Submit(w.Context(), "nul", waveform)
		assert.ErrorContains(w, err, "holds a NUL character")

		w.d.config.Encrypted = func() bool { return false }
		_, err = w.d.Submit(w.Context(), "plain", secret)
		assert.ErrorContains(w, err, "takes no secret until it is encrypted")
	})
}
