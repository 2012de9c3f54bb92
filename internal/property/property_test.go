package property_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/property"
)

func simple(typ string) api.Property { return api.Property{Shape: api.ShapeSimple, Type: typ} }

var (
	fields = []api.Property{
		{ID: "t::rate", Name: "rate", Shape: api.ShapeSimple, Type: "long", Value: json.RawMessage("1")},
		{ID: "t::label", Name: "label", Shape: api.ShapeSimple, Type: "string"},
		{ID: "t::taps", Name: "taps", Shape: api.ShapeSequence, Type: "float", Optional: true},
	}
	tuner  = api.Property{Shape: api.ShapeStruct, Fields: fields, Value: json.RawMessage(`{"t::label":"a","t::rate":7,"t::taps":[1]}`)}
	tuners = api.Property{Shape: api.ShapeStructSequence, Fields: fields}
	gain   = api.Property{Shape: api.ShapeSimple, Type: "float", Min: new(0.0), Max: new(0.1)}
	phasor = api.Property{Shape: api.ShapeSimple, Type: "double", Complex: true}
	octets = api.Property{Shape: api.ShapeSequence, Type: "octet"}
)

var checks = []struct {
	p                    api.Property
	given, want, refusal string
}{
	{simple("boolean"), `"True"`, `true`, ""},
	{simple("boolean"), `"yes"`, "", "neither true nor false"},
	{simple("ulonglong"), `18446744073709551615`, `18446744073709551615`, ""},
	{simple("ulonglong"), `18446744073709551616`, "", "does not fit the type ulonglong"},
	{simple("short"), `" 1e3 "`, `1000`, ""},
	{simple("short"), `"-0x10"`, `-16`, ""},
	{simple("short"), `"010"`, "", "octal or decimal"},
	{simple("short"), `1.5`, "", "not a whole number"},
	{simple("short"), `null`, "", "not a single short"},
	{simple("float"), `0.10000000149`, `0.1`, ""},
	{simple("float"), `1e99`, "", "does not fit the type float"},
	{simple("double"), `"-Inf"`, `"-inf"`, ""},
	{simple("double"), `-0.0`, `0`, ""},
	{simple("ulong"), `-1`, "", "does not fit the type ulong"},
	{simple("long"), `"0xFFFFFFFF"`, "", "does not fit the type long"},
	{simple("string"), `" a,\r\n"`, `" a,\r\n"`, ""},
	{simple("char"), `" "`, `" "`, ""},
	{simple("string"), `5`, `"5"`, ""},
	{simple("string"), `"a\u0000"`, "", "NUL"},
	{simple("char"), `"ab"`, "", "one ASCII character"},
	{simple("utctime"), `"2017:02:01::12:01:00.1230"`, `"2017:2:1::12:1:0.123"`, ""},
	{simple("utctime"), `"2017:2:30::12:01:00"`, "", "nor a time"},
	{gain, `0.1`, `0.1`, ""},
	{gain, `0.2`, "", "above the maximum of 0.1"},
	{gain, `"nan"`, "", "below the minimum"},
	{phasor, `"1e-3-j5"`, `{"imag":-5,"real":0.001}`, ""},
	{phasor, `{"real": "4", "imag": 5.0}`, `{"imag":5,"real":4}`, ""},
	{phasor, `3`, `{"imag":0,"real":3}`, ""},
	{phasor, `"4+5j"`, "", "such as 4+j5"},
	{octets, `[]`, `[]`, ""},
	{octets, `[1, 256]`, "", "element 1: the value does not fit"},
	{octets, `1`, "", "not a list"},
	{tuner, `{"label": "b", "taps": null}`, `{"t::label":"b","t::rate":7}`, ""},
	{tuner, `{"rate": 1, "t::rate": 2}`, "", "the same field"},
	{tuner, `{"rat": 1}`, "", `no field "rat", only rate, label, taps`},
	{tuners, `[{"label": "b"}]`, `[{"t::label":"b","t::rate":1}]`, ""},
	{tuners, `[{}]`, "", `element 0: field "label" needs a value`},
	{tuners, `[`, "", "not JSON"},
}

func TestCheck(t *testing.T) {
	for _, c := range checks {
		got, err := property.Check(c.p, json.RawMessage(c.given))
		assert.Equal(t, c.want, string(got), c.given)
		if c.refusal != "" {
			assert.ErrorContains(t, err, c.refusal, c.given)
		}
	}
}

func FuzzCheckIsIdempotent(f *testing.F) {
	for i, c := range checks {
		f.Add(uint(i), []byte(c.given))
	}
	f.Fuzz(func(t *testing.T, i uint, given []byte) {
		p := checks[i%uint(len(checks))].p
		once, err := property.Check(p, given)
		if err != nil {
			require.Nil(t, once)
			return
		}
		p.Value = once
		twice, err := property.Check(p, once)
		require.NoError(t, err)
		require.Equal(t, string(once), string(twice))
	})
}

func TestParseTakesALiteralAtItsWord(t *testing.T) {
	for _, c := range [][3]string{
		{"long", "010", "8"}, {"long", "-2.9", "-2"}, {"long", "1e3", "1000"}, {"octet", "0xFF", "255"}, {"float", "1e99", `"inf"`},
		{"double", ".1e-8", "1e-9"}, {"boolean", "FALSE", "false"},
	} {
		got, err := property.Parse(simple(c[0]), c[1])
		require.NoError(t, err)
		assert.Equal(t, c[2], string(got))
	}
}

func TestText(t *testing.T) {
	for value, want := range map[string]string{`true`: "1", `"true"`: "true", `"a b"`: "a b", `2.5`: "2.5", `"\u0000"`: "", `{"imag":-1,"real":0}`: "0-j1"} {
		assert.Equal(t, want, property.Text(api.Property{Complex: value[0] == '{', Value: json.RawMessage(value)}))
	}
}

func TestFindPrefersAnID(t *testing.T) {
	props := []api.Property{{ID: "a", Name: "b"}, {ID: "b"}}
	i, _ := property.Find(props, "b")
	assert.Equal(t, 1, i)
	_, found := property.Find(props, "")
	assert.False(t, found)
}
