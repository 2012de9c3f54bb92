package node

import (
	"context"
	"errors"

	"terraform-provider-rh/agent/internal/node/supervise"
	"terraform-provider-rh/agent/internal/node/tap"
	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/internal/client"
)

// callee returns the record of a component that answers calls.
func (n *Node) callee(instance string) (supervise.Record, error) {
	r, _ := n.recordOf(instance)
	if r.Status.IOR == "" {
		return r, errors.New("the component is not running")
	}
	return r, nil
}

// call makes a user's call to a component. The domain has checked that the user may.
func (n *Node) call(ctx context.Context, call nodeapi.InstanceCall) nodeapi.Answer {
	r, err := n.callee(call.Instance)
	if err != nil {
		return nodeapi.Answer{Failure: err.Error()}
	}
	reply, err := n.sca.Forward(ctx, r, call.Call)
	if err != nil {
		return nodeapi.Answer{Failure: err.Error()}
	}
	return nodeapi.Answer{Call: &reply}
}

func (n *Node) taps() tap.Taps { return tap.Taps{Store: n.store, Log: n.Log} }

// tap sends a user what a port of a component sends.
func (n *Node) tap(ctx context.Context, request nodeapi.InstanceTap, accept func() (*client.Stream, error)) error {
	r, err := n.callee(request.Instance)
	if err != nil {
		return err
	}
	running := func() bool {
		now, _ := n.recordOf(request.Instance)
		return now.Status.IOR == r.Status.IOR
	}
	return n.taps().Serve(ctx, tap.Source{Tap: request.Tap, IOR: r.Status.IOR, HasTuners: r.HasTuners(), Running: running}, accept)
}
