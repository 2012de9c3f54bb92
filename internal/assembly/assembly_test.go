package assembly

import (
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/internal/api"
)

var root = map[string]string{
	"c/c.spd.xml": `<softpkg id="c" name="c"><propertyfile><localfile name="c.prf.xml"/></propertyfile><descriptor><localfile name="c.scd.xml"/></descriptor>
<implementation id="cpp"><propertyfile><localfile name="own.prf.xml"/></propertyfile><code type="Executable"><localfile name="c"/><entrypoint>c</entrypoint></code></implementation></softpkg>`,
	"c/c.prf.xml":   `<properties><simple id="gain" type="long"><value>1</value></simple></properties>`,
	"c/own.prf.xml": `<properties><simple id="gain" type="long"><value>2</value></simple></properties>`,
	"c/c.scd.xml": `<softwarecomponent><componenttype>resource</componenttype>
<componentfeatures><ports><uses repid="x" usesname="out"/><provides repid="x" providesname="in"/></ports></componentfeatures></softwarecomponent>`,
	"c/c": "code",
	"w.sad.xml": `<softwareassembly id="w" name="w"><componentfiles><componentfile id="f"><localfile name="/c/c.spd.xml"/></componentfile></componentfiles>
<partitioning><hostcollocation id="DCE:set"><componentplacement><componentfileref refid="f"/>
<componentinstantiation id="DCE:1"><usagename>first</usagename></componentinstantiation>
<componentinstantiation id="2.b" startorder="3"><usagename>taken</usagename></componentinstantiation>
<componentinstantiation id="taken"/></componentplacement><reservation kind="cpucores" value="3"/></hostcollocation></partitioning>
<assemblycontroller><componentinstantiationref refid="DCE:1"/></assemblycontroller>
<options><option name="STOP_TIMEOUT" value="7"/></options></softwareassembly>`,
}

func expand(t *testing.T, attributes string, unknown ...api.Path) Result {
	dir := t.TempDir()
	for name, content := range root {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, "dom", name)), 0o755))
		require.NoError(t, os.WriteFile(filepath.Join(dir, "dom", name), []byte(content), 0o644))
	}
	var written api.Spec
	require.NoError(t, json.Unmarshal([]byte(`{"waveform": {"name": "w", "sad_file": "/w.sad.xml"`+attributes+`}}`), &written))
	result := Expand(written, unknown, dir)
	if len(result.Problems) == 0 {
		result.Problems = result.Spec.Validate(unknown)
	}
	return result
}

func TestASADBecomesComponents(t *testing.T) {
	result := expand(t, `, "cpu_reservations": {"DCE:set": 4}, "components": {"taken": {"stop_timeout": "1s"}}, "properties": {"first": {"gain": 1}}`)
	require.Empty(t, result.Problems)
	spec := result.Spec.Waveform
	assert.Equal(t, []string{"_2_b", "first", "taken"}, keys(spec.Components))
	assert.InDelta(t, 4, *spec.CollocationFloor("DCE_set"), 0)
	assert.Less(t, *spec.Components["first"].StartOrder, api.Value(spec.Components["_2_b"].StartOrder, math.MaxInt64))
	assert.Equal(t, []string{"7s", "1s"}, []string{*spec.Components["first"].StopTimeout, *spec.Components["taken"].StopTimeout})

	gain := func(component string) string {
		return string(spec.Components[component].Program.PropertiesOf("cpp")[0].Value)
	}
	assert.Equal(t, []string{"1", "2"}, []string{gain("first"), gain("taken")}, "the user's value wins over the implementation's PRF")
	assert.Equal(t, result.Spec.Origin.ProfileHash, expand(t, "").Spec.Origin.ProfileHash, "the hash is of the files alone, wherever they are")
}

func TestWhatDoesNotGoWithTheSADIsRefused(t *testing.T) {
	for attributes, want := range map[string]string{
		`"components": {"typo": {"memory_mb": 1}}`:                      "components.typo: typo is no instance of the SAD",
		`"components": {"first": {"command": ["x"]}}`:                   "components.first: first takes its command",
		`"components": {"first": {"collocation": "other"}}`:             "components.first.collocation: the SAD has put first into collocation DCE_set",
		`"cpu_reservations": {"DCE:1": 1}`:                              "cpu_reservations: first is in collocation DCE_set",
		`"external_properties": {"typo": 1}`:                            `external_properties.typo: "typo" is neither`,
		`"operator_properties": {"first": ["typo"]}`:                    `operator_properties.first.0: first has no property "typo"`,
		`"skip": ["typo"]`:                                              "skip: the SAD names nothing outside",
		`"connections": {"c": {"from": "first.in", "to": "taken.in"}}`:  `connections.c.from: first has no such port at this end of a connection; its SCD has ["out"]`,
		`"connections": {"c": {"from": "first.out", "to": "other.in"}}`: `connections.c.to: "other.in" is neither`,
		`"connections": {"c": {"from": "a/out", "to": "b/in"}}`:         "connections.c: neither end",
	} {
		problems := expand(t, ", "+attributes).Problems
		require.NotEmpty(t, problems, attributes)
		got := problems[0].Path.String() + ": " + problems[0].Message
		assert.True(t, strings.HasPrefix(got, want), "want %s\ngot %s", want, got)
	}
}

func TestUnknownValuesAreLeftForTheApply(t *testing.T) {
	assert.Empty(t, expand(t, `, "properties": {"first": {"gain": null}}, "connections": {"c": {"to": "first.in"}}`,
		api.Path{"properties", "first", "gain"}, api.Path{"connections", "c", "from"}).Problems)
}
