package giop

// Kind is the sort of a type.
type Kind uint32

// The kinds that are understood, with their numbers on the wire. Value types are not, as REDHAWK has none.
const (
	Null Kind = iota
	Void
	Short
	Long
	Ushort
	Ulong
	Float
	Double
	Boolean
	Char
	Octet
	AnyKind
	TypeCodeKind
	Principal
	Objref
	Struct
	Union
	Enum
	String
	Sequence
	Array
	Alias
	Exception
	LongLong
	UlongLong
	LongDouble
	WideChar
	WideString
	Fixed

	indirection Kind = 0xffffffff
)

const maxFixedDigits = 31

// hasParameters reports whether a type of this kind is described in an encapsulation.
func (k Kind) hasParameters() bool { return k >= Objref && k <= Exception && k != String }

// TypeCode describes the type of an Any. One that was read may contain itself.
type TypeCode struct {
	Kind     Kind
	ID, Name string   // of an Objref, Struct, Union, Enum, Alias or Exception
	Members  []Member // of a Struct, Union or Exception, or of an Enum, with no types
	// Element is that of a Sequence or Array, the original of an Alias, or the discriminator of a Union.
	Element *TypeCode
	// Length is that of an Array, the digits of a Fixed, or the bound of a Sequence or a string, with 0 for none.
	Length uint32
	Scale  int16 // of a Fixed
	// Default is the index of a Union's default member, or -1.
	Default int32
}

// Member is part of a struct, a union, an exception or an enum.
type Member struct {
	Name string
	Type *TypeCode
	// Label is the discriminator that selects it in a union.
	Label any
}

// Unaliased returns the type behind any aliases.
func (t *TypeCode) Unaliased() *TypeCode {
	for hops := 0; t.Kind == Alias && hops < MaxDepth; hops++ {
		t = t.Element
	}
	return t
}

// Selected returns the member of a Union that a discriminator selects, or nil.
func (t *TypeCode) Selected(discriminator any) (selected *Member) {
	for i := range t.Members {
		if i == int(t.Default) {
			selected = &t.Members[i]
		} else if t.Members[i].Label == discriminator {
			return &t.Members[i]
		}
	}
	return selected
}

// typeWriter writes one type. A type that it meets again, as in one that contains itself, is an indirection.
type typeWriter map[*TypeCode]int

func (e *Encoder) typeCode(t *TypeCode) { typeWriter{}.write(e, 0, t) }

// write is told at which position of the outermost stream e begins.
func (w typeWriter) write(e *Encoder, origin int, t *TypeCode) {
	e.align(4)
	position := origin + len(e.data)
	if earlier, met := w[t]; met {
		e.Ulong(uint32(indirection))
		e.Long(int32(earlier - position - 4))
		return
	}
	e.Ulong(uint32(t.Kind))
	switch {
	case t.Kind == String || t.Kind == WideString:
		e.Ulong(t.Length)
	case t.Kind == Fixed:
		e.Ushort(uint16(t.Length))
		e.number(t.Scale)
	case t.Kind.hasParameters():
		w[t] = position
		e.Octets(e.encapsulate(func(inner *Encoder) { w.writeParameters(inner, position+8, t) }))
	}
}

func (w typeWriter) writeParameters(e *Encoder, origin int, t *TypeCode) {
	if t.Kind == Sequence || t.Kind == Array {
		w.write(e, origin, t.Element)
		e.Ulong(t.Length)
		return
	}
	e.Text(t.ID)
	e.Text(t.Name)
	if t.Kind == Alias || t.Kind == Union {
		w.write(e, origin, t.Element)
	}
	if t.Kind == Alias || t.Kind == Objref {
		return
	}
	if t.Kind == Union {
		e.Long(t.Default)
	}
	e.Length(len(t.Members))
	for _, member := range t.Members {
		if t.Kind == Union {
			e.value(t.Element, member.Label)
		}
		e.Text(member.Name)
		if t.Kind != Enum {
			w.write(e, origin, member.Type)
		}
	}
}

func (d *Decoder) typeCode() *TypeCode {
	defer d.ascend()
	if !d.descend() {
		return &TypeCode{}
	}
	t := &TypeCode{Kind: Kind(d.Ulong())}
	if t.Kind == indirection {
		offset := d.Long()
		if earlier := d.types[d.position-4+int(offset)]; earlier != nil {
			return earlier
		}
		d.fail("an indirection points to no type")
		return &TypeCode{}
	}
	if d.types == nil {
		d.types = map[int]*TypeCode{}
	}
	d.types[d.position-4] = t
	switch {
	case t.Kind == String || t.Kind == WideString:
		t.Length = d.Ulong()
	case t.Kind == Fixed:
		t.Length, t.Scale = uint32(d.Ushort()), int16(d.Ushort())
		if t.Length > maxFixedDigits || t.Scale < 0 || t.Scale > maxFixedDigits {
			d.fail("a fixed has %d digits and a scale of %d", t.Length, t.Scale)
		}
	case t.Kind.hasParameters():
		// An indirection may lead to t before it is complete.
		if t.Kind == Alias {
			t.Element = &TypeCode{}
		}
		d.encapsulation().typeParameters(t)
	case t.Kind > Fixed:
		d.fail("types of kind %d, such as value types, are not supported", t.Kind)
	}
	return t
}

func (d *Decoder) typeParameters(t *TypeCode) {
	if t.Kind == Sequence || t.Kind == Array {
		t.Element, t.Length = d.typeCode(), d.Ulong()
		return
	}
	t.ID, t.Name = d.Text(), d.Text()
	if t.Kind == Alias || t.Kind == Union {
		t.Element = d.typeCode()
	}
	if t.Kind == Alias || t.Kind == Objref {
		return
	}
	if t.Kind == Union {
		t.Default = d.Long()
		d.checkDiscriminator(t.Element)
	}
	d.Sequence(func() {
		var member Member
		if t.Kind == Union {
			member.Label = d.value(t.Element)
		}
		member.Name = d.Text()
		if t.Kind != Enum {
			member.Type = d.typeCode()
		}
		t.Members = append(t.Members, member)
	})
}

func (d *Decoder) checkDiscriminator(t *TypeCode) {
	switch t.Unaliased().Kind {
	case Short, Long, LongLong, Ushort, Ulong, UlongLong, Boolean, Char, WideChar, Octet, Enum:
	default:
		d.fail("a union cannot switch on a type of kind %d", t.Kind)
	}
}
