package relay

import (
	"context"
	"io"
	"sync"

	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/internal/api"
)

// These bound the streams that are open at once.
const (
	MaxStreams        = 256
	MaxStreamsPerNode = 64
)

// End is one side of a stream: the request of a user, or that of a node.
type End interface {
	io.ReadWriter
	// Accept tells the caller that the stream is open.
	Accept()
	// Interrupt makes a Read or Write that is waiting fail.
	Interrupt()
}

// nodeEnd is the request with which a node has answered a query for a stream.
type nodeEnd struct {
	End
	// ctx ends with the request. release lets its handler return, after which End must not be used.
	ctx     context.Context
	release func()
}

// Stream asks a node for a stream, and then copies between it and the user until either has
// gone or ctx ends. It returns an error only if the stream was never accepted.
func (r *Relay) Stream(ctx context.Context, node string, request nodeapi.Stream, user End) error {
	if err := r.admitStream(node); err != nil {
		return err
	}
	defer r.releaseStream(node)
	reply, err := r.ask(ctx, node, nodeapi.Query{Stream: &request}, 2*AnswerWait)
	switch {
	case err != nil:
		return err
	case reply.Failure != "":
		return api.Errorf(api.CodeNotReady, "%s", api.Printable(reply.Failure))
	case reply.stream == nil:
		return TooOld(node)
	}
	defer reply.stream.release()

	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	defer context.AfterFunc(reply.stream.ctx, hangUp)()
	var copying sync.WaitGroup
	for _, pair := range [][2]End{{user, reply.stream}, {reply.stream, user}} {
		pair[0].Accept()
		copying.Go(func() {
			_, _ = io.Copy(pair[0], pair[1]) // A failure only means that one side has gone.
			hangUp()
		})
	}
	<-ctx.Done()
	user.Interrupt()
	reply.stream.Interrupt()
	copying.Wait()
	return nil
}

// JoinStream answers the query with that id with the node's end of a stream, and waits until the stream has ended.
func (r *Relay) JoinStream(ctx context.Context, node, id string, end End) error {
	released := make(chan struct{})
	if !r.deliver(node, id, reply{stream: &nodeEnd{End: end, ctx: ctx, release: func() { close(released) }}}) {
		return api.Errorf(api.CodeNotFound, "nobody waits for that stream")
	}
	<-released
	return nil
}

func (r *Relay) admitStream(node string) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	total := 0
	for _, count := range r.streams {
		total += count
	}
	switch {
	case r.streams[node] >= MaxStreamsPerNode:
		return api.Errorf(api.CodeNotReady, "%d streams to node %s are open, which is the limit", MaxStreamsPerNode, node).ForNow()
	case total >= MaxStreams:
		return api.Errorf(api.CodeNotReady, "%d streams through the domain are open, which is the limit", MaxStreams).ForNow()
	}
	r.streams[node]++
	return nil
}

func (r *Relay) releaseStream(node string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.streams[node]--
	if r.streams[node] == 0 {
		delete(r.streams, node)
	}
}

// TooOld is the error for a node that has answered a query without understanding it.
func TooOld(node string) error {
	return api.Errorf(api.CodeInvalid, "the agent on %s is too old for this; upgrade it", node)
}
