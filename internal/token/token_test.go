package token

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
)

var sample = Token{Role: Planner, Authority: Fingerprint([]byte("ca")), Secret: "SECRET234"}

func TestATokenFileReadsTheSameHoweverItWasSaved(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sample.Text() + "\r\n")
	require.NoError(t, err)
	for _, content := range []string{sample.Text(), sample.Text() + "\n", "\ufeff " + sample.Text() + "\r\n\r\n", utf16} {
		path := filepath.Join(t.TempDir(), "token")
		require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
		got, err := ReadFile(path)
		require.NoError(t, err)
		assert.Equal(t, sample, got)
	}
}

func TestAMalformedTokenIsNotEchoed(t *testing.T) {
	_, err := Parse(sample.Text()[1:])
	require.ErrorContains(t, err, "malformed")
	assert.NotContains(t, err.Error(), sample.Secret)
}
