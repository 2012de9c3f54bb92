package domain

import (
	"context"

	"terraform-provider-rh/agent/internal/domain/relay"
	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/internal/api"
)

func (d *Domain) callee(ctx context.Context, waveform, component string) (node, instance string, err error) {
	d.lockWhenReady(ctx)
	defer d.unlock()
	return d.core.Callee(waveform, component)
}

// Call has a component's node make a CORBA call, which the caller's role must allow.
func (d *Domain) Call(ctx context.Context, waveform string, call api.Call) (api.CallReply, error) {
	node, instance, err := d.callee(ctx, waveform, call.Component)
	if err != nil {
		return api.CallReply{}, err
	}
	answer, err := d.relay.Ask(ctx, node, nodeapi.Query{Call: &nodeapi.InstanceCall{Instance: instance, Call: call}}, 2*relay.AnswerWait)
	switch {
	case err != nil:
		return api.CallReply{}, err
	case answer.Failure != "":
		return api.CallReply{}, api.Errorf(api.CodeNotReady, "cannot call %s: %s", call.Component, api.Printable(answer.Failure))
	case answer.Call == nil:
		return api.CallReply{}, relay.TooOld(node)
	case call.Effect() != api.CallSetsLogLevel || answer.Call.Raised || answer.Call.SystemException != "":
		return *answer.Call, nil
	}
	d.lock()
	defer d.unlock()
	err = d.act(ctx, func() error {
		d.core.NoteLogLevel(waveform, call.Component)
		return nil
	})
	return committed(d, *answer.Call, err)
}

// Tap sends a user what a BulkIO output port sends, until either has gone.
func (d *Domain) Tap(ctx context.Context, waveform string, tap api.Tap, user relay.End) error {
	node, instance, err := d.callee(ctx, waveform, tap.Component)
	if err != nil {
		return err
	}
	return d.Stream(ctx, node, nodeapi.Stream{Tap: &nodeapi.InstanceTap{Instance: instance, Tap: tap}}, user)
}
