// Package sca is the operations by which a REDHAWK domain controls its
// components, the registrar to which they report, and the questions that a live
// domain answers about them. Each call lasts no longer than its context.
package sca

import (
	"context"
	"errors"
	"fmt"

	"terraform-provider-rh/agent/internal/redhawk/giop"
)

var (
	// ErrUnreachable is a failed dial or a broken connection.
	ErrUnreachable = giop.ErrUnreachable
	// ErrUnsupported is an operation that the object lacks.
	ErrUnsupported = giop.ErrUnsupported

	errNil = errors.New("the object reference is nil")
)

// Object is a reference as "IOR:...", so that it can be stored. "" is nil.
type Object string

func objectOf(reference giop.IOR) Object {
	if reference.IsNil() {
		return ""
	}
	return Object(reference.String())
}

func (o Object) reference() (giop.IOR, error) {
	if o == "" {
		return giop.IOR{}, errNil
	}
	return giop.ParseIOR(string(o))
}

// Address returns HOST:PORT of the first IIOP profile.
func (o Object) Address() (string, error) {
	reference, err := o.reference()
	if err != nil {
		return "", err
	}
	endpoints, err := reference.Endpoints()
	if err != nil {
		return "", err
	}
	return endpoints[0].Address(), nil
}

// Same reports whether two references name one object (endpoint and key),
// however they are encoded. A nil or malformed reference names none.
func (o Object) Same(other Object) bool {
	ours, err := o.reference()
	theirs, otherErr := other.reference()
	return err == nil && otherErr == nil && ours.Same(theirs)
}

// call names the operation in its error. arguments and results may be nil.
func (o Object) call(ctx context.Context, operation string, arguments func(*giop.Encoder), results func(*giop.Decoder)) error {
	target, err := o.reference()
	var reply *giop.Decoder
	if err == nil {
		reply, err = giop.Call(ctx, target, operation, arguments)
	}
	if err == nil && results != nil {
		results(reply)
		err = reply.Err()
	}
	if raised, ok := errors.AsType[*giop.UserException](err); ok {
		err = readException(raised)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", operation, err)
	}
	return nil
}

// attribute reads an attribute of an object, with the reader for its type.
func attribute[T any](ctx context.Context, o Object, name string, read func(*giop.Decoder) T) (T, error) {
	var value T
	err := o.call(ctx, "_get_"+name, nil, func(d *giop.Decoder) { value = read(d) })
	return value, err
}

// each turns the reader of an element into that of a sequence.
func each[T any](read func(*giop.Decoder) T) func(*giop.Decoder) []T {
	return func(d *giop.Decoder) (elements []T) {
		d.Sequence(func() { elements = append(elements, read(d)) })
		return elements
	}
}

func readObject(d *giop.Decoder) Object { return objectOf(d.IOR()) }

// Initialize comes after InitializeProperties, and before any connection.
func (o Object) Initialize(ctx context.Context) error { return o.call(ctx, "initialize", nil, nil) }

// Start makes a component process data.
func (o Object) Start(ctx context.Context) error { return o.call(ctx, "start", nil, nil) }

// Stop undoes Start.
func (o Object) Stop(ctx context.Context) error { return o.call(ctx, "stop", nil, nil) }

// Started reports whether Start is in effect.
func (o Object) Started(ctx context.Context) (bool, error) {
	return attribute(ctx, o, "started", (*giop.Decoder).Bool)
}

// Ping fails unless the object exists and its ORB answers.
func (o Object) Ping(ctx context.Context) error {
	var gone bool
	err := o.call(ctx, "_non_existent", nil, func(d *giop.Decoder) { gone = d.Bool() })
	if gone {
		return errors.New("the object no longer exists")
	}
	return err
}

// Release asks a component to end. Its process may outlive that.
func (o Object) Release(ctx context.Context) error { return o.call(ctx, "releaseObject", nil, nil) }

// GetPort returns a component's port, which is never nil.
func (o Object) GetPort(ctx context.Context, name string) (Object, error) {
	var port Object
	err := o.call(ctx, "getPort", func(e *giop.Encoder) { e.Text(name) }, func(d *giop.Decoder) { port = objectOf(d.IOR()) })
	if err == nil && port == "" {
		err = fmt.Errorf("getPort: %w", errNil)
	}
	if err != nil {
		return "", fmt.Errorf("port %q: %w", name, err)
	}
	return port, nil
}

// ConnectPort connects a uses port to a provides port, or to an event channel.
func (o Object) ConnectPort(ctx context.Context, provides Object, id string) error {
	peer, err := provides.reference()
	if err != nil {
		return fmt.Errorf("connectPort: the other end: %w", err)
	}
	return o.call(ctx, "connectPort", func(e *giop.Encoder) {
		e.IOR(peer)
		e.Text(id)
	}, nil)
}

// DisconnectPort undoes the ConnectPort with that id.
func (o Object) DisconnectPort(ctx context.Context, id string) error {
	return o.call(ctx, "disconnectPort", func(e *giop.Encoder) { e.Text(id) }, nil)
}

// ExecuteLinked has a ComponentHost run a shared library's component, which
// registers before it returns. library and deps lie beneath the host's
// RH::DEPLOYMENT_ROOT, and parameters are what a program would get as
// arguments. The result is for Terminate, and is no process id.
func (o Object) ExecuteLinked(ctx context.Context, library string, parameters [][2]string, deps []string) (int32, error) {
	var pairs []Value
	for _, parameter := range parameters {
		pairs = append(pairs, Value{parameter[0], giop.Any{Type: stringType, Value: parameter[1]}})
	}
	var id int32
	err := o.call(ctx, "executeLinked", func(e *giop.Encoder) {
		e.Text(library)
		e.Length(0) // options
		WriteValues(e, pairs)
		e.Length(len(deps))
		for _, dependency := range deps {
			e.Text(dependency)
		}
	}, func(d *giop.Decoder) { id = d.Long() })
	return id, err
}

// Terminate removes a component from a ComponentHost. One that was released is
// gone already, and the host raises InvalidProcess.
func (o Object) Terminate(ctx context.Context, id int32) error {
	return o.call(ctx, "terminate", func(e *giop.Encoder) { e.Long(id) }, nil)
}
