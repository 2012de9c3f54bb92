package api

import "encoding/json"

// Shape is the structure of a REDHAWK property.
type Shape string

// The shapes.
const (
	ShapeSimple         Shape = "simple"
	ShapeSequence       Shape = "sequence"
	ShapeStruct         Shape = "struct"
	ShapeStructSequence Shape = "struct_sequence"
)

// The modes of a property.
const (
	ModeReadOnly  = "readonly"
	ModeReadWrite = "readwrite"
	ModeWriteOnly = "writeonly"
)

// Property is one entry of a PRF, or one field of a struct.
//
// Its values are JSON in one spelling. A boolean is true or false. A number is a
// JSON number, or "inf", "-inf" or "nan". A char, string, objref or utctime is a
// string, the last "now" or as in "2017:2:1::12:1:0.123". A complex is
// {"imag": 5, "real": 4}. A sequence is an array, also of octets or chars, and a
// struct an object by field id that lacks the fields with no value.
type Property struct {
	ID    string `json:"id"`
	Name  string `json:"name,omitempty"`
	Shape Shape  `json:"shape"`
	// Type is the PRF's word for a simple or a sequence's elements, such as "ulong".
	Type    string `json:"type,omitempty"`
	Complex bool   `json:"complex,omitempty"`
	// Fields are those of a struct, or of each struct of a sequence, in the PRF's order.
	Fields []Property `json:"fields,omitempty"`
	// Optional is set for a field that may be left out.
	Optional bool     `json:"optional,omitempty"`
	Min      *float64 `json:"min,omitempty"`
	Max      *float64 `json:"max,omitempty"`
	Mode     string   `json:"mode,omitempty"`

	// These say how the first value reaches the component: as arguments, through
	// initializeProperties, or through configure before the start.
	OnCommandLine bool `json:"on_command_line,omitempty"`
	Initialized   bool `json:"initialized,omitempty"`
	Configured    bool `json:"configured,omitempty"`
	// Tunable is set if configure can change it while the component runs, and
	// Queryable if query tells it.
	Tunable   bool `json:"tunable,omitempty"`
	Queryable bool `json:"queryable,omitempty"`

	// Value is nil if it has none.
	Value json.RawMessage `json:"value,omitempty"`
}
