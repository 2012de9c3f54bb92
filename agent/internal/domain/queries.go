package domain

import (
	"context"
	"sync"
	"time"

	"terraform-provider-rh/internal/api"
)

// answerWait is how long a node has for a query that need not wait.
const answerWait = 5 * time.Second

type pendingQuery struct {
	node   string
	answer chan api.Answer
}

// ask puts a query to a node. The lock must not be held.
func (d *Domain) ask(ctx context.Context, node string, query api.Query, patience time.Duration) (api.Answer, error) {
	query.ID = newID()
	pending := pendingQuery{node, make(chan api.Answer, 1)}
	d.mu.Lock()
	if joined := d.agents.rows[node] != nil; !joined || !d.connected(node) {
		d.mu.Unlock()
		if !joined {
			return api.Answer{}, api.Errorf(api.CodeInvalid, "no agent named %.80q has joined", node)
		}
		return api.Answer{}, api.Errorf(api.CodeNotReady, "node %s is not connected", node).ForNow()
	}
	d.asked[query.ID] = pending
	queue := d.link(node).queries
	d.mu.Unlock()
	defer func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		delete(d.asked, query.ID)
	}()

	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for {
		select {
		case queue <- query:
			queue = nil
		case answer := <-pending.answer:
			return answer, nil
		case <-ctx.Done():
			return api.Answer{}, api.Errorf(api.CodeNotReady, "node %s did not answer within %s", node, patience).ForNow()
		}
	}
}

// patienceFor allows for a search's own calls to REDHAWK.
func patienceFor(query api.Query) time.Duration {
	if query.Search != nil {
		return 3 * answerWait
	}
	return answerWait
}

// askAll puts a query to each node at once. One that does not answer has a Failure.
func (d *Domain) askAll(ctx context.Context, queries map[string]api.Query) map[string]api.Answer {
	var asking sync.WaitGroup
	var mu sync.Mutex
	answers := map[string]api.Answer{}
	for node, query := range queries {
		asking.Go(func() {
			answer, err := d.ask(ctx, node, query, patienceFor(query))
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

// Queries waits some time for questions to a node, and hands them over.
func (d *Domain) Queries(ctx context.Context, node string) []api.Query {
	d.mu.Lock()
	queue := d.link(node).queries
	d.mu.Unlock()
	queries := []api.Query{}
	select {
	case query := <-queue:
		queries = append(queries, query)
	case <-time.After(nodePoll):
	case <-ctx.Done():
	}
	for len(queries) > 0 {
		select {
		case query := <-queue:
			queries = append(queries, query)
		default:
			return queries
		}
	}
	return queries
}

// Answer delivers a node's reply, if it is still awaited from that node.
func (d *Domain) Answer(node, id string, answer api.Answer) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if pending := d.asked[id]; pending.node == node {
		delete(d.asked, id)
		pending.answer <- answer
	}
}
