package secrets

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var values = Values{"rh_secret:db:1": "hunter2", "rh_secret:db:2": "hunter2-rotated", "rh_secret:pem:1": "first line\nsecond line\n"}

func TestAValueIsMaskedHoweverItIsCut(t *testing.T) {
	for text, want := range map[string]string{
		"a hunter2 b hunter2\n":              "a [secret db] b [secret db]\n",
		"wrapped hunt\r\n  er2!":             "wrapped [secret db]!",
		"I: first line\nI: second line\n":    "I: [secret pem]\nI: [secret pem]\n",
		"base64 aHVudGVyMg==":                "base64 [secret db]==",
		"huhunter2 hunter and a last hunter": "hu[secret db] hunter and a last hunter",
	} {
		assert.Equal(t, want, values.Mask(text))
		for size := 1; size < len(text); size++ {
			var out []byte
			m := NewMasker(values)
			for piece := range slices.Chunk([]byte(text), size) {
				out = append(out, m.Write(piece)...)
			}
			assert.Equal(t, want, string(append(out, m.Flush()...)), "in pieces of %d", size)
		}
	}
	assert.Equal(t, "[secret db]", values.Mask("hunter2-rotated"))
}

func TestALineIsNotHeldBackForItsLastLetters(t *testing.T) {
	m := NewMasker(values)
	assert.Equal(t, "flush\n", string(m.Write([]byte("flush\n"))))
	assert.Equal(t, "[secret db] is the rest\n", string(m.Write([]byte("unter2 is the rest\n"))))
}

func TestANodeKeepsValuesEncryptedUntilItForgetsThem(t *testing.T) {
	dir := t.TempDir()
	reopen := func() *Store {
		s, err := Open(dir)
		require.NoError(t, err)
		return s
	}
	keep := func(v Values) { v["rh_secret:db:1"] = "hunter2" }
	require.NoError(t, reopen().Update("w", keep))
	assert.Equal(t, Values{"rh_secret:db:1": "hunter2"}, reopen().Of("w"))
	path := filepath.Join(dir, storeDir, "w")
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.NotContains(t, string(content), "hunter2")

	require.NoError(t, reopen().Update("w", func(v Values) { clear(v) }))
	assert.NoFileExists(t, path)

	require.NoError(t, reopen().Update("w", keep))
	require.NoError(t, os.Remove(filepath.Join(dir, keyName)))
	s, err := Open(dir)
	assert.ErrorContains(t, err, "node.key does not exist")
	require.NoError(t, s.Update("w", keep))
	assert.Len(t, reopen().Of("w"), 1)
}
