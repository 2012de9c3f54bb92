package sca

import (
	"context"
	"encoding/json"
	"fmt"

	"terraform-provider-rh/agent/internal/redhawk/giop"
	"terraform-provider-rh/internal/api"
)

// pair is a property on the wire.
type pair struct {
	id    string
	value giop.Any
}

// InitializeProperties gives a component its first values, and works only once.
// Properties with no value are left out.
func (o Object) InitializeProperties(ctx context.Context, properties []api.Property) error {
	return o.send(ctx, "initializeProperties", properties)
}

// Configure changes values. Properties with no value are left out.
func (o Object) Configure(ctx context.Context, properties []api.Property) error {
	return o.send(ctx, "configure", properties)
}

func (o Object) send(ctx context.Context, operation string, properties []api.Property) error {
	var pairs []pair
	for _, property := range properties {
		if absent(property.Value) {
			continue
		}
		value, err := toAny(property, property.Value)
		if err != nil {
			return fmt.Errorf("%s: property %s: %w", operation, property.ID, err)
		}
		pairs = append(pairs, pair{property.ID, value})
	}
	return o.call(ctx, operation, func(e *giop.Encoder) { writePairs(e, pairs) }, nil)
}

// Query returns values by id, spelled as in api.Property, and lacks those that
// have none. An empty list asks for all.
func (o Object) Query(ctx context.Context, properties []api.Property) (map[string]json.RawMessage, error) {
	var asked, answered []pair
	declared := map[string]api.Property{}
	for _, property := range properties {
		asked = append(asked, pair{property.ID, noValue})
		declared[property.ID] = property
	}
	err := o.call(ctx, "query", func(e *giop.Encoder) { writePairs(e, asked) }, func(d *giop.Decoder) { answered = readPairs(d) })
	if err != nil {
		return nil, err
	}
	values := map[string]json.RawMessage{}
	for _, property := range answered {
		value, err := fromWire(declared[property.id], property.value.Type, property.value.Value)
		if err == nil && value != nil {
			values[property.id], err = json.Marshal(value)
		}
		if err != nil {
			return nil, fmt.Errorf("query: property %s: %w", property.id, err)
		}
	}
	return values, nil
}

func writePairs(e *giop.Encoder, pairs []pair) {
	e.Length(len(pairs))
	for _, pair := range pairs {
		e.Text(pair.id)
		e.Any(pair.value)
	}
}

func readPairs(d *giop.Decoder) (pairs []pair) {
	d.Sequence(func() { pairs = append(pairs, pair{d.Text(), d.Any()}) })
	return pairs
}
