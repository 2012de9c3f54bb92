package sca

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"terraform-provider-rh/agent/internal/redhawk/giop"
)

// Resolve turns "IOR:...", "corbaloc::HOST[:PORT]/KEY" or
// "corbaname::HOST[:PORT]#Domain/App/name" into an Object that is not nil. Only
// the last asks anyone: the naming service.
func Resolve(ctx context.Context, reference string) (Object, error) {
	reference = strings.TrimSpace(reference)
	object, err := resolve(ctx, reference)
	if err == nil && object == "" {
		err = errNil
	}
	if err != nil {
		return "", fmt.Errorf("%.120s: %w", reference, err)
	}
	return object, nil
}

func resolve(ctx context.Context, reference string) (Object, error) {
	switch scheme, rest, _ := strings.Cut(reference, ":"); strings.ToLower(scheme) {
	case "ior":
		parsed, err := giop.ParseIOR(reference)
		return objectOf(parsed), err
	case "corbaloc":
		parsed, err := giop.ParseLocation(rest, "")
		return objectOf(parsed), err
	case "corbaname":
		location, name, _ := strings.Cut(rest, "#")
		service, err := giop.ParseLocation(location, "NameService")
		if err != nil || name == "" {
			return objectOf(service), err
		}
		name, err = url.PathUnescape(name)
		if err != nil {
			return "", err
		}
		return objectOf(service).lookUp(ctx, splitName(name))
	}
	return "", errors.New(`a reference starts with "IOR:", "corbaloc:" or "corbaname:"`)
}

func (o Object) lookUp(ctx context.Context, name []string) (Object, error) {
	var found Object
	err := o.call(ctx, "resolve", func(e *giop.Encoder) { WriteName(e, name) }, func(d *giop.Decoder) { found = objectOf(d.IOR()) })
	return found, err
}

// splitName takes a dot literally, escaped or not, since REDHAWK binds no kinds.
func splitName(name string) []string {
	var parts []string
	var part []byte
	for i := 0; i < len(name); i++ {
		switch {
		case name[i] == '/':
			parts, part = append(parts, string(part)), nil
		case name[i] == '\\' && i+1 < len(name):
			i++
			fallthrough
		default:
			part = append(part, name[i])
		}
	}
	return append(parts, string(part))
}

// WriteName writes a CosNaming name, with no kinds.
func WriteName(e *giop.Encoder, name []string) {
	e.Length(len(name))
	for _, id := range name {
		e.Text(id)
		e.Text("") // the kind
	}
}

// ReadName reads a CosNaming name, without its kinds.
func ReadName(d *giop.Decoder) (name []string) {
	d.Sequence(func() {
		name = append(name, d.Text())
		d.Text() // the kind
	})
	return name
}
