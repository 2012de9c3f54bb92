package giop

import (
	"encoding/hex"
	"errors"
	"reflect"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func unhex(text string) []byte {
	data, err := hex.DecodeString(strings.Join(strings.Fields(text), ""))
	if err != nil {
		panic(err)
	}
	return data
}

func encoded(write func(*Encoder)) []byte {
	var e Encoder
	write(&e)
	return e.data
}

func sample() Any {
	record := &TypeCode{Kind: Struct, ID: "IDL:Record:1.0", Name: "Record"}
	for _, kind := range []Kind{Char, Double, Boolean, Short, UlongLong, Ushort, Float, Octet, LongLong, String, Long, Ulong, AnyKind, Objref} {
		record.Members = append(record.Members, Member{Name: "m", Type: &TypeCode{Kind: kind}})
	}
	colour := Any{&TypeCode{Kind: Enum, Members: []Member{{Name: "red"}, {Name: "green"}}}, uint32(1)}
	value := []any{byte('c'), 0.1, true, int16(-2), uint64(1 << 63), uint16(3), float32(0.5), byte(4), int64(-5), "six", int32(-7), uint32(8),
		colour, NewIOR("IDL:X:1.0", Endpoint{Host: "localhost"})}
	return Any{&TypeCode{Kind: Alias, Element: &TypeCode{Kind: Sequence, Element: record}}, []any{value, value}}
}

// unusualSample has the kinds that REDHAWK's own types lack.
func unusualSample() Any {
	long := &TypeCode{Kind: Long}
	union := &TypeCode{Kind: Union, Element: long, Members: []Member{{Type: long, Label: int32(0)}, {Type: &TypeCode{Kind: WideString, Length: 9}, Label: int32(1)}}}
	record := &TypeCode{Kind: Exception, ID: "IDL:Record:1.0"}
	for _, t := range []*TypeCode{{Kind: WideChar}, {Kind: LongDouble}, {Kind: Fixed, Length: 3, Scale: 1}, {Kind: Principal}, {Kind: TypeCodeKind}, {Kind: Array, Element: union, Length: 2}, union} {
		record.Members = append(record.Members, Member{Type: t})
	}
	choices := []any{UnionValue{int32(1), "東京"}, UnionValue{int32(5), int32(6)}}
	return Any{record, []any{"é", []byte("0123456789abcdef"), []byte{0x12, 0x3c}, []byte("who"), long, choices, choices[0]}}
}

func TestRawAnyKeepsTheBytesOrElseTheValue(t *testing.T) {
	for _, value := range []Any{sample(), unusualSample()} {
		want, err := NewRawAny(value)
		require.NoError(t, err)
		for _, littleEndian := range []bool{false, true} {
			for offset := range 8 {
				e := Encoder{littleEndian: littleEndian, data: make([]byte, offset)}
				e.RawAny(want)
				d := newDecoder(e.data, littleEndian)
				d.position = offset
				assert.Equal(t, want, d.RawAny())
			}
		}
		got, err := want.Decode()
		require.NoError(t, err)
		assert.Equal(t, value, got)
	}
	padded := unhex("07000000 eeeeeeee 000000000000f03f")
	assert.EqualValues(t, padded, newDecoder(padded, true).RawAny())
}

func TestAnyInBothByteOrders(t *testing.T) {
	for _, littleEndian := range []bool{false, true} {
		e := Encoder{littleEndian: littleEndian}
		e.Any(sample())
		d := newDecoder(e.data, littleEndian)
		if got := d.Any(); e.err != nil || d.err != nil || !reflect.DeepEqual(got, sample()) {
			t.Errorf("little-endian %v: got %v, %v, %v", littleEndian, got.Value, e.err, d.err)
		}
	}
}

// struct { sequence<itself> }, whose inner type points out of two encapsulations.
const recursiveType = `0000000f 00000038 00000000 00000001 00000000 00000001 00000000 00000001 00000001 00000000
	00000013 00000010 00000000 ffffffff ffffffc8 00000000`

func TestIndirection(t *testing.T) {
	d := newDecoder(unhex(recursiveType+"00000001 00000000"), false)
	got := d.Any()
	if d.err != nil || got.Type.Members[0].Type.Element != got.Type {
		t.Fatalf("the type does not contain itself: %v", d.err)
	}
	if want := []any{[]any{[]any{[]any{}}}}; !reflect.DeepEqual(got.Value, want) {
		t.Errorf("got %v", got.Value)
	}
}

func TestAnyLimits(t *testing.T) {
	// Each sequence claims many elements that take no bytes.
	nulls := &TypeCode{Kind: Sequence, Element: &TypeCode{Kind: Sequence, Element: &TypeCode{Kind: Null}}}
	for name, test := range map[string]struct {
		data []byte
		want string
	}{
		"long string":     {unhex("00000012 00000000 ffffffff"), "a length of 4294967295"},
		"nested anys":     {unhex(strings.Repeat("0000000b", 1000)), "deep"},
		"deep value":      {unhex(recursiveType + strings.Repeat("00000001", 1000)), "deep"},
		"alias of itself": {unhex("00000015 00000014 00000000 00000000 00000000 ffffffff ffffffe8"), "deep"},
		"indirection":     {unhex("ffffffff fffffffc"), "points to no type"},
		"value type":      {unhex("0000001d"), "not supported"},
		"empty values": {encoded(func(e *Encoder) {
			e.typeCode(nulls)
			for range 10000 {
				e.Length(5000)
			}
		}), "values"},
	} {
		d := newDecoder(test.data, false)
		d.Any()
		if !errors.Is(d.err, ErrMalformed) || !strings.Contains(d.err.Error(), test.want) {
			t.Errorf("%s: got %v, want %q", name, d.err, test.want)
		}
	}
}

func FuzzAny(f *testing.F) {
	f.Add(encoded(func(e *Encoder) { e.Any(sample()) }), false)
	f.Add(unhex(recursiveType+"00000001 00000000"), false)
	f.Add(encoded(func(e *Encoder) { e.Any(unusualSample()) }), false)
	f.Fuzz(func(t *testing.T, data []byte, littleEndian bool) {
		d := newDecoder(data, littleEndian)
		if value := d.Any(); d.err == nil {
			_, _ = NewRawAny(value) // It may be too large, but must come to an end.
		}
		if d.depth != 0 || d.remaining() < 0 || d.err != nil && !errors.Is(d.err, ErrMalformed) {
			t.Errorf("depth %d, %d bytes left, %v", d.depth, d.remaining(), d.err)
		}
	})
}
