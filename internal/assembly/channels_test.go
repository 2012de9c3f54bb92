package assembly

import (
	"maps"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/internal/api"
)

// withConnection gives the SAD a connection from first.out to a domainfinder with those attributes.
func withConnection(t *testing.T, finder string) {
	plain := root["w.sad.xml"]
	t.Cleanup(func() { root["w.sad.xml"] = plain })
	root["w.sad.xml"] = strings.Replace(plain, "<options>", `<connections><connectinterface id="c"><usesport><usesidentifier>out</usesidentifier>
<componentinstantiationref refid="DCE:1"/></usesport><findby><domainfinder `+finder+`/></findby></connectinterface></connections><options>`, 1)
}

func TestASADsChannelIsServedUnlessItIsBoundOrSkipped(t *testing.T) {
	withConnection(t, `type="eventchannel" name="news"`)
	for attributes, want := range map[string][]api.End{
		``: {{Channel: "news"}},
		`, "bindings": {"news": "channel:north"}`: {{Channel: "north"}},
		`, "bindings": {"news": "IOR:00"}`:        {{Reference: "IOR:00"}},
		`, "skip": ["news"]`:                      nil,
	} {
		result := expand(t, attributes)
		require.Empty(t, result.Problems, attributes)
		var ends []api.End
		for _, link := range result.Spec.Waveform.Links() {
			ends = append(ends, link.Provides)
		}
		assert.Equal(t, want, ends, attributes)
	}
}

func TestAChannelWithoutANameIsTheIDMChannel(t *testing.T) {
	withConnection(t, `type="eventchannel"`)
	assert.Equal(t, api.End{Channel: api.IDMChannel}, expand(t, "").Spec.Waveform.Links()[0].Provides)
}

func TestTheComponentsPortMakesAConnectionFromAChannel(t *testing.T) {
	result := expand(t, `, "connections": {"c": {"from": "channel:news", "to": "first.in"}}`)
	require.Empty(t, result.Problems)
	assert.Equal(t, []api.Link{{Key: "c", ID: "c", Uses: api.End{Component: "first", Port: "in"}, Provides: api.End{Channel: "news"}}}, result.Spec.Waveform.Links())
}

func TestAChannelNeedsANameAndAPortAtTheOtherEnd(t *testing.T) {
	for ends, want := range map[string]string{
		`"from": "first.out", "to": "channel:a.b"`: "cannot name an event channel",
		`"from": "first.out", "to": "channel:"`:    "cannot name an event channel",
		`"from": "channel:a", "to": "channel:b"`:   "must be a port of a component",
		`"from": "channel:a", "to": "first"`:       "must be a port of a component",
		`"from": "other/out", "to": "channel:b"`:   "must be a port of a component",
	} {
		problems := expand(t, `, "connections": {"c": {`+ends+`}}`).Problems
		require.NotEmpty(t, problems, ends)
		assert.Contains(t, problems[0].Message, want, ends)
	}
}

func TestADCDsChannelIsServedToo(t *testing.T) {
	dir := t.TempDir()
	files := maps.Clone(root)
	files["c/c.scd.xml"] = strings.Replace(root["c/c.scd.xml"], "resource", "device", 1)
	files["n.dcd.xml"] = `<deviceconfiguration id="n" name="n"><componentfiles><componentfile id="f"><localfile name="/c/c.spd.xml"/></componentfile></componentfiles>
<partitioning><componentplacement><componentfileref refid="f"/><componentinstantiation id="n:box"><usagename>box</usagename></componentinstantiation></componentplacement></partitioning>
<connections><connectinterface id="c"><usesport><usesidentifier>out</usesidentifier><componentinstantiationref refid="n:box"/></usesport>
<findby><domainfinder type="eventchannel" name="news"/></findby></connectinterface></connections></deviceconfiguration>`
	require.NoError(t, os.MkdirAll(dir+"/dev/c", 0o755))
	for name, content := range files {
		require.NoError(t, os.WriteFile(dir+"/dev/"+name, []byte(content), 0o644))
	}
	written := &api.DeviceSpec{Name: "n", Node: "a", DCDFile: new("/n.dcd.xml"), Connections: map[string]api.Connection{"d": {From: "channel:orders", To: "box.in"}}}
	result := Expand(api.Spec{Device: written}, nil, dir)
	require.Empty(t, result.Problems)
	links := result.Spec.Waveform.Links()
	require.Len(t, links, 2)
	assert.Equal(t, []api.End{{Channel: "news"}, {Channel: "orders"}}, []api.End{links[0].Provides, links[1].Provides})
}

func TestASADsManagersAreServedUnlessTheyAreBound(t *testing.T) {
	for _, manager := range []string{api.DomainManager, api.FileManager} {
		t.Run(manager, func(t *testing.T) {
			withConnection(t, `type="`+manager+`"`)
			assert.Equal(t, api.End{Manager: manager}, expand(t, "").Spec.Waveform.Links()[0].Provides)
			assert.Equal(t, api.End{Reference: "IOR:00"}, expand(t, `, "bindings": {"`+manager+`": "IOR:00"}`).Spec.Waveform.Links()[0].Provides)
		})
	}
}
