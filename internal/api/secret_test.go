package api

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestWhatIsWrongWithAComponentsSecrets(t *testing.T) {
	ref := SecretSpec{Name: "db"}.Ref()
	validate := func(s SecretSettings, unknown ...Path) []Problem {
		c := Component{Command: []string{"rx"}, Env: map[string]string{"TAKEN": ""}, SecretSettings: s}
		if s.SecretFiles["RH_KEY"] != "" {
			c.Command = append(c.Command, "$(RH_KEY)")
		}
		return Spec{Waveform: &WaveformSpec{Name: "w", Components: map[string]Component{"c": c}}}.Validate(unknown)
	}
	type refs = map[string]SecretRef
	assert.Empty(t, validate(SecretSettings{refs{"A": ref}, refs{"RH_KEY": ref}}))
	assert.Empty(t, validate(SecretSettings{Secrets: refs{"A": ""}}, Path{"components", "c", "secrets", "A"}))

	many := refs{}
	for n := range MaxSecretUses + 1 {
		many[strings.Repeat("A", n+1)] = ref
	}
	for message, settings := range map[string]SecretSettings{
		"not the ref of a secret":     {Secrets: refs{"A": "hunter2"}},
		"write rh_secret.NAME.ref":    {SecretFiles: refs{"A": "rh_secret:hunter2"}},
		"also in the component's env": {SecretFiles: refs{"TAKEN": ref}},
		"in both secrets and":         {refs{"A": ref}, refs{"A": ref}},
		"on a command line":           {Secrets: refs{"RH_KEY": ref}},
		"not a variable name":         {SecretFiles: refs{"../x": ref}},
		"is set by the agent":         {SecretFiles: refs{VarNode: ref}},
		"the limit is 64":             {Secrets: many},
	} {
		problems := validate(settings)
		require.Len(t, problems, 1, message)
		assert.Contains(t, problems[0].Message, message)
		assert.NotContains(t, problems[0].Message, "hunter2")
	}
}

func TestASecretsValueHasLimits(t *testing.T) {
	assert.Empty(t, CheckSecretValue(strings.Repeat("x", MaxSecretBytes)))
	assert.Len(t, CheckSecretValue(strings.Repeat("x", MaxSecretBytes+1)), 1)
	assert.Len(t, CheckSecretValue(""), 1)
}
