package assembly

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/internal/api"
)

const (
	tunerXML = `<structref refid="FRONTEND::tuner_allocation"><simpleref refid="FRONTEND::tuner_allocation::allocation_id" value="rx"/>
<simpleref refid="FRONTEND::tuner_allocation::center_frequency" value="__MATH__(1e6,gain,*)"/></structref>`
	usingSAD = `<softwareassembly id="w" name="w"><componentfiles><componentfile id="f"><localfile name="/c/c.spd.xml"/></componentfile></componentfiles>
<partitioning><componentplacement><componentfileref refid="f"/><componentinstantiation id="a"/></componentplacement>
<hostcollocation><componentplacement><componentfileref refid="f"/><componentinstantiation id="b"/></componentplacement><usesdeviceref refid="tuner"/></hostcollocation></partitioning>
<assemblycontroller><componentinstantiationref refid="a"/></assemblycontroller><connections>
<connectinterface id="other"><usesport><usesidentifier>out</usesidentifier><deviceusedbyapplication usesrefid="tuner"/></usesport><componentsupportedinterface><componentinstantiationref refid="b"/></componentsupportedinterface></connectinterface>
<connectinterface id="rx"><usesport><usesidentifier>out</usesidentifier><deviceusedbyapplication usesrefid="tuner"/></usesport><componentsupportedinterface><componentinstantiationref refid="a"/></componentsupportedinterface></connectinterface>
<connectinterface><usesport><usesidentifier>out</usesidentifier><deviceusedbythiscomponentref refid="b" usesrefid="own"/></usesport><componentsupportedinterface><componentinstantiationref refid="b"/></componentsupportedinterface></connectinterface>
</connections><usesdevicedependencies><usesdevice id="tuner">` + tunerXML + `</usesdevice>
<usesdevice id="tap"><structref refid="FRONTEND::listener_allocation"><simpleref refid="FRONTEND::listener_allocation::existing_allocation_id" value="rx"/></structref></usesdevice>
</usesdevicedependencies></softwareassembly>`
)

// expandUsing reads a SAD whose components' first implementation has a usesdevice, and whose second has none.
func expandUsing(t *testing.T, sad, attributes string, moreInSPD ...string) Result {
	dir := t.TempDir()
	require.NoError(t, os.MkdirAll(filepath.Join(dir, "dom", "c"), 0o755))
	for name, content := range root {
		content = strings.Replace(content, "</implementation>", `<usesdevice id="own">`+tunerXML+`</usesdevice>`+strings.Join(moreInSPD, "")+`</implementation>
<implementation id="plain"><code type="Executable"><localfile name="c"/><entrypoint>c</entrypoint></code></implementation>`, 1)
		require.NoError(t, os.WriteFile(filepath.Join(dir, "dom", name), []byte(content), 0o644))
	}
	require.NoError(t, os.WriteFile(filepath.Join(dir, "dom", "w.sad.xml"), []byte(sad), 0o644))
	var written api.Spec
	require.NoError(t, json.Unmarshal([]byte(`{"waveform": {"name": "w", "sad_file": "/w.sad.xml"`+attributes+`}}`), &written))
	return Expand(written, nil, dir)
}

func TestUsesDevicesBecomeRequests(t *testing.T) {
	result := expandUsing(t, usingSAD, `, "properties": {"a": {"gain": 90}}, "uses_devices": {"b.own": {"center_frequency": 5, "properties": {"FRONTEND::tuner_allocation::group_id": "roof"}}}`)
	require.Empty(t, result.Problems)
	require.Empty(t, result.Spec.Validate(nil))
	a, b := result.Spec.Waveform.Components["a"], result.Spec.Waveform.Components["b"]

	assert.True(t, b.Use("tuner").Collocated)
	assert.Equal(t, []float64{90e6, 90e6, 5}, []float64{*b.Use("tuner").Tuner.CenterFrequency, *a.Use("own").Tuner.CenterFrequency, *b.Use("own").Tuner.CenterFrequency})
	assert.Equal(t, "roof", *b.Use("own").Tuner.GroupID)
	assert.Equal(t, []string{"tap@w", "rx@w", "a.rx@w"}, []string{a.Use("tap").AllocationID, a.Use("tap").ListensTo, a.Use("own").AllocationID})
	var ids []string
	for _, link := range result.Spec.Waveform.Links() {
		ids = append(ids, link.Uses.Request+" "+link.ID)
	}
	assert.Equal(t, []string{"tuner other@w", "tuner rx@w", "b.own b.rx@w"}, ids)
	assert.Len(t, a.Implementations, 1)
	assert.Len(t, expandUsing(t, usingSAD, `, "skip": ["own"]`).Spec.Waveform.Components["a"].Implementations, 2)
}

func TestAChosenImplementationBringsItsOwnUsesDevices(t *testing.T) {
	result := expandUsing(t, usingSAD, `, "components": {"a": {"implementation": "plain"}}`)
	require.Empty(t, result.Problems)
	a := result.Spec.Waveform.Components["a"]
	require.Len(t, a.Implementations, 1)
	assert.Equal(t, "plain", a.Implementations[0].ID)
	assert.Zero(t, a.Use("own"))
}

func TestAListenerInAnSPDJoinsTheTunerOfItsOwnComponent(t *testing.T) {
	result := expandUsing(t, usingSAD, "", `<usesdevice id="ear"><structref refid="FRONTEND::listener_allocation">
<simpleref refid="FRONTEND::listener_allocation::existing_allocation_id" value="rx"/></structref></usesdevice>`)
	require.Empty(t, result.Problems)
	a, b := result.Spec.Waveform.Components["a"], result.Spec.Waveform.Components["b"]
	assert.Equal(t, []string{"a.rx@w", "b.rx@w", "rx@w"}, []string{a.Use("ear").ListensTo, b.Use("ear").ListensTo, a.Use("tap").ListensTo})
}

func TestCollocationsThatNameOneUsesDeviceBecomeOne(t *testing.T) {
	const placement = `<componentplacement><componentfileref refid="f"/><componentinstantiation id="a"/></componentplacement>`
	sad := strings.Replace(usingSAD, placement, `<hostcollocation id="first">`+placement+`<usesdeviceref refid="tuner"/></hostcollocation>`, 1)
	result := expandUsing(t, sad, "")
	require.Empty(t, result.Problems)
	w := result.Spec.Waveform
	assert.Equal(t, []string{"first"}, keys(w.Collocations))
	assert.Equal(t, "first", *w.Components["b"].Collocation)
	assert.True(t, w.Components["a"].Use("tuner").Collocated)
	assert.Len(t, expandUsing(t, sad, `, "skip": ["tuner"]`).Spec.Waveform.Collocations, 2)
}

func TestOnlyAnAllocatedRequestCountsInTheProfileHash(t *testing.T) {
	hash := func(sad, attributes string) string { return expandUsing(t, sad, attributes).Spec.Origin.ProfileHash }
	edited, byHand := strings.Replace(usingSAD, "1e6", "2e6", 1), `, "skip": ["own", "tap"], "bindings": {"tuner": "IOR:00"}`
	assert.NotEqual(t, hash(usingSAD, ""), hash(edited, ""))
	assert.Equal(t, hash(usingSAD, byHand), hash(edited, byHand))
}

func TestSettingsThatDoNotGoWithAUsesDeviceAreRefused(t *testing.T) {
	for attributes, want := range map[string]string{
		`"components": {"a": {"implementation": "typo"}}`:                                                      `has no implementation "typo"`,
		`"uses_devices": {"typo": {}}`:                                                                         `have no usesdevice "typo"; they have ["a.own" "b.own" "tap" "tuner"]`,
		`"uses_devices": {"tap": {"sample_rate": 1}}`:                                                          "has no FRONTEND::tuner_allocation",
		`"uses_devices": {"tuner": {"sample_rate": -1}}`:                                                       "not a number of hertz",
		`"uses_devices": {"tuner": {"allocate": false}}`:                                                       "use skip",
		`"uses_devices": {"tuner": {"allocation_id": "a,b"}}`:                                                  "cannot be an allocation id",
		`"uses_devices": {"tuner": {"allocation_id": "tap@w"}}`:                                                `has the allocation id "tap@w" too`,
		`"uses_devices": {"tap": {}}, "skip": ["tap"]`:                                                         "is skipped",
		`"uses_devices": {"tuner": {"bandwidth": 1}}, "bindings": {"tuner": "IOR:00"}`:                         "without allocate = true",
		`"uses_devices": {"tuner": {"allocate": true}}, "bindings": {"tuner": "other/port"}`:                   "by an IOR or a corbaname",
		`"connections": {"c": {"from": "tuner:a.typo", "from_port": "out", "to": "a.in"}}`:                     `"a.typo" is neither a usesdevice`,
		`"uses_devices": {"tap": {"allocate": true, "properties": {"x": "1"}}}, "bindings": {"tap": "IOR:00"}`: `no allocation property "x", as far as is known without its spd_file`,
	} {
		problems := expandUsing(t, usingSAD, ", "+attributes).Problems
		if assert.NotEmpty(t, problems, attributes) {
			assert.Contains(t, problems[0].Message, want)
		}
	}
}
