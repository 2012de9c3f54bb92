package sca

import (
	"context"
	"encoding/json"
	"fmt"

	"terraform-provider-rh/agent/internal/redhawk/giop"
	"terraform-provider-rh/internal/api"
)

// Value is a property on the wire.
type Value struct {
	ID  string
	Any giop.Any
}

// InitializeProperties gives a component its first values, and works only once.
// Properties with no value are left out.
func (o Object) InitializeProperties(ctx context.Context, properties []api.Property) error {
	return o.send(ctx, "initializeProperties", properties, nil)
}

// Configure changes values. Properties with no value are left out.
func (o Object) Configure(ctx context.Context, properties []api.Property) error {
	return o.send(ctx, "configure", properties, nil)
}

func (o Object) send(ctx context.Context, operation string, properties []api.Property, results func(*giop.Decoder)) error {
	values, err := ValuesOf(properties)
	if err != nil {
		return fmt.Errorf("%s: %w", operation, err)
	}
	return o.call(ctx, operation, func(e *giop.Encoder) { WriteValues(e, values) }, results)
}

// ValuesOf gives properties their form on the wire, and leaves out those with no value.
func ValuesOf(properties []api.Property) ([]Value, error) {
	var pairs []Value
	for _, property := range properties {
		if absent(property.Value) {
			continue
		}
		value, err := toAny(property, property.Value)
		if err != nil {
			return nil, fmt.Errorf("property %s: %w", property.ID, err)
		}
		pairs = append(pairs, Value{property.ID, value})
	}
	return pairs, nil
}

// Query returns values by id, spelled as in api.Property, and lacks those that
// have none. An empty list asks for all.
func (o Object) Query(ctx context.Context, properties []api.Property) (map[string]json.RawMessage, error) {
	var asked, answered []Value
	declared := map[string]api.Property{}
	for _, property := range properties {
		asked = append(asked, Value{property.ID, noValue})
		declared[property.ID] = property
	}
	err := o.call(ctx, "query", func(e *giop.Encoder) { WriteValues(e, asked) }, func(d *giop.Decoder) { answered = ReadValues(d) })
	if err != nil {
		return nil, err
	}
	values := map[string]json.RawMessage{}
	for _, property := range answered {
		value, err := property.JSON(declared[property.ID])
		if value != nil {
			values[property.ID] = value
		}
		if err != nil {
			return nil, fmt.Errorf("query: property %s: %w", property.ID, err)
		}
	}
	return values, nil
}

// JSON spells it as in api.Property, or returns nil if it has no value.
func (v Value) JSON(declared api.Property) (json.RawMessage, error) {
	plain, err := fromWire(declared, v.Any.Type, v.Any.Value)
	if err != nil || plain == nil {
		return nil, err
	}
	return json.Marshal(plain)
}

// WriteValues writes CF::Properties.
func WriteValues(e *giop.Encoder, pairs []Value) {
	e.Length(len(pairs))
	for _, pair := range pairs {
		e.Text(pair.ID)
		e.Any(pair.Any)
	}
}

// ReadValues reads CF::Properties.
func ReadValues(d *giop.Decoder) (pairs []Value) {
	d.Sequence(func() { pairs = append(pairs, Value{d.Text(), d.Any()}) })
	return pairs
}
