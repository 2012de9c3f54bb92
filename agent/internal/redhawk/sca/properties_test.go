package sca

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"terraform-provider-rh/agent/internal/redhawk/giop"
	"terraform-provider-rh/internal/api"
)

func simple(id, kind, value string) api.Property {
	return api.Property{ID: id, Shape: api.ShapeSimple, Type: kind, Value: json.RawMessage(value)}
}

func sequence(id, kind, value string) api.Property {
	return api.Property{ID: id, Shape: api.ShapeSequence, Type: kind, Value: json.RawMessage(value)}
}

func complexOf(property api.Property) api.Property {
	property.Complex = true
	return property
}

func structured(id string, shape api.Shape, value string) api.Property {
	return api.Property{ID: id, Shape: shape, Value: json.RawMessage(value), Fields: []api.Property{
		simple("z", "octet", ""), simple("optional", "string", ""), sequence("a", "double", ""), complexOf(simple("m", "float", "")),
	}}
}

func everyType() []api.Property {
	const fields = `{"a":[0.5,2],"m":{"imag":0.1,"real":1},"z":7}`
	properties := []api.Property{
		structured("struct", api.ShapeStruct, fields),
		structured("structs", api.ShapeStructSequence, "["+fields+`,{"optional":"x"}]`),
		structured("no structs", api.ShapeStructSequence, "[]"),
		// Long enough for the reply to come in fragments.
		sequence("many doubles", "double", "["+strings.Repeat("0.1,", 9000)+"1]"),
		structured("many structs", api.ShapeStructSequence, "["+strings.Repeat(fields+",", 300)+"{}]"),
		simple("long string", "string", `"`+strings.Repeat("x", 30001)+`"`),
	}
	for kind, values := range map[string][]string{
		"boolean": {"true", "false"}, "char": {`"a"`, `"é"`}, "octet": {"0", "255"},
		"short": {"-32768", "32767"}, "ushort": {"1", "65535"},
		"long": {"-2147483648", "2147483647"}, "ulong": {"1", "4294967295"},
		"longlong": {"-9223372036854775808", "9223372036854775807"}, "ulonglong": {"1", "18446744073709551615"},
		"float": {"0.1", "3.4028235e+38", `"inf"`, `"nan"`}, "double": {"0.30000000000000004", "1e-7", `"-inf"`},
		"string": {`""`, `"héllo ✓"`}, "objref": {`"IOR:00"`},
		"utctime": {`"2017:2:1::12:1:0.123"`, `"2040:12:31::0:0:10"`},
	} {
		for i, value := range values {
			properties = append(properties, simple(fmt.Sprint(kind, i), kind, value))
		}
		properties = append(properties, sequence(kind+"s", kind, "["+strings.Join(values, ",")+"]"), sequence("no "+kind, kind, "[]"))
		if kind == "char" {
			values = []string{"4", "200"}
		}
		if simpleTypes[kind].complexName != "" {
			value := `{"imag":` + values[0] + `,"real":` + values[1] + "}"
			properties = append(properties, complexOf(simple("complex "+kind, kind, value)), complexOf(sequence("complex "+kind+"s", kind, "["+value+"]")))
		}
	}
	return properties
}

func TestEveryTypeSurvivesAnotherORB(t *testing.T) {
	for _, version := range []string{"1.0", "1.1", "1.2"} {
		t.Run(version, func(t *testing.T) {
			b, properties := newBench(t), everyType()
			b.env = []string{"ORBmaxGIOPVersion=" + version}
			component, _ := b.launch("c")
			b.ok(component.Configure(b.ctx, properties))
			for _, asked := range [][]api.Property{properties, nil} {
				values, err := component.Query(b.ctx, asked)
				b.ok(err)
				for _, property := range properties {
					if got := values[property.ID]; string(got) != string(property.Value) {
						t.Errorf("%s came back as %.200s, not %.200s", property.ID, got, property.Value)
					}
				}
			}
		})
	}
}

func TestStructsHaveEveryFieldInOrder(t *testing.T) {
	property := structured("s", api.ShapeStruct, `{"a":[],"z":1}`)
	value, err := toAny(property, property.Value)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, field := range value.Value.([]any) {
		id, value, _ := twoOf[string, giop.Any](field)
		got = append(got, fmt.Sprint(id, "=", value.Value))
	}
	if want := "[z=1 optional=<nil> a=[] m=<nil>]"; fmt.Sprint(got) != want {
		t.Errorf("got %v, want %s", got, want)
	}
}

func TestTimes(t *testing.T) {
	if got, err := toTime([]byte(`"2017:02:01::12:01:00.25"`)); err != nil || fmt.Sprint(got) != "[1 1.48595046e+09 0.25]" {
		t.Errorf("got %v, %v", got, err)
	}
	before := float64(time.Now().Unix())
	if got, err := toTime([]byte(`"now"`)); err != nil || got[1].(float64) < before {
		t.Errorf("now is %v, %v", got, err)
	}
	if got := fromTime(false, 0, 0); got != nil {
		t.Errorf("a time that is not set is %v", got)
	}
}

func TestAFloatSentAsADoubleKeepsItsSpelling(t *testing.T) {
	got, err := fromWire(simple("f", "float", ""), doubleType, float64(float32(0.1)))
	if err != nil || got != float32(0.1) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestBadValuesAreNotSent(t *testing.T) {
	for want, property := range map[string]api.Property{
		"256 is not an octet":           simple("p", "octet", "256"),
		"1e39 is not a float":           simple("p", "float", "1e39"),
		`"ab" is not a char`:            simple("p", "char", `"ab"`),
		`"\u0000" holds a NUL`:          simple("p", "string", `"\u0000"`),
		`"noon" is not "now"`:           simple("p", "utctime", `"noon"`),
		`unknown type "int"`:            simple("p", "int", "1"),
		"element 1: null is not a long": sequence("p", "long", "[1,null]"),
		"1 is not an object of":         complexOf(simple("p", "long", "1")),
		"field z: -1 is not an octet":   structured("p", api.ShapeStruct, `{"z":-1}`),
		"it has no field q":             structured("p", api.ShapeStruct, `{"q":1}`),
	} {
		err := Object("").Configure(t.Context(), []api.Property{property})
		want = "configure: property p: " + want
		if err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
