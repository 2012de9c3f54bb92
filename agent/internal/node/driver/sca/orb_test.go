package sca

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/agent/internal/node/driver"
	"terraform-provider-rh/agent/internal/process"
	"terraform-provider-rh/internal/api"
)

func TestWhichORBConfigurationAComponentGets(t *testing.T) {
	account, err := process.LookupAccount("")
	require.NoError(t, err)
	// Not t.TempDir, which the account could not enter.
	dir, err := os.MkdirTemp("", "rh-orb")
	require.NoError(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	require.NoError(t, os.Chmod(dir, 0o755))
	for _, name := range []string{"agent", "shipped", "argument"} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte("endPoint = giop:tcp::\nid = "+name), 0o644))
	}
	require.NoError(t, os.WriteFile(filepath.Join(dir, "private"), []byte("secret"), 0o000))
	t.Setenv("OMNIORB_CONFIG", filepath.Join(dir, "agent"))
	d := New(driver.Node{Dir: dir, Account: account})

	configure := func(path string, properties ...api.Property) (string, error) {
		r := redhawkRecord(model.Launch{Program: api.Program{Properties: properties}})
		r.Env = map[string]string{"OMNIORB_CONFIG": path}
		spec := process.Spec{Dir: dir, Account: account, Env: map[string]string{"OMNIORB_CONFIG": path, "ORBendPointNoPublish": "giop:tcp::"}}
		err := d.configureORB(spec, r)
		if err != nil {
			return "", err
		}
		assert.Equal(t, "giop:tcp:127.0.0.1:", spec.Env["ORBendPoint"])
		assert.NotContains(t, spec.Env, "ORBendPointNoPublish")
		for _, pair := range r.parameters("IOR:00", nil) {
			assert.NotContains(t, pair[0], "-ORB")
		}
		content, err := spec.ReadFile(spec.Env["OMNIORB_CONFIG"], 100)
		return string(content), err
	}
	for path, want := range map[string]string{"": "# endPoint = giop:tcp::\nid = agent", "shipped": "# endPoint = giop:tcp::\nid = shipped", os.DevNull: ""} {
		got, err := configure(path)
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
	got, err := configure("shipped", stringProperty("-ORBconfigFile", "argument", true), stringProperty("-ORBendPoint", "giop:tcp::", true))
	require.NoError(t, err)
	assert.Equal(t, "# endPoint = giop:tcp::\nid = argument", got)

	for path, want := range map[string]string{"absent": "No such file", "private": "Permission denied", "/dev/zero": "larger than"} {
		_, err := configure(path)
		assert.ErrorContains(t, err, want)
	}
}
