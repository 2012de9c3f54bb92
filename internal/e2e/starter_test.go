package e2e

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestStarterConfigurationIsReadyToPlan(t *testing.T) {
	onEveryTerraform(t)
	f := newFleet(t, "a")
	w := f.workspace()
	w.file("sdr/dev/nodes/a.dcd.xml", `<deviceconfiguration name="a"/>`)
	w.file("sdr/dom/c/run", "#!/bin/sh\nexec sleep 3600\n")
	w.file("sdr/dom/c/c.scd.xml", standInSCD)
	w.file("sdr/dom/c/c.prf.xml", strings.Replace(standInPRF, "</properties>",
		`<simple id="for" type="string"><value>${file("x")} $${y} %{if} \&#10;}</value><kind kindtype="property"/></simple></properties>`, 1))
	w.file("sdr/dom/c/c.spd.xml", `<softpkg><propertyfile><localfile name="c.prf.xml"/></propertyfile><descriptor><localfile name="c.scd.xml"/></descriptor>`+
		implementation("sh", "Executable", "run", "")+`</softpkg>`)
	w.file("sdr/dom/${w}.sad.xml", `<softwareassembly name="1 &quot;${rx}"><componentfiles><componentfile id="f"><localfile name="/c/c.spd.xml"/></componentfile></componentfiles>
<partitioning><componentplacement><componentfileref refid="f"/><componentinstantiation id="DCE:1"><usagename>gen</usagename></componentinstantiation></componentplacement></partitioning>
<usesdevicedependencies><usesdevice id="radio &quot;${1}"/></usesdevicedependencies></softwareassembly>`)
	// So that the plan does not depend on the test machine's load.
	w.file("override.tf", "resource \"rh_node\" \"a\" {\n  thresholds = { ignore = true }\n}\n")
	sdrroot := filepath.Join(w.dir, "sdr")
	check := func(configuration string) {
		t.Helper()
		w.file("main.tf", configuration)
		w.must("fmt", "-check", "-diff")
		w.must("validate")
		planned, _ := w.save()
		assert.Equal(t, map[string]string{"1____rx_.gen": "a"}, planned.placements())
	}

	both := f.must("inspect", "--hcl", "--sdrroot", sdrroot, "/${w}.sad.xml", "/nodes/a.dcd.xml")
	check(both)

	// The suggested properties are right as they stand.
	before, suggested, _ := strings.Cut(both, "# properties")
	assert.Regexp(t, `frequency += 100`, suggested)
	assert.NotContains(t, suggested, "serial")
	check(before + "properties" + regexp.MustCompile(`(?m)^  # `).ReplaceAllString(suggested, "  "))

	// One file at a time, by ordinary paths.
	node := f.must("inspect", "--hcl", sdrroot+"/dev/nodes/a.dcd.xml")
	w.file("main.tf", node)
	w.apply()
	check(node + "\n" + f.must("inspect", "--hcl", "--resources-only", sdrroot+"/dom/${w}.sad.xml"))
}
