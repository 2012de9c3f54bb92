package giop

import (
	"errors"
	"fmt"
	"slices"

	"golang.org/x/text/encoding/unicode"
)

// Any is a value with its type. A number is the Go type of the same size and sign, a Char a
// byte, an Enum a uint32, an Objref an IOR, a WideChar or WideString a string, a Sequence, Array,
// Struct or Exception an []any, a Union a UnionValue, and Null or Void nil. A Principal is its
// bytes, a Fixed its packed decimal digits and a LongDouble its big-endian bytes, each as a []byte.
type Any struct {
	Type  *TypeCode
	Value any
}

// UnionValue is the value of a union. Value is nil if the discriminator selects no member.
type UnionValue struct{ Discriminator, Value any }

// wideText is the form that GIOP 1.2 gives to UTF-16.
var wideText = unicode.UTF16(unicode.BigEndian, unicode.UseBOM)

// Any writes a value with its type.
func (e *Encoder) Any(a Any) {
	// A type that a peer sent once and then referred to is written out for each value.
	if len(e.data) > MaxReplySize {
		e.fail(errors.New("the value is too large to send"))
	}
	if e.err == nil {
		e.typeCode(a.Type)
		e.value(a.Type, a.Value)
	}
}

func (e *Encoder) value(t *TypeCode, value any) {
	t = t.Unaliased()
	switch value := value.(type) {
	case nil:
	case string:
		e.text(t.Kind, value)
	case []byte:
		e.bytes(t.Kind, value)
	case Any:
		e.Any(value)
	case *TypeCode:
		e.Any(Any{Type: value})
	case IOR:
		e.IOR(value)
	case UnionValue:
		e.value(t.Element, value.Discriminator)
		if member := t.Selected(value.Discriminator); member != nil {
			e.value(member.Type, value.Value)
		}
	case []any:
		e.parts(t, value)
	default:
		e.number(value)
	}
}

func (e *Encoder) text(kind Kind, value string) {
	if kind != WideChar && kind != WideString {
		e.Text(value)
		return
	}
	wide, err := unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM).NewEncoder().Bytes([]byte(value))
	e.fail(err)
	if kind == WideChar {
		e.Octet(byte(len(wide)))
		e.data = append(e.data, wide...)
	} else {
		e.Octets(wide)
	}
}

func (e *Encoder) bytes(kind Kind, value []byte) {
	switch kind {
	case Fixed:
		e.data = append(e.data, value...)
	case LongDouble:
		e.align(8)
		e.data = append(e.data, value...)
		if e.littleEndian {
			slices.Reverse(e.data[len(e.data)-len(value):])
		}
	default:
		e.Octets(value)
	}
}

func (e *Encoder) parts(t *TypeCode, values []any) {
	if t.Kind == Sequence {
		e.Length(len(values))
	}
	switch {
	case t.Kind == Sequence || t.Kind == Array && len(values) == int(t.Length):
		for _, element := range values {
			e.value(t.Element, element)
		}
	case (t.Kind == Struct || t.Kind == Exception) && len(values) == len(t.Members):
		for i, member := range t.Members {
			e.value(member.Type, values[i])
		}
	default:
		e.fail(fmt.Errorf("%d values do not fit a type of kind %d", len(values), t.Kind))
	}
}

// Any reads a value with its type. It is of no use if Err then reports an error.
func (d *Decoder) Any() Any {
	t := d.typeCode()
	return Any{t, d.value(t)}
}

func (d *Decoder) value(t *TypeCode) any {
	defer d.ascend()
	if !d.descend() {
		return nil
	}
	switch t.Kind {
	case Enum:
		index := d.Ulong()
		if int64(index) < int64(len(t.Members)) {
			d.countName(t.Members[index].Name)
		}
		return index
	case AnyKind:
		return d.Any()
	case TypeCodeKind:
		described := d.typeCode()
		d.countName(described.ID)
		return described
	case Alias:
		return d.value(t.Element)
	case Sequence:
		return d.elements(t.Element, d.length())
	case Array:
		return d.elements(t.Element, int(t.Length))
	case Struct, Exception: // In an any, omniORB sends an exception without its id.
		return d.members(t)
	case Union:
		return d.union(t)
	case Fixed:
		return d.take(int(t.Length)/2 + 1)
	}
	return d.simpleValue(t.Kind)
}

func (d *Decoder) simpleValue(kind Kind) any {
	switch kind {
	case Short:
		return int16(d.Ushort())
	case Long:
		return d.Long()
	case LongLong:
		return int64(d.UlongLong())
	case Ushort:
		return d.Ushort()
	case Ulong:
		return d.Ulong()
	case UlongLong:
		return d.UlongLong()
	case Float:
		return d.Float()
	case Double:
		return d.Double()
	case LongDouble:
		number := slices.Concat(d.primitive(8), d.primitive(8))
		if d.order == byteOrder(true) {
			slices.Reverse(number)
		}
		return number
	case Boolean:
		return d.Bool()
	case Char, Octet:
		return d.octet()
	case String:
		return d.Text()
	case WideChar:
		size := d.octet()
		if size > 6 { // a byte order mark and a surrogate pair
			d.fail("a wide character has %d bytes", size)
		}
		return d.wideText(d.take(int(size)))
	case WideString:
		return d.wideText(d.Octets())
	case Principal:
		return d.Octets()
	case Objref:
		return d.IOR()
	}
	return nil
}

func (d *Decoder) wideText(encoded []byte) string {
	text, err := wideText.NewDecoder().Bytes(encoded)
	if err != nil {
		d.fail("a wide string is not UTF-16")
	}
	return string(text)
}

// numberSizes has the bytes in a value of each kind that is a plain number.
var numberSizes = map[Kind]int{
	Boolean: 1, Char: 1, Octet: 1, Short: 2, Ushort: 2, Long: 4, Ulong: 4, Float: 4, LongLong: 8, UlongLong: 8, Double: 8,
}

func (d *Decoder) elements(t *TypeCode, count int) []any {
	elements := []any{}
	if size := numberSizes[t.Unaliased().Kind]; d.checkOnly && size > 0 && count > 0 {
		d.primitive(size) // for its alignment
		d.take((count - 1) * size)
		return nil
	}
	for ; count > 0 && d.err == nil; count-- {
		element := d.value(t)
		if !d.checkOnly {
			elements = append(elements, element)
		}
	}
	return elements
}

func (d *Decoder) members(t *TypeCode) []any {
	members := []any{}
	for i := 0; i < len(t.Members) && d.err == nil; i++ {
		d.countName(t.Members[i].Name)
		members = append(members, d.value(t.Members[i].Type))
	}
	return members
}

func (d *Decoder) union(t *TypeCode) UnionValue {
	value := UnionValue{Discriminator: d.value(t.Element)}
	d.values -= len(t.Members) / 16 // for the search among them
	if d.err != nil {
		return value
	}
	if member := t.Selected(value.Discriminator); member != nil {
		d.countName(member.Name)
		value.Value = d.value(member.Type)
	}
	return value
}

// countName counts a long name as several values, since it is sent once but printed with each value.
func (d *Decoder) countName(name string) { d.values -= len(name) / 16 }
