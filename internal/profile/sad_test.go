package profile_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/profile"
)

func TestInstance(t *testing.T) {
	w := read(t, tree{sadFile: sad(`<usagename>first</usagename><loggingconfig level="WARN">file:///log</loggingconfig>
<devicerequires><requires id="a" value="1"/><simpleref refid="b" value="2"/></devicerequires>
<affinity><simpleref refid="affinity::exec_directive_class" value="cpu"/><simpleref refid="affinity::exec_directive_value" value="3"/></affinity>`,
		`<externalports><port externalname="audio"><usesidentifier>out</usesidentifier><componentinstantiationref refid="one"/></port></externalports>
<externalproperties><property comprefid="one" propid="gain" externalpropid="volume"/></externalproperties>
<options><option name="STOP_TIMEOUT" value="1.5"/></options>`)})
	c := w.Components[0]
	assert.Equal(t, []string{"first", "WARN", "file:///log"}, []string{c.NameBinding, c.LoggingLevel, c.LoggingURI})
	assert.Equal(t, map[string]string{"a": "1", "b": "2"}, c.DeviceRequires)
	assert.Equal(t, &api.Affinity{Class: "cpu", Value: "3"}, c.Affinity)
	assert.Equal(t, new(int64(2)), c.StartOrder)
	assert.Equal(t, []profile.ExternalPort{{Name: "audio", Component: "one", Port: "out", Uses: true}}, w.ExternalPorts)
	assert.Equal(t, []profile.ExternalProperty{{Name: "volume", Component: "one", ID: "gain"}}, w.ExternalProperties)
	assert.Equal(t, new(1500*time.Millisecond), w.StopTimeout)
	assert.Empty(t, w.Remarks)
}

func TestPropertiesAndTheirDelivery(t *testing.T) {
	w := read(t, tree{sadFile: sad(overrides(`<simpleref refid="gain" value="3"/><simpleref refid="serial" value="1"/>
<structref refid="band"><simpleref refid="high" value="4"/></structref><structsequenceref refid="hops"><structvalue/></structsequenceref>`), "")})
	got := map[string][]any{}
	for _, p := range w.Components[0].Properties {
		got[p.ID] = []any{string(p.Value), p.OnCommandLine, p.Initialized, p.Configured, p.Tunable}
	}
	assert.Equal(t, map[string][]any{
		"gain":   {"3", false, true, false, true},
		"label":  {`""`, true, true, false, true},
		"serial": {"16", false, false, false, false},
		"fast":   {"true", true, false, false, false},
		"band":   {`{"high":4,"low":1}`, false, false, true, true},
		"hops":   {`[{"at":5,"taps":[]}]`, false, false, true, true},
	}, got)
}

func TestEnds(t *testing.T) {
	for target, want := range map[string]profile.End{
		`<findby><namingservice name="one"/></findby>`:                                                                      {Component: "one"},
		`<findby><namingservice name="radio"/></findby>`:                                                                    {Outside: "radio", Kind: "namingservice"},
		`<findby><domainfinder type="eventchannel" name="news"/></findby>`:                                                  {Outside: "news", Kind: "eventchannel"},
		`<providesport><providesidentifier>in</providesidentifier><deviceusedbyapplication usesrefid="rx"/></providesport>`: {Outside: "rx", Kind: "deviceusedbyapplication", Port: "in"},
	} {
		connection := `<connectinterface><usesport><usesidentifier>out</usesidentifier><componentinstantiationref refid="one"/></usesport>` + target + `</connectinterface>`
		w := read(t, tree{sadFile: sad("", "<connections>"+connection+connection+"</connections>")})
		assert.Equal(t, profile.End{Component: "one", Port: "out"}, w.Connections[0].Uses)
		assert.Equal(t, want, w.Connections[0].Provides)
		assert.Equal(t, w.Connections[0].ID+"_2", w.Connections[1].ID)
	}
}

func TestNothingIsDroppedSilently(t *testing.T) {
	for want, content := range map[string]string{
		":7: <extra> in <softwareassembly> has no effect": sad("", "<extra/>"),
		":4: the attribute lang of <usagename>":           sad(`<usagename lang="en"/>`, ""),
		`:7: the option "SOME_OTHER_OPTION"`:              sad("", `<options><option name="SOME_OTHER_OPTION" value="false"/></options>`),
		`:7: <extra> in <usesdevice> has no effect`:       sad("", `<usesdevicedependencies><usesdevice id="rx"><extra/></usesdevice></usesdevicedependencies>`),
		`:4: "one" has no property "gian"`:                sad(overrides(`<simpleref refid="gian" value="1"/>`), ""),
		`:4: "serial" is read-only`:                       sad(overrides(`<simpleref refid="serial" value="1"/>`), ""),
		`:4: "label": the file manager`:                   sad(overrides(`<simpleref refid="label" value="sca:///x"/>`), ""),
		`above the maximum`:                               sad(overrides(`<simpleref refid="gain" value="11"/>`), ""),
	} {
		assert.Contains(t, remarks(read(t, tree{sadFile: content}).Remarks), want)
	}
}

func TestRefusals(t *testing.T) {
	for want, changes := range map[string]tree{
		"w.sad.xml:7: not well-formed":                        {sadFile: sad("", "<a>")},
		"w.sad.xml:4: not well-formed":                        {sadFile: `<!DOCTYPE a [<!ENTITY e SYSTEM "w.sad.xml">]>` + sad("<usagename>&e;</usagename>", "")},
		"w.sad.xml:7: elements are nested":                    {sadFile: sad("", strings.Repeat("<a>", 40))},
		"w.sad.xml: a profile may be at most":                 {sadFile: sad("", strings.Repeat(" ", 8<<20))},
		"w.sad.xml:1: the root element is <softpkg>":          {sadFile: spd("")},
		"w.sad.xml:2: /components/no/amp.spd.xml does":        {sadFile: strings.Replace(sad("", ""), "/amp/", "/no/", 1)},
		"does not stay within $SDRROOT/dom":                   {spdFile: spd(needs("../../x"))},
		`amp.prf.xml:1: "a": the value is not a whole number`: {prfFile: `<properties><simple id="a" type="long"><value>x</value></simple></properties>`},
		"a.spd.xml:1: the dependencies form a cycle: /c":      {spdFile: spd(needs("a")), "dom/deps/a.spd.xml": "<softpkg>" + library("a", needs("a")) + "</softpkg>"},
	} {
		_, err := profile.ReadSAD(install(t, changes), "waveforms/w/w.sad.xml")
		var refusal *profile.Error
		require.ErrorAs(t, err, &refusal, want)
		assert.ErrorContains(t, err, want)
	}
}

func TestAComponentAndAWaveformMayBeLinksToElsewhere(t *testing.T) {
	sdrroot, workspace := install(t, nil), t.TempDir()
	for _, folder := range []string{"dom/components/amp", "dom/waveforms/w"} {
		installed, developed := filepath.Join(sdrroot, folder), filepath.Join(workspace, filepath.Base(folder))
		require.NoError(t, os.Rename(installed, developed))
		require.NoError(t, os.Symlink(developed, installed))
	}
	for _, file := range []string{"/waveforms/w/w.sad.xml", filepath.Join(sdrroot, sadFile)} {
		w, err := profile.ReadSAD(sdrroot, file)
		require.NoError(t, err)
		assert.Equal(t, "/waveforms/w/w.sad.xml", w.Path)
		assert.Equal(t, "/components/amp/amp.spd.xml", w.Components[0].SPD)
		assert.Empty(t, w.Components[0].Builds[0].Missing)
	}
}

func TestOrdinaryPaths(t *testing.T) {
	sdrroot := install(t, tree{"mine.sad.xml": sad("", "")})
	w, err := profile.ReadSAD("", filepath.Join(sdrroot, sadFile))
	require.NoError(t, err)
	assert.Equal(t, "/waveforms/w/w.sad.xml", w.Path)
	w, err = profile.ReadSAD(sdrroot, filepath.Join(sdrroot, "mine.sad.xml"))
	require.NoError(t, err)
	assert.Equal(t, "/mine.sad.xml", w.Path)
	_, err = profile.ReadSAD("", filepath.Join(sdrroot, "mine.sad.xml"))
	assert.ErrorContains(t, err, "SDRROOT is not set")
}

func TestEncodingsReadTheSame(t *testing.T) {
	declared := func(encoding, name string) string {
		return `<?xml version="1.0" encoding="` + encoding + `"?>` + sad("<usagename>"+name+"</usagename>", "")
	}
	wide, err := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(declared("UTF-16", "café"))
	require.NoError(t, err)
	for _, content := range []string{
		wide, declared("ISO-8859-1", "caf\xe9"), "\uFEFF" + declared("UTF-8", "café"),
		strings.ReplaceAll(declared("UTF-8", "\n ca<!-- x -->fé\n"), "\n", "\r\n"),
	} {
		c := read(t, tree{sadFile: content}).Components[0]
		assert.Equal(t, "café", c.UsageName)
		assert.Equal(t, 4, c.Line)
	}
}

func FuzzReaders(f *testing.F) {
	files := []string{sadFile, spdFile, prfFile, "dom/components/amp/amp.scd.xml", dcdFile}
	for i, name := range files {
		f.Add(uint(i), installed[name])
	}
	f.Add(uint(0), sad(overrides(`<structref refid="band"><simpleref refid="low" value="4"/></structref>`), ""))
	f.Add(uint(1), spd(`<dependency><propertyref refid="x" value="__MATH__(2,gain,*)"/></dependency>`+needs("a")))
	f.Add(uint(4), dcd)
	f.Fuzz(func(t *testing.T, i uint, content string) {
		name := files[i%uint(len(files))]
		sdrroot := install(t, tree{name: content})
		var err error
		if name == dcdFile {
			_, err = profile.ReadDCD(sdrroot, filepath.Join(sdrroot, dcdFile))
		} else {
			_, err = profile.ReadSAD(sdrroot, filepath.Join(sdrroot, sadFile))
		}
		if err != nil {
			var refusal *profile.Error
			require.ErrorAs(t, err, &refusal)
			require.NotEmpty(t, refusal.File)
		}
	})
}
