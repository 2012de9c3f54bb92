package client

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/internal/token"
)

func TestParseEndpoint(t *testing.T) {
	for endpoint, want := range map[string]string{
		"https://node:1/": "node:1", "node": "node:7421", "https://[::1]": "[::1]:7421", "127.0.0.1:9": "127.0.0.1:9",
		"http://node:1": "", "https://": "", "https://node/v1": "", "https://me@node": "", "node:port": "",
	} {
		got, err := ParseEndpoint(endpoint)
		assert.Equal(t, want, got, endpoint)
		assert.Equal(t, want == "", err != nil, endpoint)
	}
}

func TestASettingWinsOverTheEnvironment(t *testing.T) {
	text := func(secret string) string {
		return token.Token{Role: token.Viewer, Authority: token.Fingerprint(nil), Secret: secret}.Text()
	}
	file := filepath.Join(t.TempDir(), "token")
	require.NoError(t, os.WriteFile(file, []byte(text("file")), 0o600))
	t.Setenv("RH_TOKEN", text("env"))
	t.Setenv("RH_ENDPOINT", "127.0.0.1:1")

	c, err := FromSettings(Settings{})
	require.NoError(t, err)
	assert.Equal(t, []string{"127.0.0.1:1", text("env")}, []string{c.endpoints.String(), c.bearer})
	c, err = FromSettings(Settings{Endpoint: "127.0.0.1:2", TokenFile: file})
	require.NoError(t, err)
	assert.Equal(t, []string{"127.0.0.1:2", text("file")}, []string{c.endpoints.String(), c.bearer})
}
