package profile_test

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/profile"
)

func setGain(c *profile.Component, value string) error {
	props := slices.Clone(c.Properties)
	props[0].Value = json.RawMessage(value)
	return c.SetProperties(props)
}

func TestSoftPackagesGiveABuildForEachPlatform(t *testing.T) {
	builds := read(t, tree{
		spdFile: spd(`<processor name="x86"/><processor name="x86_64"/>` + needs("dsp")),
		"dom/deps/dsp.spd.xml": "<softpkg>" + library("absent", "") + library("arm", `<processor name="armv7l"/>`) +
			library("64/lib.so", `<processor name="x86_64"/>`) + library("any", needs("base")) + library("never", "") + "</softpkg>",
		"dom/deps/base.spd.xml": "<softpkg>" + library("base/lib", "") + "</softpkg>",
		"dom/deps/arm":          "", "dom/deps/never": "", "dom/deps/64/lib.so": "\x7fELF", "dom/deps/any/__init__.py": "", "dom/deps/base/lib/x": "",
	}).Components[0].Builds
	require.Len(t, builds, 2)
	assert.Equal(t, api.Implementation{ID: "cpp", Key: "cpp", Processors: []string{"x86_64"}}, builds[0].Implementation)
	assert.Equal(t, map[string][]string{"LD_LIBRARY_PATH": {"deps/64"}}, builds[0].Paths)
	assert.Equal(t, "cpp#2", builds[1].Key)
	assert.Equal(t, []string{"deps/base/lib", "deps/any"}, builds[1].Libraries)
	assert.Equal(t, map[string][]string{"PYTHONPATH": {"deps"}, "LD_LIBRARY_PATH": {"deps/base/lib"}, "OCTAVE_PATH": {"deps/base/lib"}}, builds[1].Paths)
	assert.Equal(t, []string{"components/amp/amp.spd.xml", "components/amp/cpp", "deps/any", "deps/base/lib"}, slices.Sorted(maps.Keys(builds[1].Files)))
}

func TestMissing(t *testing.T) {
	for want, content := range map[string]string{
		"/deps/a.spd.xml is not installed":        spd(needs("a")),
		"/components/amp/cpp/x is not installed":  strings.Replace(spd(""), "cpp/amp", "cpp/x", 1),
		"it has no entrypoint":                    strings.Replace(spd(""), "cpp/amp", "", 1),
		`code of the type "Driver" cannot be run`: strings.Replace(spd(""), "Executable", "Driver", 1),
	} {
		w := read(t, tree{spdFile: content})
		assert.Equal(t, want, w.Components[0].Builds[0].Missing)
		assert.Contains(t, remarks(w.Remarks), want)
	}
}

func TestDependenciesFollowProperties(t *testing.T) {
	c := read(t, tree{spdFile: spd(`
<dependency><propertyref refid="DCE:8dcef419-b440-4bcf-b893-cab79b6024fb" value="__MATH__(100,gain,/)"/></dependency>
<dependency><propertyref refid="DCE:72c1c4a9-2bcf-49c5-bafd-ae2c1d567056" value="0.5"/></dependency>
<dependency><propertyref refid="width" value="__MATH__(1,high,=)"/></dependency>
<dependency><structref refid="nic_allocation"><simpleref refid="nic_allocation::data_rate" value="10"/><simpleref refid="nic_allocation::data_size" value="8"/></structref></dependency>`)}).Components[0]
	want := api.Implementation{ID: "cpp", Key: "cpp", MemoryMB: 50, Cores: new(0.5), NIC: &api.NICRequest{MbitPerSecond: 80}, Matches: []api.Match{{ID: "width", Value: "9"}}}
	assert.Equal(t, want, c.Builds[0].Implementation)
	assert.ErrorContains(t, setGain(&c, "0"), "amp.spd.xml:3: __MATH__(100,gain,/)")
	require.NoError(t, setGain(&c, "4"))
	want.MemoryMB = 25
	assert.Equal(t, want, c.Builds[0].Implementation)
}

func TestIllegibleOverrideBlocksUntilReplaced(t *testing.T) {
	c := read(t, tree{sadFile: sad(overrides(`<simpleref refid="gain" value="1,5"/>`), "")}).Components[0]
	assert.Contains(t, c.Builds[0].Missing, `w.sad.xml:4: "gain": the value is not a number`)
	require.NoError(t, setGain(&c, "2"))
	assert.Empty(t, c.Builds[0].Missing)
}

func TestImplementationWithItsOwnPRF(t *testing.T) {
	c := read(t, tree{
		sadFile:                          sad(overrides(`<simpleref refid="extra" value="7"/>`), ""),
		spdFile:                          spd(`<propertyfile><localfile name="cpp.prf.xml"/></propertyfile>`),
		"dom/components/amp/cpp.prf.xml": `<properties><simple id="gain" type="float"><value>5</value></simple><simple id="extra" type="long"/></properties>`,
	}).Components[0]
	own := c.Builds[0].Properties
	assert.Equal(t, []string{"5", "7"}, []string{string(own[0].Value), string(own[len(c.Properties)].Value)})
	require.NoError(t, setGain(&c, "4"))
	assert.Equal(t, "4", string(c.Builds[0].Properties[0].Value))
}

func TestSharedLibraryNeedsTheHost(t *testing.T) {
	files := tree{spdFile: strings.Replace(spd(""), "Executable", "SharedLibrary", 1)}
	w := read(t, files)
	assert.Nil(t, w.Host)
	assert.Contains(t, remarks(w.Remarks), "need a ComponentHost")
	files["dom/mgr/rh/ComponentHost/ComponentHost.spd.xml"] = strings.ReplaceAll(spd(""), `name="amp.`, `name="/components/amp/amp.`)
	assert.Equal(t, "mgr/rh/ComponentHost/cpp/amp", read(t, files).Host.Builds[0].EntryPoint)
}
