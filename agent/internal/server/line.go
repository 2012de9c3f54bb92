package server

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"sync/atomic"
	"time"

	"terraform-provider-rh/agent/internal/dedup"
	"terraform-provider-rh/agent/internal/line"
	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/agent/internal/pki"
	"terraform-provider-rh/internal/api"
)

const (
	// linePatience is how long a line may be silent before it is closed.
	linePatience = 30 * time.Second
	// While lineCalls are under way on a line, no more is read from it.
	lineCalls = 100
)

// nodeLine is the domain's end of one node's line; see package line.
type nodeLine struct {
	*handlers
	conn     *line.Conn
	nodeCert *pki.NodeCert
	// calls has an element for each that is under way.
	calls chan struct{}
	// reported is the last report, if the next may be abridged against it.
	reported atomic.Pointer[keptReport]
}

// longPoll stands for the result of a call that has to wait. await calls its argument once result has one to give.
type longPoll struct {
	await  func(ready func())
	result func() (any, error)
}

// serveLine answers a node's calls until its line ends.
func (h *handlers) serveLine(ctx context.Context, conn *tls.Conn) {
	nodeCert := nodeCertOn(conn)
	if nodeCert == nil {
		return // Only a node may have a line.
	}
	l := &nodeLine{handlers: h, conn: line.New(conn, linePatience, api.MaxRequestBytes), nodeCert: nodeCert, calls: make(chan struct{}, lineCalls)}
	defer l.conn.Close()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	for {
		m, err := l.conn.Receive()
		if err != nil || h.domain.Deposed() != nil {
			return
		}
		if m.Kind == line.Heartbeat {
			h.domain.Heartbeat(nodeCert)
			l.conn.Send(line.Message{ID: m.ID, Kind: line.Heartbeat})
			continue
		}
		select {
		case l.calls <- struct{}{}:
			go l.reply(ctx, m.ID, func() (any, error) { return l.carryOut(m) })
		case <-ctx.Done():
			return
		}
	}
}

func nodeCertOn(conn *tls.Conn) *pki.NodeCert {
	if chains := conn.ConnectionState().VerifiedChains; len(chains) > 0 {
		return new(pki.NodeCertOf(chains[0]))
	}
	return nil
}

// reply sends the result of a call, and so ends it.
func (l *nodeLine) reply(ctx context.Context, id uint32, result func() (any, error)) {
	// As with a request over HTTP, a panic ends the connection and not the agent.
	defer func() {
		if cause := recover(); cause != nil {
			l.log.Error("request failed", "node", l.nodeCert.Name, "error", cause)
			l.conn.Close()
		}
	}()
	if ctx.Err() != nil {
		return // A query must be left for the node's next line.
	}
	out, err := result()
	if poll, waits := out.(longPoll); waits {
		poll.await(func() { l.reply(ctx, id, poll.result) })
		return
	}
	defer func() { <-l.calls }()
	m := line.Message{ID: id, Kind: line.Result}
	if err != nil {
		m.Kind, out = line.Refusal, refusalOf(err)
	}
	m.Body, err = json.Marshal(out)
	if err != nil || l.domain.Deposed() != nil {
		l.conn.Close()
		return
	}
	l.conn.Send(m)
}

func (l *nodeLine) carryOut(call line.Message) (any, error) {
	err := l.checkNodeCert(*l.nodeCert, false)
	if err != nil {
		return nil, err
	}
	node := l.nodeCert.Name
	switch call.Kind {
	case line.Report:
		return withBody(call, func(report nodeapi.Report) (any, error) { return l.takeReport(report, len(call.Body)) })
	case line.Assignments:
		return withBody(call, func(cursor string) (any, error) {
			return longPoll{
				await:  func(ready func()) { l.domain.AfterWorkChanges(node, cursor, ready) },
				result: func() (any, error) { return l.packedAssignments(cursor) },
			}, nil
		})
	case line.Queries:
		return longPoll{
			await:  func(ready func()) { l.domain.AfterQuery(node, ready) },
			result: func() (any, error) { return l.takeQueries(*l.nodeCert) },
		}, nil
	case line.Answer:
		return withBody(call, func(a nodeapi.AnswerTo) (any, error) {
			l.domain.Answer(node, a.ID, a.Answer)
			return nothing{}, nil
		})
	default:
		return nil, api.Errorf(api.CodeInvalid, "this agent knows no call of kind %d", call.Kind)
	}
}

// keptReport has a report, and the length of all the messages that it was put together from.
type keptReport struct {
	nodeapi.Report
	bytes int
}

func (l *nodeLine) takeReport(sent nodeapi.Report, bytes int) (any, error) {
	earlier := api.Value(l.reported.Swap(nil), keptReport{})
	report, complete := sent.Completed(earlier.Report)
	if !complete {
		return nil, api.Errorf(api.CodeNotReady, "the domain needs the whole report")
	}
	if len(sent.Unchanged) > 0 {
		bytes += earlier.bytes
	}
	// The limit keeps a node from piling up instances in the domain's memory, one report after another.
	if report.IsWorthKeeping() && bytes <= api.MaxRequestBytes {
		l.reported.Store(&keptReport{report, bytes})
	}
	report.OnLine = true
	return l.domain.Report(l.nodeCert.Name, report)
}

func (l *nodeLine) packedAssignments(cursor string) (*nodeapi.Assignments, error) {
	work, err := l.domain.ChangedAssignments(l.nodeCert.Name, cursor)
	work.Renew = l.mustRenew(l.nodeCert)
	dedup.Pack(&work)
	return &work, err
}

// withBody decodes a call for its handler.
func withBody[In any](call line.Message, handle func(In) (any, error)) (any, error) {
	var in In
	err := json.Unmarshal(call.Body, &in)
	if err != nil {
		return nil, notUnderstood(err)
	}
	out, err := handle(in)
	if metTheAlarm(err) {
		return handle(in)
	}
	return out, err
}
