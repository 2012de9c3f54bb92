package profile_test

import (
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/internal/profile"
)

// radio installs the device "amp", which needs a soft package from dom, and a DCD with the given instantiations of it.
func radio(t *testing.T, componentType string, placements ...string) string {
	var partitioning string
	for _, placement := range placements {
		partitioning += `<componentplacement><componentfileref refid="f"/>` + placement + `</componentplacement>`
	}
	return install(t, tree{
		"dev/amp/amp.spd.xml": spd(needs("dsp")),
		"dev/amp/amp.prf.xml": `<properties><simple id="model" type="string" mode="readonly"><value>a</value><kind kindtype="allocation"/><action type="eq"/></simple></properties>`,
		//nolint:misspell // The SCD's word for a repository id.
		"dev/amp/amp.scd.xml": `<softwarecomponent><componentrepid repid="IDL:Own:1.0"/><componenttype>` + componentType + `</componenttype>
<interfaces><interface repid="IDL:Own:1.0"><inheritsinterface repid="IDL:CF/PropertySet:1.0"/></interface><interface repid="IDL:OfAPort:1.0"/></interfaces></softwarecomponent>`,
		"dev/amp/cpp/amp":      "",
		"dom/deps/dsp.spd.xml": "<softpkg>" + library("lib", "") + "</softpkg>",
		"dom/deps/lib/dsp.so":  "",
		dcdFile: `<deviceconfiguration><componentfiles><componentfile id="f"><localfile name="/amp/amp.spd.xml"/></componentfile></componentfiles><partitioning>` +
			partitioning + `</partitioning></deviceconfiguration>`,
	})
}

func TestAServiceHasItsCodeFromDevAndItsLibrariesFromDom(t *testing.T) {
	sdrroot := radio(t, "service")
	w, err := profile.ReadDevice(sdrroot, "/amp/amp.spd.xml")
	require.NoError(t, err)
	c := w.Components[0]
	assert.Equal(t, "service", c.ID)
	assert.Equal(t, []string{"IDL:Own:1.0", "IDL:CF/PropertySet:1.0"}, c.Device.Interfaces)
	assert.Equal(t, []bool{true, false}, []bool{c.Configurable, c.Resource})
	assert.Equal(t, map[string]string{"amp/amp.spd.xml": sdrroot + "/dev/amp/amp.spd.xml", "amp/cpp": sdrroot + "/dev/amp/cpp", "deps/lib": sdrroot + "/dom/deps/lib"}, c.Builds[0].Files)
	assert.Equal(t, []string{"amp/amp.prf.xml", "amp/amp.scd.xml", "amp/amp.spd.xml"}, slices.Sorted(maps.Keys(w.Profiles)))

	require.NoError(t, os.Rename(sdrroot+"/dev/amp", sdrroot+"/project"))
	w, err = profile.ReadDevice(sdrroot, sdrroot+"/project/amp.spd.xml")
	require.NoError(t, err)
	assert.Equal(t, []string{"cpp/amp", ""}, []string{w.Components[0].Builds[0].EntryPoint, w.Components[0].Builds[0].Missing}, "It need not be installed.")

	_, err = profile.ReadDevice(radio(t, "resource"), "/amp/amp.spd.xml")
	assert.ErrorContains(t, err, "neither a device nor a service")
}

func TestTheDevicesOfADCD(t *testing.T) {
	const one, partOfOne = `<componentinstantiation id="one"/>`, `<compositepartofdevice refid="one"/><componentinstantiation id="two"/>`
	ids := func(sdrroot string, skip ...string) string {
		w, err := profile.ReadDevices(sdrroot, "/nodes/n/DeviceManager.dcd.xml", skip)
		if err != nil {
			return err.Error()
		}
		var ids []string
		for _, c := range w.Components {
			ids = append(ids, c.ID+"="+string(c.Properties[0].Value))
		}
		return strings.Join(ids, " ")
	}
	assert.Equal(t, `one="b"`, ids(radio(t, "device", `<componentinstantiation id="one">`+overrides(`<simpleref refid="model" value="b"/>`)+`</componentinstantiation>`)),
		"A read-only allocation property takes the DCD's value.")
	assert.Equal(t, `two="a"`, ids(radio(t, "executabledevice", one, `<componentinstantiation id="two"/>`)), "The first executable device is the node's.")
	assert.Equal(t, `one="a" two="a"`, ids(radio(t, "executabledevice", one, partOfOne)))
	assert.Equal(t, `one="a"`, ids(radio(t, "device", one, partOfOne), "two"))
	assert.Contains(t, ids(radio(t, "device", one, partOfOne), "one"), "two is a part of the device one, which is not run")
	assert.Contains(t, ids(radio(t, "device", `<compositepartofdevice refid="two"/>`+one, partOfOne)), "parts of each other")
}

func TestCorpusDevices(t *testing.T) {
	var index any
	sdrroot := corpus(t, "placement.json", &index)
	read := 0
	require.NoError(t, fs.WalkDir(os.DirFS(sdrroot+"/dev"), ".", func(path string, _ fs.DirEntry, err error) error {
		var refused error
		switch {
		case strings.HasSuffix(path, ".dcd.xml"):
			_, refused = profile.ReadDevices(sdrroot, "/"+path, nil)
		case strings.HasSuffix(path, ".spd.xml"):
			_, refused = profile.ReadDevice(sdrroot, "/"+path)
		default:
			return err
		}
		if refused == nil {
			read++
			return nil
		}
		t.Log(refused)
		var located *profile.Error
		require.ErrorAs(t, refused, &located)
		assert.Positive(t, located.Line, path)
		return nil
	}))
	assert.Greater(t, read, 180)
}
