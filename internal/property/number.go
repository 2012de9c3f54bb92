package property

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

var integerRanges = map[string]struct {
	least int64
	most  uint64
}{
	"octet":     {0, math.MaxUint8},
	"short":     {math.MinInt16, math.MaxInt16},
	"ushort":    {0, math.MaxUint16},
	"long":      {math.MinInt32, math.MaxInt32},
	"ulong":     {0, math.MaxUint32},
	"longlong":  {math.MinInt64, math.MaxInt64},
	"ulonglong": {0, math.MaxUint64},
}

// bitsOf has the width of each type of number.
var bitsOf = map[string]int{
	"octet": 8, "short": 16, "ushort": 16, "long": 32, "ulong": 32, "longlong": 64, "ulonglong": 64, "float": 32, "double": 64,
}

// The forms bound the digits and the exponent, and so the cost of exact arithmetic.
var (
	decimalForm = onFirstUse(`^[+-]?(\d{1,400}\.?\d{0,400}|\.\d{1,400})([eE][+-]?\d{1,3})?$`)
	hexForm     = onFirstUse(`^[+-]?0[xX][0-9a-fA-F]{1,400}$`)
	octalForm   = onFirstUse(`^[+-]?0\d{1,400}$`)
)

// onFirstUse spares an idle node the memory that such long repeats compile to.
func onFirstUse(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// Numeric reports whether a PRF's type is an integer or a float.
func Numeric(typ string) bool { return bitsOf[typ] > 0 }

func isFloat(typ string) bool { return typ == "float" || typ == "double" }

func (d dialect) integer(text, typ string) (json.RawMessage, error) {
	limits, known := integerRanges[typ]
	if !known {
		return nil, fmt.Errorf("%.80q is not a type of number", typ)
	}
	var whole *big.Int
	switch octal := octalForm().MatchString(text); {
	case octal && d == byUser:
		return nil, errors.New("the value could be octal or decimal: leave out the leading zero")
	case octal || hexForm().MatchString(text):
		whole, _ = new(big.Int).SetString(text, 0)
	case decimalForm().MatchString(text):
		if exact, ok := new(big.Rat).SetString(text); ok && (exact.IsInt() || d == byProfile) {
			whole = new(big.Int).Quo(exact.Num(), exact.Denom())
		}
	}
	if whole == nil {
		return nil, errors.New("the value is not a whole number")
	}
	if whole.Cmp(big.NewInt(limits.least)) < 0 || whole.Cmp(new(big.Int).SetUint64(limits.most)) > 0 {
		return nil, fmt.Errorf("the value does not fit the type %s, which is from %d to %d", typ, limits.least, limits.most)
	}
	return json.RawMessage(whole.String()), nil
}

func (d dialect) float(text, typ string) (json.RawMessage, error) {
	spelled := text
	if hexForm().MatchString(text) {
		spelled += "p0"
	}
	number, err := strconv.ParseFloat(spelled, bitsOf[typ])
	switch {
	case errors.Is(err, strconv.ErrSyntax) || strings.Contains(text, "_"):
		return nil, errors.New("the value is not a number")
	case err != nil && d == byUser:
		return nil, fmt.Errorf("the value does not fit the type %s", typ)
	}
	return floatOf(typ, number), nil
}

// floatOf spells a float or a double.
func floatOf(typ string, number float64) json.RawMessage {
	switch {
	case math.IsNaN(number):
		return marshal("nan")
	case math.IsInf(number, 1):
		return marshal("inf")
	case math.IsInf(number, -1):
		return marshal("-inf")
	case number == 0:
		// Negative zero would be a second spelling.
		return marshal(0)
	case typ == "float":
		return marshal(float32(number))
	}
	return marshal(number)
}
