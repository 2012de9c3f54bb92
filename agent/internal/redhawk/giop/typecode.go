package giop

// Kind is the sort of a type.
type Kind uint32

// The kinds that are understood, with their numbers on the wire. REDHAWK's
// properties use no unions, value types or wide characters.
const (
	Null      Kind = 0
	Void      Kind = 1
	Short     Kind = 2
	Long      Kind = 3
	Ushort    Kind = 4
	Ulong     Kind = 5
	Float     Kind = 6
	Double    Kind = 7
	Boolean   Kind = 8
	Char      Kind = 9
	Octet     Kind = 10
	AnyKind   Kind = 11
	Objref    Kind = 14
	Struct    Kind = 15
	Enum      Kind = 17
	String    Kind = 18
	Sequence  Kind = 19
	Alias     Kind = 21
	LongLong  Kind = 23
	UlongLong Kind = 24

	indirection Kind = 0xffffffff
)

// TypeCode describes the type of an Any. One that was read may contain itself.
type TypeCode struct {
	Kind     Kind
	ID, Name string    // of an Objref, Struct, Enum or Alias
	Members  []Member  // of a Struct, or of an Enum, with no types
	Element  *TypeCode // of a Sequence or Alias
}

// Member is part of a struct or an enum.
type Member struct {
	Name string
	Type *TypeCode
}

// Unaliased returns the type behind any aliases.
func (t *TypeCode) Unaliased() *TypeCode {
	for hops := 0; t.Kind == Alias && hops < MaxDepth; hops++ {
		t = t.Element
	}
	return t
}

const unbounded = 0

func (e *Encoder) typeCode(t *TypeCode) {
	e.Ulong(uint32(t.Kind))
	switch t.Kind {
	case String:
		e.Ulong(unbounded)
	case Objref, Struct, Enum, Sequence, Alias:
		e.octets(e.encapsulate(func(inner *Encoder) { inner.typeParameters(t) }))
	}
}

func (e *Encoder) typeParameters(t *TypeCode) {
	if t.Kind == Sequence {
		e.typeCode(t.Element)
		e.Ulong(unbounded)
		return
	}
	e.Text(t.ID)
	e.Text(t.Name)
	switch t.Kind {
	case Alias:
		e.typeCode(t.Element)
	case Struct, Enum:
		e.Length(len(t.Members))
		for _, member := range t.Members {
			e.Text(member.Name)
			if t.Kind == Struct {
				e.typeCode(member.Type)
			}
		}
	}
}

func (d *Decoder) typeCode() *TypeCode {
	defer d.ascend()
	if !d.descend() {
		return &TypeCode{}
	}
	if d.types == nil {
		d.types = map[int]*TypeCode{}
	}
	t := &TypeCode{Kind: Kind(d.Ulong())}
	switch t.Kind {
	case indirection:
		offset := d.Long()
		if earlier := d.types[d.position-4+int(offset)]; earlier != nil {
			return earlier
		}
		d.fail("an indirection points to no type")
	case String:
		d.types[d.position-4] = t
		d.Ulong() // its bound
	case Objref, Struct, Enum, Sequence, Alias:
		d.types[d.position-4] = t
		d.encapsulation().typeParameters(t)
	case Null, Void, Short, Long, Ushort, Ulong, Float, Double, Boolean, Char, Octet, AnyKind, LongLong, UlongLong:
		d.types[d.position-4] = t
	default:
		d.fail("types of kind %d are not supported", t.Kind)
	}
	return t
}

func (d *Decoder) typeParameters(t *TypeCode) {
	if t.Kind == Sequence {
		t.Element = d.typeCode()
		return
	}
	t.ID, t.Name = d.Text(), d.Text()
	switch t.Kind {
	case Alias:
		t.Element = d.typeCode()
	case Struct, Enum:
		d.Sequence(func() {
			member := Member{Name: d.Text()}
			if t.Kind == Struct {
				member.Type = d.typeCode()
			}
			t.Members = append(t.Members, member)
		})
	}
}
