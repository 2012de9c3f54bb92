package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestInspect(t *testing.T) {
	sdrroot := t.TempDir()
	t.Setenv("SDRROOT", sdrroot)
	for name, content := range map[string]string{
		"dom/w.xml": `<softwareassembly name="wave&#x9b;"><componentfiles><componentfile id="f"><localfile name="/c.spd.xml"/></componentfile></componentfiles>
<partitioning><componentplacement><componentfileref refid="f"/><componentinstantiation id="one"/></componentplacement></partitioning></softwareassembly>`,
		"dom/c.spd.xml":  `<softpkg type="sca_non_compliant"><implementation id="sh"><code type="Executable"><localfile name="run"/><entrypoint>run</entrypoint></code></implementation></softpkg>`,
		"dev/n.xml":      `<deviceconfiguration name="rack"/>`,
		"dev/broken.xml": "<deviceconfiguration>\n<",
	} {
		disk := filepath.Join(sdrroot, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(disk), 0o755))
		require.NoError(t, os.WriteFile(disk, []byte(content), 0o644))
	}
	run := func(args ...string) (string, error) {
		var out strings.Builder
		cmd := inspectCommand()
		cmd.SetOut(&out)
		cmd.SetErr(&out)
		cmd.SetArgs(args)
		err := cmd.Execute()
		return out.String(), err
	}

	out, err := run("/w.xml")
	require.NoError(t, err)
	assert.Contains(t, out, "wave\uFFFD")
	assert.Contains(t, out, `c.spd.xml:1: the implementation "sh" cannot be used: /run is not installed`)

	out, err = run("/n.xml", "--json")
	require.NoError(t, err)
	assert.Contains(t, out, `"name": "rack"`)

	_, err = run("/broken.xml")
	assert.ErrorContains(t, err, "broken.xml:2: not well-formed")
	_, err = run("/n.xml", "--sdrroot", t.TempDir())
	assert.ErrorContains(t, err, "no such file")
}
