package sca

import (
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"strings"

	"terraform-provider-rh/agent/internal/redhawk/giop"
	"terraform-provider-rh/internal/api"
)

// AnyJSON spells a value as Query spells that of a property.
func AnyJSON(value giop.Any) (json.RawMessage, error) {
	plain, err := fromWire(api.Property{}, value.Type, value.Value)
	if err != nil {
		return nil, err
	}
	return json.Marshal(plain)
}

// fromBytes reads a fixed, a long double or a principal.
func fromBytes(t *giop.TypeCode, value []byte) any {
	switch t.Kind {
	case giop.Fixed:
		digits := hex.EncodeToString(value)
		sign := "+"
		if strings.HasSuffix(digits, "d") {
			sign = "-"
		}
		number, valid := new(big.Rat).SetString(fmt.Sprintf("%s%se%d", sign, digits[:len(digits)-1], -t.Scale))
		if valid {
			return json.Number(number.FloatString(int(t.Scale)))
		}
	case giop.LongDouble:
		return fromFloat(fromQuadruple(value))
	}
	return value
}

// fromQuadruple rounds a number of IEEE 754's binary128 to a double.
func fromQuadruple(value []byte) float64 {
	const bias, special = 16383, 0x7fff
	head, fraction := binary.BigEndian.Uint16(value), math.Ldexp(float64(binary.BigEndian.Uint64(value[2:])), -64)
	if head&special == special && fraction != 0 {
		return math.NaN()
	}
	return math.Copysign(math.Ldexp(1+fraction, int(head&special)-bias), float64(int16(head)))
}
