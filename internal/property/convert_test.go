package property_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/property"
)

// assertConverts takes rows of a type, a literal, and its value or "" for a refusal.
func assertConverts(t *testing.T, p api.Property, rows [][3]string) {
	t.Helper()
	for _, row := range rows {
		p.Type = row[0]
		got, err := property.Convert(p, row[1])
		assert.Equal(t, row[2], string(got), "%s %q", row[0], row[1])
		assert.Equal(t, row[2] == "", err != nil, "%s %q", row[0], row[1])
	}
}

func TestSimplesGetREDHAWKsValues(t *testing.T) {
	assertConverts(t, api.Property{Shape: api.ShapeSimple}, [][3]string{
		{"ulong", "-1", "4294967295"}, {"long", "0xFFFFFFFF", "-1"}, {"short", "0x8000", "-32768"}, {"ushort", "70000", "4464"},
		{"octet", "-1", "255"}, {"ulonglong", "-1", "18446744073709551615"}, {"ulonglong", "0xFFFFFFFFFFFFFFFF", "9223372036854775807"},
		{"long", "010", "8"}, {"long", "08", "0"}, {"long", "-2.9", "-2"}, {"long", "1e3", "1"}, {"long", "", "0"}, {"long", "(null)", "0"},
		{"long", "\n 7\n", "7"}, {"long", "7 dB", ""}, {"long", "0x", ""}, {"long", "1_0", ""}, {"long", " ", ""},
		{"float", "1e99", `"inf"`}, {"double", "0x1.8", "1.5"}, {"double", "-NaN", `"nan"`}, {"double", "1,5", ""}, {"double", "", ""},
		{"boolean", "no", "false"}, {"boolean", "yes", "false"}, {"boolean", "TRUE", "true"}, {"boolean", " true", "false"},
		{"char", "abc", `"a"`}, {"char", " ", `" "`}, {"char", "", `"\u0000"`}, {"string", " a\n", `" a\n"`},
		{"utctime", "now", `"now"`}, {"utctime", "2017:02:30::12:01:00.50Z", `"2017:3:2::12:1:0.5"`}, {"utctime", "never", `""`},
	})
}

func TestElementsOfSequencesGetREDHAWKsValues(t *testing.T) {
	assertConverts(t, api.Property{Shape: api.ShapeSequence}, [][3]string{
		{"short", "0x8000", "-32768"}, {"long", "7 dB", "7"}, {"long", "x", "0"}, {"float", "1.5f", "1.5"}, {"double", "", "0"},
		{"ulong", "-1", "4294967295"}, {"ulong", "010", "10"}, {"ulong", "0x10", "0"},
	})
}

func TestComplexesGetREDHAWKsValues(t *testing.T) {
	assertConverts(t, api.Property{Shape: api.ShapeSimple, Complex: true}, [][3]string{
		{"double", "1e-3 - j5", `{"imag":-5,"real":0.001}`}, {"float", "-j2", `{"imag":-2,"real":0}`}, {"float", "j2", `{"imag":2,"real":0}`},
		{"double", "4+5j", `{"imag":0,"real":4}`}, {"long", "010+j0x10", `{"imag":0,"real":10}`}, {"short", "40000+j1", `{"imag":0,"real":32767}`},
		{"ushort", "1-j1", `{"imag":65535,"real":1}`}, {"char", "-1+j257", `{"imag":1,"real":255}`}, {"boolean", "0+j1", `{"imag":true,"real":false}`},
	})
}
