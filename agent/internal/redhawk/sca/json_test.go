package sca

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"

	"terraform-provider-rh/agent/internal/redhawk/giop"
)

// Each value goes to omniORB and back, which reads it and writes it anew.
func TestValuesOfEveryKindAreRead(t *testing.T) {
	b := newBench(t)
	component, _ := b.launch("c")
	long, wide := &giop.TypeCode{Kind: giop.Long}, &giop.TypeCode{Kind: giop.WideString}
	colour := &giop.TypeCode{Kind: giop.Enum, ID: "IDL:Colour:1.0", Members: []giop.Member{{Name: "red"}, {Name: "green"}, {Name: "blue"}}}
	union := &giop.TypeCode{Kind: giop.Union, ID: "IDL:Choice:1.0", Element: colour, Default: -1, Members: []giop.Member{
		{Name: "number", Type: long, Label: uint32(0)}, {Name: "text", Type: wide, Label: uint32(1)},
	}}
	withDefault := &giop.TypeCode{Kind: giop.Union, ID: "IDL:Other:1.0", Element: long, Members: []giop.Member{
		{Name: "rest", Type: doubleType, Label: int32(0)}, {Name: "one", Type: long, Label: int32(1)},
	}}
	row := &giop.TypeCode{Kind: giop.Array, Element: long, Length: 2}
	tree := structOf("Tree", giop.Member{Name: "size", Type: long}, giop.Member{Name: "children"})
	tree.Members[1].Type = sequenceOf(tree)
	for want, value := range map[string]giop.Any{
		`{"_d":"green","text":"ü"}`: {Type: union, Value: giop.UnionValue{Discriminator: uint32(1), Value: "ü"}},
		`{"_d":"blue"}`:             {Type: union, Value: giop.UnionValue{Discriminator: uint32(2)}},
		`{"_d":7,"rest":0.5}`:       {Type: withDefault, Value: giop.UnionValue{Discriminator: int32(7), Value: 0.5}},
		`[[1,2],[3,4]]`: {
			Type: &giop.TypeCode{Kind: giop.Array, Element: row, Length: 2}, Value: []any{[]any{int32(1), int32(2)}, []any{int32(3), int32(4)}},
		},
		`"Ωmega 東京"`:         {Type: wide, Value: "Ωmega 東京"},
		`""`:                 {Type: wide, Value: ""},
		`"Ω"`:                {Type: &giop.TypeCode{Kind: giop.WideChar}, Value: "Ω"},
		`-12.05`:             {Type: &giop.TypeCode{Kind: giop.Fixed, Length: 4, Scale: 2}, Value: []byte{0x01, 0x20, 0x5d}},
		`{"id":"","kind":3}`: {Type: &giop.TypeCode{Kind: giop.TypeCodeKind}, Value: long},
		`{"code":5}`: {
			Type: &giop.TypeCode{Kind: giop.Exception, ID: "IDL:Oops:1.0", Members: []giop.Member{{Name: "code", Type: long}}}, Value: []any{int32(5)},
		},
		`{"children":[{"children":[],"size":2}],"size":1}`: {Type: tree, Value: []any{int32(1), []any{[]any{int32(2), []any{}}}}},
	} {
		assert.NoError(t, component.call(b.ctx, "configure", func(e *giop.Encoder) { WriteValues(e, []Value{{"p", value}}) }, nil), want)
		assert.Equal(t, want, b.value(component, "p"))
	}
}

func TestALongDoubleIsRounded(t *testing.T) {
	for want, head := range map[string][]byte{`-1.5`: {0xbf, 0xff, 0x80}, `0`: {}, `"inf"`: {0x7f, 0xff}, `"nan"`: {0x7f, 0xff, 0x80}} {
		got, err := AnyJSON(giop.Any{Type: &giop.TypeCode{Kind: giop.LongDouble}, Value: append(head, make([]byte, 16-len(head))...)})
		assert.NoError(t, err)
		assert.Equal(t, want, string(got))
	}
}

func FuzzAnyJSON(f *testing.F) {
	for _, value := range []giop.Any{
		{Type: structType, Value: []any{[]any{"id", giop.Any{Type: timeType, Value: []any{int16(1), 2.0, 0.5}}}}},
		{Type: &giop.TypeCode{Kind: giop.Fixed, Length: 3, Scale: 1}, Value: []byte{0x12, 0x3c}},
	} {
		raw, _ := giop.NewRawAny(value)
		f.Add([]byte(raw))
	}
	f.Fuzz(func(t *testing.T, raw []byte) {
		value, err := giop.RawAny(raw).Decode()
		if err != nil {
			return
		}
		text, err := AnyJSON(value)
		assert.True(t, err != nil || json.Valid(text))
	})
}
