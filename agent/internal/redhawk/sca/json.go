package sca

import (
	"encoding/json"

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
