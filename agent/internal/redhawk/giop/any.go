package giop

import (
	"fmt"
	"math"
)

// Any is a value with its type. A number is the Go type of the same size and
// sign, a Char a byte, an Enum a uint32, an Objref an IOR, a Sequence or Struct
// an []any, and Null or Void nil.
type Any struct {
	Type  *TypeCode
	Value any
}

// Any writes a value with its type, which must not contain itself.
func (e *Encoder) Any(a Any) {
	e.typeCode(a.Type)
	e.value(a.Type, a.Value)
}

func (e *Encoder) value(t *TypeCode, value any) {
	t = t.Unaliased()
	switch value := value.(type) {
	case nil:
	case string:
		e.Text(value)
	case Any:
		e.Any(value)
	case IOR:
		e.IOR(value)
	case []any:
		switch {
		case t.Kind == Sequence:
			e.Length(len(value))
			for _, element := range value {
				e.value(t.Element, element)
			}
		case t.Kind == Struct && len(value) == len(t.Members):
			for i, member := range t.Members {
				e.value(member.Type, value[i])
			}
		default:
			e.fail(fmt.Errorf("%d values do not fit a type of kind %d", len(value), t.Kind))
		}
	default:
		e.number(value)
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
	case Short:
		return int16(d.Ushort())
	case Long:
		return d.Long()
	case LongLong:
		return int64(d.ulongLong())
	case Ushort:
		return d.Ushort()
	case Ulong, Enum:
		return d.Ulong()
	case UlongLong:
		return d.ulongLong()
	case Float:
		return math.Float32frombits(d.Ulong())
	case Double:
		return math.Float64frombits(d.ulongLong())
	case Boolean:
		return d.Bool()
	case Char, Octet:
		return d.octet()
	case String:
		return d.Text()
	case AnyKind:
		return d.Any()
	case Objref:
		return d.IOR()
	case Alias:
		return d.value(t.Element)
	case Sequence:
		elements := []any{}
		for left := d.length(); left > 0 && d.err == nil; left-- {
			elements = append(elements, d.value(t.Element))
		}
		return elements
	case Struct:
		members := []any{}
		for i := 0; i < len(t.Members) && d.err == nil; i++ {
			members = append(members, d.value(t.Members[i].Type))
		}
		return members
	}
	return nil
}
