package profile_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"terraform-provider-rh/internal/profile"
)

const (
	sadFile = "dom/waveforms/w/w.sad.xml"
	spdFile = "dom/components/amp/amp.spd.xml"
	prfFile = "dom/components/amp/amp.prf.xml"
	dcdFile = "dev/nodes/n/DeviceManager.dcd.xml"
)

type tree = map[string]string

// sad has the instance "one" on line 4, and more on line 7.
func sad(instance, more string) string {
	return `<softwareassembly name="w">
<componentfiles><componentfile id="f"><localfile name="/components/amp/amp.spd.xml"/></componentfile></componentfiles>
<partitioning><componentplacement><componentfileref refid="f"/>
<componentinstantiation id="one" startorder="2">` + instance + `</componentinstantiation>
</componentplacement></partitioning>
<assemblycontroller><componentinstantiationref refid="one"/></assemblycontroller>
` + more + `</softwareassembly>`
}

func spd(implementation string) string {
	return `<softpkg><propertyfile><localfile name="amp.prf.xml"/></propertyfile><descriptor><localfile name="amp.scd.xml"/></descriptor>
<implementation id="cpp"><code type="Executable"><localfile name="cpp"/><entrypoint>cpp/amp</entrypoint></code>` + implementation + `</implementation></softpkg>`
}

func library(code, more string) string {
	return fmt.Sprintf(`<implementation id=%q><code type="SharedLibrary"><localfile name=%[1]q/></code>%s</implementation>`, code, more)
}

func needs(name string) string {
	return `<dependency><softpkgref><localfile name="/deps/` + name + `.spd.xml"/></softpkgref></dependency>`
}

func overrides(refs string) string { return "<componentproperties>" + refs + "</componentproperties>" }

var installed = tree{
	sadFile: sad("", ""),
	spdFile: spd(""),
	prfFile: `<properties>
<simple id="gain" type="float"><value>2</value><range min="0" max="10"/><kind kindtype="property"/></simple>
<simple id="label" type="string" commandline="true"><value/><kind kindtype="property"/></simple>
<simple id="serial" type="long" mode="readonly"><value>0x10</value></simple>
<simple id="fast" type="boolean"><value>True</value><kind kindtype="execparam"/></simple>
<struct id="band"><simple id="low" type="long"><value>1</value></simple><simple id="high" type="long"><value>9</value></simple></struct>
<structsequence id="hops"><struct id="hop"><simple id="at" type="long"><value>5</value></simple><simplesequence id="taps" type="short"/></struct></structsequence>
<struct id="alarm"><simple id="why" type="string"/><configurationkind kindtype="message"/></struct>
</properties>`,
	"dom/components/amp/amp.scd.xml": `<softwarecomponent><componenttype>resource</componenttype>
<componentfeatures><ports><uses usesname="out"/><provides providesname="in"/></ports></componentfeatures></softwarecomponent>`,
	"dom/components/amp/cpp/amp": "",
}

// install returns an SDRROOT with the installed files and these changes.
func install(t *testing.T, changes tree) string {
	t.Helper()
	sdrroot, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	files := maps.Clone(installed)
	maps.Copy(files, changes)
	for name, content := range files {
		disk := filepath.Join(sdrroot, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(disk), 0o755))
		require.NoError(t, os.WriteFile(disk, []byte(content), 0o644))
	}
	return sdrroot
}

func read(t *testing.T, changes tree) *profile.Waveform {
	t.Helper()
	w, err := profile.ReadSAD(install(t, changes), "/waveforms/w/w.sad.xml")
	require.NoError(t, err)
	return w
}

func remarks(list []profile.Remark) string {
	var text strings.Builder
	for _, r := range list {
		fmt.Fprintln(&text, r)
	}
	return text.String()
}
