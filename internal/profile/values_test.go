package profile_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/profile"
	"terraform-provider-rh/internal/property"
)

func valuesOf(w *profile.Waveform) map[string]string {
	values := map[string]string{}
	for _, p := range w.Components[0].Properties {
		values[p.ID] = string(p.Value)
	}
	return values
}

const textPRF = `<properties>
<simple id="comma" type="string"><value>, </value></simple>
<simple id="end" type="string"><value>&#13;&#10;</value></simple>
<simple id="fill" type="char"><value> </value></simple>
<simplesequence id="list" type="string"><values><value> </value><value><![CDATA[ a ]]></value></values></simplesequence>
<struct id="format"><simple id="gap" type="char"><value>&#9;</value></simple></struct>
<structsequence id="rows"><struct id="row"><simple id="text" type="string"/></struct><structvalue><simpleref refid="text" value=" b"/></structvalue></structsequence>
<simple id=" rate " type="double"><value>
  5
</value></simple>
</properties>`

func TestWhiteSpaceCountsInValues(t *testing.T) {
	w := read(t, tree{prfFile: textPRF})
	assert.Equal(t, map[string]string{
		"comma": `", "`, "end": `"\r\n"`, "fill": `" "`, "list": `[" "," a "]`, "format": `{"gap":"\t"}`, "rows": `[{"text":" b"}]`, "rate": "5",
	}, valuesOf(w))
	assert.Empty(t, w.Remarks)

	w = read(t, tree{prfFile: textPRF, sadFile: sad(overrides(`<simpleref refid="comma" value=" "/><simpleref refid="fill" value="&#10;"/>
<simpleref refid="end" value="a`+"\r\n\t"+`b&#13;&#10;"/><simplesequenceref refid="list"><values><value>c </value></values></simplesequenceref>
<structref refid="format"><simpleref refid="gap" value=" "/></structref>`)+`<devicerequires><requires id="site" value="north "/></devicerequires>`, "")})
	assert.Subset(t, valuesOf(w), map[string]string{"comma": `" "`, "fill": `"\n"`, "end": `"a  b\r\n"`, "list": `["c "]`, "format": `{"gap":" "}`})
	assert.Equal(t, map[string]string{"site": "north "}, w.Components[0].DeviceRequires)
}

func TestLiteralsThatREDHAWKTakes(t *testing.T) {
	w := read(t, tree{prfFile: `<properties>
<simple id="mask" type="ulong"><value>-1</value></simple>
<simple id="bits" type="long"><value>1</value></simple>
<simple id="on" type="boolean"><value>no</value></simple>
<simple id="size" type="ulong"><value>1e3</value><range min="-1" max="1e6"/></simple>
<simple id="blank" type="float"><value/></simple>
</properties>`, sadFile: sad(overrides(`<simpleref refid="bits" value="0xFFFFFFFF"/>`), "")})
	assert.Equal(t, map[string]string{"mask": "4294967295", "bits": "-1", "on": "false", "size": "1", "blank": ""}, valuesOf(w))
	size := w.Components[0].Properties[3]
	assert.Equal(t, []float64{-1, 1e6}, []float64{*size.Min, *size.Max}, "a range means what it says")

	var shown []string
	for _, remark := range w.Remarks {
		if !remark.Routine {
			shown = append(shown, remark.Text)
		}
	}
	assert.Equal(t, []string{`"size": REDHAWK reads "1e3" as 1, so that is its value here too`}, shown)
}

func declaring(encoding, name string) string {
	return `<?xml version="1.0" encoding="` + encoding + `"?>` + sad("<usagename>"+name+"</usagename>", "")
}

func TestTheBytesWinOverTheDeclaredEncoding(t *testing.T) {
	for _, encoding := range []string{"ISO-8859-1", "us-ascii", "windows-1252", "UTF-8", "UTF-16"} {
		text := declaring(encoding, "Süd")
		wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		require.NoError(t, err)
		for _, content := range []string{text, "\uFEFF" + text, wide} {
			assert.Equal(t, "Süd", read(t, tree{sadFile: content}).Components[0].UsageName, "%.60q", content)
		}
	}
}

func TestTextThatCannotBeDecodedIsRefused(t *testing.T) {
	unmarked, err := unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewEncoder().String(sad("", ""))
	require.NoError(t, err)
	for content, want := range map[string]string{
		declaring("UTF-8", "S\xfcd"):                 "w.sad.xml:4: the text is not UTF-8",
		declaring("utf8", "S\xfcd"):                  "w.sad.xml:4: the text is not UTF-8",
		"\uFEFF" + declaring("ISO-8859-1", "S\xfcd"): "w.sad.xml:4: the text is not UTF-8",
		declaring("klingon", "S\xfcd"):               `the declared encoding "klingon" is not known`,
		unmarked:                                     "UTF-16 without a byte order mark",
	} {
		_, err := profile.ReadSAD(install(t, tree{sadFile: content}), "/waveforms/w/w.sad.xml")
		assert.ErrorContains(t, err, want)
	}
}

func TestLinesAreCountedWhateverEndsThem(t *testing.T) {
	for _, end := range []string{"\n", "\r\n", "\r"} {
		assert.Equal(t, 4, read(t, tree{sadFile: strings.ReplaceAll(sad("", ""), "\n", end)}).Components[0].Line)
		_, err := profile.ReadSAD(install(t, tree{sadFile: strings.ReplaceAll(sad("", "<a>"), "\n", end)}), "/waveforms/w/w.sad.xml")
		assert.ErrorContains(t, err, "w.sad.xml:7: not well-formed")
	}
}

func TestLoggingInASAD(t *testing.T) {
	w := read(t, tree{sadFile: sad(`<loggingconfig level="loud">file:///a</loggingconfig>`+overrides(`<simpleref refid="LOGGING_CONFIG_URI" value="file:///b"/>`), "")})
	assert.Equal(t, []string{"file:///b", ""}, []string{w.Components[0].LoggingURI, w.Components[0].LoggingLevel})
	assert.Contains(t, remarks(w.Remarks), `the logging level "loud" has no effect`)
	assert.Contains(t, remarks(w.Remarks), "this replaces the <loggingconfig>")
}

func TestMulticastCapacitiesFollowFromTheTotals(t *testing.T) {
	readWith := func(refs string) *profile.Node {
		content := strings.Replace(dcd, `<simpleref refid="slots" value="4"/>`, refs, 1)
		n, err := profile.ReadDCD(install(t, tree{dcdFile: content}), "/nodes/n/DeviceManager.dcd.xml")
		require.NoError(t, err)
		return n
	}
	const (
		totals = `<simpleref refid="DCE:5a41c2d3-5b68-4530-b0c4-ae98c26c77ec" value="1000"/><simpleref refid="mcastnicEgressTotal" value="101"/>`
		nic    = `<simpleref refid="DCE:4e416acc-3144-47eb-9e38-97f1d24f7700" value="eth1"/>`
	)
	assert.Equal(t, map[string]api.DeviceProperty{
		property.IngressCapacityID: {Name: "mcastnicIngressCapacity", Value: "800", Action: "external", Numeric: true},
		property.EgressCapacityID:  {Name: "mcastnicEgressCapacity", Value: "80", Action: "external", Numeric: true},
	}, readWith(totals+nic).Properties)
	assert.Equal(t, "500", readWith(totals + nic + `<simpleref refid="mcastnicThreshold" value="50"/>`).Properties[property.IngressCapacityID].Value)

	n := readWith(totals)
	assert.Empty(t, n.Properties)
	assert.Contains(t, remarks(n.Remarks), "no mcastnicIngressCapacity, because mcastnicInterface is not set")
}
