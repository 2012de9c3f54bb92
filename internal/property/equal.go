package property

import (
	"bytes"
	"encoding/json"
	"reflect"
	"slices"

	"terraform-provider-rh/internal/api"
)

// Equal reports whether a component's live value is p's. A time that was given
// as "now" is whatever the component has.
func Equal(p api.Property, live json.RawMessage) bool {
	if bytes.Contains(p.Value, []byte(`"now"`)) && (p.Type == "utctime" || slices.ContainsFunc(p.Fields, func(f api.Property) bool { return f.Type == "utctime" })) {
		return true
	}
	// Storing a value may have changed how its strings are escaped.
	var want, got any
	return decodeExactly(p.Value, &want) && decodeExactly(live, &got) && reflect.DeepEqual(want, got)
}

func decodeExactly(raw json.RawMessage, into *any) bool {
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber()
	return decoder.Decode(into) == nil
}
