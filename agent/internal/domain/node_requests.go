package domain

import (
	"context"
	"fmt"
	"time"

	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/internal/wait"
)

// poll is the state of a node's long poll for its assignments.
type poll struct {
	// generation counts the wake-ups, and fetched is that count as of the node's last request.
	generation, fetched int
	inBacklog           bool
	changed             wait.Signal
}

func (d *Domain) poll(node string) *poll {
	if d.polls[node] == nil {
		d.polls[node] = &poll{}
	}
	return d.polls[node]
}

func (p *poll) wake() {
	p.generation++
	p.changed.Send()
}

func (d *Domain) cursor(node string) string {
	return fmt.Sprintf("%s.%d", d.epoch, d.poll(node).generation)
}

// Assignments returns a node's work, once it differs from that at cursor.
func (d *Domain) Assignments(ctx context.Context, node, cursor string) (nodeapi.Assignments, error) {
	d.lock()
	defer d.unlock()
	p := d.poll(node)
	if cursor == d.cursor(node) {
		d.waitOn(ctx, p.changed.Next().Done(), time.Now().Add(nodePoll))
	}
	work, err := d.core.Assignments(node)
	if err != nil {
		return work, err
	}
	work.Cursor, p.fetched = d.cursor(node), p.generation
	d.backlog.sent(len(work.Instances))
	return committed(d, work, nil)
}

// AfterWorkChanges calls ready, in a goroutine of its own, when Assignments would stop waiting. It keeps none meanwhile.
func (d *Domain) AfterWorkChanges(node, cursor string, ready func()) {
	d.lock()
	defer d.unlock()
	if cursor == d.cursor(node) {
		d.poll(node).changed.After(nodePoll, ready)
	} else {
		go ready()
	}
}

// Report takes in what a node has, and moves on the roll-outs that waited for it.
func (d *Domain) Report(node string, report nodeapi.Report) (nodeapi.Receipt, error) {
	if report.Facts != nil {
		if err := report.Facts.Validate(); err != nil {
			return nodeapi.Receipt{}, err
		}
	}
	d.lock()
	defer d.unlock()
	receipt, changed, err := d.core.Report(node, report)
	if changed {
		err = d.commit()
	}
	return receipt, err
}

// Queries waits some time for questions to a node, and hands them over.
func (d *Domain) Queries(ctx context.Context, node string) []nodeapi.Query {
	return d.relay.Queries(ctx, node, nodePoll)
}

// AfterQuery calls ready, in a goroutine of its own, when Queries would stop waiting. It keeps none meanwhile.
func (d *Domain) AfterQuery(node string, ready func()) { d.relay.AfterQuery(node, nodePoll, ready) }

// TakeQueries is Queries without the wait.
func (d *Domain) TakeQueries(node string) []nodeapi.Query { return d.relay.Take(node) }

// Answer delivers a node's reply, if it is still awaited from that node.
func (d *Domain) Answer(node, id string, answer nodeapi.Answer) { d.relay.Answer(node, id, answer) }

func (d *Domain) checkReachable(node string) error {
	d.lock()
	defer d.unlock()
	return d.core.CheckReachable(node)
}
