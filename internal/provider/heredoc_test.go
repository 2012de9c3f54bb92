package provider

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestCRLFIsRefusedOnlyWhereAHeredocWasSavedWithIt(t *testing.T) {
	t.Chdir(t.TempDir())
	written := component(`env = { DIAL = "ATD\r\n" }`)
	require.NoError(t, os.WriteFile("main.tf", []byte("locals {\r\n  a = \"ATD\\r\\n\"\r\n}\r\n"), 0o644))
	require.NoError(t, os.WriteFile("other.tf", []byte("locals {\n  b = <<END\nEND\n}\n"), 0o644))
	assert.Empty(t, validate(t, waveformResource(), written))

	require.NoError(t, os.MkdirAll(".terraform/modules/rx", 0o755))
	require.NoError(t, os.WriteFile(".terraform/modules/modules.json", []byte(`{"Modules": [{"Dir": ".terraform/modules/rx"}]}`), 0o644))
	require.NoError(t, os.WriteFile(".terraform/modules/rx/rx.tf", []byte("locals {\r\n  c = <<-END\r\n  ATD\r\n  END\r\n}\r\n"), 0o644))
	assert.Contains(t, validate(t, waveformResource(), written),
		"Invalid components.rx.env.DIAL: The text has Windows line ends (CRLF), as does the heredoc at .terraform/modules/rx/rx.tf:2.")
	assert.Contains(t, validate(t, waveformResource(), component(`env = { LINE = "take.iq\r" }`)), "Windows line ends", "as split leaves a line")
	assert.Empty(t, validate(t, waveformResource(), component(`env = { DIAL = "ATD\n" }`)))
}
