// Package relay passes questions to nodes. The domain never calls a node, so each
// question waits for the node to poll, and its answer comes in a request of its own.
// That request can also be one end of a stream, whose other end is the request of a user.
package relay

import (
	"context"
	"crypto/rand"
	"slices"
	"strings"
	"sync"
	"time"

	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/wait"
)

// AnswerWait is how long a node has for a query that need not wait.
const AnswerWait = 5 * time.Second

type pendingQuery struct {
	node   string
	answer chan reply
}

// queue is where queries wait for a node to poll.
type queue struct {
	queries []nodeapi.Query
	added   wait.Signal
}

// reply is an answer, or the node's end of a stream.
type reply struct {
	nodeapi.Answer
	stream *nodeEnd
}

// Relay is safe for concurrent use.
type Relay struct {
	checkReachable func(node string) error

	mu sync.Mutex
	// queues are by node.
	queues map[string]*queue
	// asked holds the queries that have no answer yet, by ID.
	asked map[string]pendingQuery
	// streams counts those that are open, by node.
	streams map[string]int
}

// New returns a relay that asks only the nodes for which checkReachable returns nil.
func New(checkReachable func(node string) error) *Relay {
	return &Relay{checkReachable: checkReachable, queues: map[string]*queue{}, asked: map[string]pendingQuery{}, streams: map[string]int{}}
}

// queue is called with the lock held.
func (r *Relay) queue(node string) *queue {
	if r.queues[node] == nil {
		r.queues[node] = &queue{}
	}
	return r.queues[node]
}

// Ask puts a query to a node, and waits for at most patience.
func (r *Relay) Ask(ctx context.Context, node string, query nodeapi.Query, patience time.Duration) (nodeapi.Answer, error) {
	reply, err := r.ask(ctx, node, query, patience)
	if reply.stream != nil {
		reply.stream.release() // No stream was asked for.
	}
	return reply.Answer, err
}

func (r *Relay) ask(ctx context.Context, node string, query nodeapi.Query, patience time.Duration) (reply, error) {
	if err := r.checkReachable(node); err != nil {
		return reply{}, err
	}
	query.ID = strings.ToLower(rand.Text()[:20])
	pending := pendingQuery{node, make(chan reply, 1)}
	r.mu.Lock()
	q := r.queue(node)
	r.asked[query.ID], q.queries = pending, append(q.queries, query)
	q.added.Send()
	r.mu.Unlock()

	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	select {
	case answer := <-pending.answer:
		return answer, nil
	case <-ctx.Done():
		// Withdrawing the query fails if its reply has come meanwhile, which must then be used.
		if !r.deliver(node, query.ID, reply{}) {
			return <-pending.answer, nil
		}
		return reply{}, api.Errorf(api.CodeNotReady, "node %s did not answer within %s", node, patience).ForNow()
	}
}

// patienceFor allows for a search's own calls to REDHAWK, and for the probe of a radio that is slow to open.
func patienceFor(query nodeapi.Query) time.Duration {
	switch {
	case query.Search != nil:
		return 3 * AnswerWait
	case query.Hardware != nil && query.Hardware.Radios != nil:
		return 6 * AnswerWait
	}
	return AnswerWait
}

// AskAll puts a query to each node at once. One that does not answer has a Failure.
func (r *Relay) AskAll(ctx context.Context, queries map[string]nodeapi.Query) map[string]nodeapi.Answer {
	var asking sync.WaitGroup
	var mu sync.Mutex
	answers := map[string]nodeapi.Answer{}
	for node, query := range queries {
		asking.Go(func() {
			answer, err := r.Ask(ctx, node, query, patienceFor(query))
			if err != nil {
				answer.Failure = err.Error()
			}
			mu.Lock()
			defer mu.Unlock()
			answers[node] = answer
		})
	}
	asking.Wait()
	return answers
}

// AfterQuery calls ready in a goroutine of its own, once there is a question to a node or patience has passed.
func (r *Relay) AfterQuery(node string, patience time.Duration, ready func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if q := r.queue(node); len(q.queries) == 0 {
		q.added.After(patience, ready)
	} else {
		go ready()
	}
}

// Take hands over the questions to a node.
func (r *Relay) Take(node string) []nodeapi.Query {
	r.mu.Lock()
	defer r.mu.Unlock()
	q := r.queue(node)
	queries := append([]nodeapi.Query{}, q.queries...)
	q.queries = nil
	return queries
}

// Answer delivers a node's reply, if it is still awaited from that node.
func (r *Relay) Answer(node, id string, answer nodeapi.Answer) {
	r.deliver(node, id, reply{Answer: answer})
}

// deliver ends a query, and reports whether it was still open.
func (r *Relay) deliver(node, id string, answer reply) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	pending, open := r.asked[id]
	if !open || pending.node != node {
		return false
	}
	delete(r.asked, id)
	q := r.queue(node)
	q.queries = slices.DeleteFunc(q.queries, func(query nodeapi.Query) bool { return query.ID == id })
	pending.answer <- answer
	return true
}
