package nodeclient

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"sync"
	"sync/atomic"

	"terraform-provider-rh/agent/internal/line"
	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/client"
)

// Line makes the calls that a node repeats for as long as it runs; see package line. It connects
// whenever it has no connection. A domain of release 0.1.0 offers no line, and is called over HTTP.
// It is safe for concurrent use.
type Line struct {
	domain *client.Client
	// reported is the last report, if the domain has taken it and keeps it.
	reported atomic.Pointer[nodeapi.Report]

	mu sync.Mutex
	// conn is nil until the first call, and after a call over HTTP has failed. caller is nil if the domain offers no line.
	conn   *client.Conn
	caller *line.Caller
}

// NewLine returns one that reaches the domain as the client does, and with its certificate.
func NewLine(domain *client.Client) *Line { return &Line{domain: domain} }

// Assignments is as the function of that name.
func (l *Line) Assignments(ctx context.Context, cursor string) (nodeapi.Assignments, error) {
	return call(ctx, l, line.Assignments, cursor, func() (nodeapi.Assignments, error) { return Assignments(ctx, l.domain, cursor) })
}

// Report is as the function of that name. Until the next one, the line sends the heartbeats that the receipt asks for.
func (l *Line) Report(ctx context.Context, report nodeapi.Report) (nodeapi.Receipt, error) {
	overHTTP := func() (nodeapi.Receipt, error) { return Report(ctx, l.domain, report) }
	sent, earlier := report, l.reported.Swap(nil)
	if earlier != nil {
		sent = report.Abridged(*earlier)
	}
	receipt, err := call(ctx, l, line.Report, sent, overHTTP)
	if earlier != nil && api.HasCode(err, api.CodeNotReady) { // The domain may have dropped the earlier one, as with a new connection.
		receipt, err = call(ctx, l, line.Report, report, overHTTP)
	}
	if err == nil && report.IsWorthKeeping() {
		l.reported.Store(&report)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.caller != nil && receipt.HeartbeatEvery > 0 {
		l.caller.BeatEvery(receipt.HeartbeatEvery)
	}
	return receipt, err
}

// Heartbeat sends one beside those that the line sends by itself, and waits for the domain's answer.
func (l *Line) Heartbeat(ctx context.Context) error {
	_, caller, err := l.connect(ctx)
	if caller == nil {
		return cmp.Or(err, errors.New("the domain offers no line"))
	}
	_, err = caller.Call(ctx, line.Heartbeat, nil)
	return err
}

// Queries is as the function of that name.
func (l *Line) Queries(ctx context.Context) ([]nodeapi.Query, error) {
	return call(ctx, l, line.Queries, nil, func() ([]nodeapi.Query, error) { return Queries(ctx, l.domain) })
}

// Answer is as the function of that name.
func (l *Line) Answer(ctx context.Context, id string, answer nodeapi.Answer) error {
	_, err := call(ctx, l, line.Answer, nodeapi.AnswerTo{ID: id, Answer: answer}, func() (struct{}, error) { return struct{}{}, Answer(ctx, l.domain, id, answer) })
	return err
}

// Close ends the connection, if there is one.
func (l *Line) Close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.hangUp()
}

func (l *Line) hangUp() {
	if l.caller != nil {
		l.caller.Close()
	}
	l.conn, l.caller = nil, nil
}

// connect returns a nil caller if the domain offers no line.
func (l *Line) connect(ctx context.Context) (*client.Conn, *line.Caller, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.conn != nil && !l.conn.Outdated() && (l.caller == nil || !l.caller.Broken()) {
		return l.conn, l.caller, nil
	}
	l.hangUp()
	conn, err := l.domain.Dial(ctx, line.Protocol)
	if err != nil {
		return nil, nil, err
	}
	l.conn = conn
	if conn.ConnectionState().NegotiatedProtocol == line.Protocol {
		l.caller = line.NewCaller(conn.Conn)
	} else {
		_ = conn.Close()
	}
	return l.conn, l.caller, nil
}

// askAgain is for when a domain without lines has failed to answer, as the next one may offer them.
func (l *Line) askAgain() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.caller == nil {
		l.conn = nil
	}
}

func call[Out any](ctx context.Context, l *Line, kind line.Kind, in any, overHTTP func() (Out, error)) (out Out, err error) {
	conn, caller, err := l.connect(ctx)
	if err != nil {
		return out, err
	}
	if caller == nil {
		out, err = overHTTP()
		if errors.Is(err, client.ErrUnreachable) {
			l.askAgain()
		}
		return out, err
	}
	body, err := client.Encode(in)
	if err != nil {
		return out, err
	}
	reply, err := caller.Call(ctx, kind, body)
	switch {
	case err != nil && ctx.Err() == nil && conn.Outdated(): // The line was closed to make one with a new certificate.
		return call(ctx, l, kind, in, overHTTP)
	case err != nil:
		return out, l.domain.Explain(ctx, err)
	case reply.Kind == line.Refusal:
		refusal := &api.Error{}
		return out, cmp.Or[error](json.Unmarshal(reply.Body, refusal), refusal)
	}
	err = json.Unmarshal(reply.Body, &out)
	return out, err
}
