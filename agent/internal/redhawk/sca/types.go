package sca

import (
	"fmt"

	"terraform-provider-rh/agent/internal/redhawk/giop"
	"terraform-provider-rh/internal/api"
)

var (
	anyType    = &giop.TypeCode{Kind: giop.AnyKind}
	stringType = &giop.TypeCode{Kind: giop.String}
	doubleType = &giop.TypeCode{Kind: giop.Double}
	pairType   = structOf("DataType", giop.Member{Name: "id", Type: stringType}, giop.Member{Name: "value", Type: anyType})
	timeType   = structOf("UTCTime",
		giop.Member{Name: "tcstatus", Type: &giop.TypeCode{Kind: giop.Short}},
		giop.Member{Name: "twsec", Type: doubleType},
		giop.Member{Name: "tfsec", Type: doubleType})

	// These carry the aliases that a domain would send.
	structType         = aliasOf("IDL:CF/Properties:1.0", "Properties", sequenceOf(pairType))
	structSequenceType = aliasOf("IDL:omg.org/CORBA/AnySeq:1.0", "AnySeq", sequenceOf(anyType))

	noValue = giop.Any{Type: &giop.TypeCode{Kind: giop.Null}}
)

// simpleTypes are by their names in a PRF.
var simpleTypes = map[string]struct {
	kind        giop.Kind
	complexName string
}{
	"boolean":   {giop.Boolean, "complexBoolean"},
	"char":      {giop.Char, "complexChar"},
	"octet":     {giop.Octet, "complexOctet"},
	"short":     {giop.Short, "complexShort"},
	"ushort":    {giop.Ushort, "complexUShort"},
	"long":      {giop.Long, "complexLong"},
	"ulong":     {giop.Ulong, "complexULong"},
	"longlong":  {giop.LongLong, "complexLongLong"},
	"ulonglong": {giop.UlongLong, "complexULongLong"},
	"float":     {giop.Float, "complexFloat"},
	"double":    {giop.Double, "complexDouble"},
	"string":    {giop.String, ""},
	"objref":    {giop.String, ""}, // components keep one as text
}

// elementType is the type of a simple, or of a sequence's elements.
func elementType(property api.Property) (*giop.TypeCode, error) {
	simple, known := simpleTypes[property.Type]
	t := &giop.TypeCode{Kind: simple.kind}
	switch {
	case property.Complex && simple.complexName == "":
		return nil, fmt.Errorf("there is no complex %q", property.Type)
	case property.Complex:
		return structOf(simple.complexName, giop.Member{Name: "real", Type: t}, giop.Member{Name: "imag", Type: t}), nil
	case property.Type == "utctime":
		return timeType, nil
	case !known:
		return nil, fmt.Errorf("unknown type %q", property.Type)
	}
	return t, nil
}

// partType is how a complex's parts are spelled: as numbers, even if they are chars.
func partType(complexType *giop.TypeCode) *giop.TypeCode {
	if part := complexType.Members[0].Type.Unaliased(); part.Kind != giop.Char {
		return part
	}
	return &giop.TypeCode{Kind: giop.Octet}
}

func structOf(name string, members ...giop.Member) *giop.TypeCode {
	return &giop.TypeCode{Kind: giop.Struct, ID: "IDL:CF/" + name + ":1.0", Name: name, Members: members}
}

func sequenceOf(element *giop.TypeCode) *giop.TypeCode {
	return &giop.TypeCode{Kind: giop.Sequence, Element: element}
}

func aliasOf(id, name string, original *giop.TypeCode) *giop.TypeCode {
	return &giop.TypeCode{Kind: giop.Alias, ID: id, Name: name, Element: original}
}
