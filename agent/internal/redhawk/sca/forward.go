package sca

import (
	"context"

	"terraform-provider-rh/agent/internal/redhawk/giop"
	"terraform-provider-rh/internal/api"
)

// Forward makes a call whose arguments and results it does not read. It fails only if no reply came.
func (o Object) Forward(ctx context.Context, operation string, arguments []byte) (api.CallReply, error) {
	target, err := o.reference()
	if err != nil {
		return api.CallReply{}, err
	}
	reply, err := giop.Forward(ctx, target, operation, arguments)
	return api.CallReply(reply), err
}

// Remote is a component that its node calls for a user.
type Remote struct {
	Domain interface {
		CallComponent(ctx context.Context, waveform string, call api.Call) (api.CallReply, error)
	}
	Waveform, Component string
}

// Forward makes a call to the component, or to a port of it.
func (r Remote) Forward(ctx context.Context, port, operation string, arguments []byte) (*giop.Reply, error) {
	reply, err := r.Domain.CallComponent(ctx, r.Waveform, api.Call{Component: r.Component, Port: port, Operation: operation, Arguments: arguments})
	return new(giop.Reply(reply)), err
}

// Call is as giop.Call, but has results read the results.
func (r Remote) Call(ctx context.Context, operation string, arguments func(*giop.Encoder), results func(*giop.Decoder)) error {
	encoded, err := giop.Marshal(arguments)
	if err != nil {
		return err
	}
	reply, err := r.Forward(ctx, "", operation, encoded)
	if err != nil {
		return err
	}
	d, err := reply.Results()
	if err != nil || results == nil {
		return err
	}
	results(d)
	return d.Err()
}

// Ports lists the component's.
func (r Remote) Ports(ctx context.Context) (ports []Port, err error) {
	err = r.Call(ctx, "getPortSet", nil, func(d *giop.Decoder) { ports = readPorts(d) })
	return ports, err
}

// LogLevel returns that of a logger, or for "" that of the component.
func (r Remote) LogLevel(ctx context.Context, logger string) (level int32, err error) {
	read := func(d *giop.Decoder) { level = d.Long() }
	if logger == "" {
		err = r.Call(ctx, "_get_log_level", nil, read)
	} else {
		err = r.Call(ctx, "getLogLevel", func(e *giop.Encoder) { e.Text(logger) }, read)
	}
	return level, err
}

// SetLogLevel sets what LogLevel returns.
func (r Remote) SetLogLevel(ctx context.Context, logger string, level int32) error {
	if logger == "" {
		return r.Call(ctx, "_set_log_level", func(e *giop.Encoder) { e.Long(level) }, nil)
	}
	return r.Call(ctx, "setLogLevel", func(e *giop.Encoder) {
		e.Text(logger)
		e.Long(level)
	}, nil)
}

// Loggers returns the names of the component's.
func (r Remote) Loggers(ctx context.Context) (names []string, err error) {
	err = r.Call(ctx, "getNamedLoggers", nil, func(d *giop.Decoder) { names = each((*giop.Decoder).Text)(d) })
	return names, err
}

// Query returns the properties with those ids, or all.
func (r Remote) Query(ctx context.Context, ids ...string) (values []Value, err error) {
	var asked []Value
	for _, id := range ids {
		asked = append(asked, Value{id, noValue})
	}
	err = r.Call(ctx, "query", func(e *giop.Encoder) { WriteValues(e, asked) }, func(d *giop.Decoder) { values = ReadValues(d) })
	return values, err
}
