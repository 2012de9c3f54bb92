package api

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestImportIDsAreReadAsTheyAreWritten(t *testing.T) {
	for text, want := range map[string]ImportID{
		"pid/red-1/7,12":    {Node: "red-1", PIDs: []int{7, 12}},
		"redhawk/rx 1":      {Application: "rx 1"},
		"redhawk/DEV/a/b_1": {Domain: "DEV", Application: "a/b_1"},
	} {
		id, err := ParseImportID(text)
		require.NoError(t, err)
		assert.Equal(t, want, id)
		assert.Equal(t, text, id.String())
	}
	for _, text := range []string{"pid/a", "pid/a/", "pid//1", "pid/a/0", "pid/a/-1", "pid/a/1,", "pid/a/99999999999", "redhawk/", "redhawk/a/", "/"} {
		_, err := ParseImportID(text)
		assert.True(t, HasCode(err, CodeInvalid), text)
	}
}

func TestALiteralArgumentExpandsToItself(t *testing.T) {
	for _, text := range []string{"$(RH_NODE)", "$$(RH_NODE)", "a$$$(RH_X)$(RH_Y)", "$(HOME)", "$"} {
		expanded, missing := Expand(Literal(text), nil)
		assert.Equal(t, text, expanded)
		assert.Empty(t, missing)
	}
}
