package property

import (
	"encoding/json"
	"maps"

	"terraform-provider-rh/internal/api"
)

// Fields returns a struct's value by field, and is empty for any other.
func Fields(value json.RawMessage) map[string]json.RawMessage {
	var fields map[string]json.RawMessage
	if json.Unmarshal(value, &fields) != nil || fields == nil {
		return map[string]json.RawMessage{}
	}
	return fields
}

// GivenFields returns, by id, the key under which a user's value names each
// field. It is nil unless p is a struct: only that can be given in part.
func GivenFields(p api.Property, given json.RawMessage) map[string]string {
	if p.Shape != api.ShapeStruct {
		return nil
	}
	keys := map[string]string{}
	for key := range Fields(given) {
		if i, found := Find(p.Fields, key); found {
			keys[p.Fields[i].ID] = key
		}
	}
	return keys
}

// Overlay returns the struct base with the chosen fields as they are in over.
func Overlay(base, over json.RawMessage, chosen func(id string) bool) json.RawMessage {
	fields := Fields(base)
	maps.DeleteFunc(fields, func(id string, _ json.RawMessage) bool { return chosen(id) })
	for id, value := range Fields(over) {
		if chosen(id) {
			fields[id] = value
		}
	}
	return Encode(fields)
}

// Strayed reports whether a live value differs from p's: for a struct, in one of
// the fields that are watched.
func Strayed(p api.Property, live json.RawMessage, watch api.Watch) bool {
	if p.Shape == api.ShapeStruct {
		p.Value = Overlay(live, p.Value, watch.Covers)
	}
	return !Equal(p, live)
}

// AsWritten returns a live value in the user's terms: of a struct just the
// watched fields, under the user's keys.
func AsWritten(p api.Property, live json.RawMessage, watch api.Watch) json.RawMessage {
	if p.Shape != api.ShapeStruct {
		return live
	}
	written := map[string]json.RawMessage{}
	for id, value := range Fields(live) {
		if watch.Covers(id) {
			written[watch.Fields[id]] = value
		}
	}
	return Encode(written)
}
