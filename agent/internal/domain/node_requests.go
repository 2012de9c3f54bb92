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

// cursor tells which process gave an answer, after how many wake-ups of the node, and at which Clock of the state.
func (d *Domain) cursor(node string) string {
	return fmt.Sprint(d.epoch, " ", d.poll(node).generation, " ", d.core.State.Clock)
}

// readCursor returns the Clock of a cursor, and whether the node has not been woken since. That of another process is 0 and false.
func (d *Domain) readCursor(node, cursor string) (clock int, isCurrent bool) {
	var epoch string
	var generation int
	_, err := fmt.Sscan(cursor, &epoch, &generation, &clock)
	if err != nil || epoch != d.epoch {
		return 0, false
	}
	return clock, generation == d.poll(node).generation
}

// Assignments returns a node's work, once it differs from that at cursor.
func (d *Domain) Assignments(ctx context.Context, node, cursor string) (nodeapi.Assignments, error) {
	d.lock()
	defer d.unlock()
	if _, isCurrent := d.readCursor(node, cursor); isCurrent {
		d.waitOn(ctx, d.poll(node).changed.Next().Done(), time.Now().Add(nodePoll))
	}
	return d.assignmentsSince(node, 0)
}

// ChangedAssignments is Assignments without the wait. It only names the instances that are the same as at cursor.
func (d *Domain) ChangedAssignments(node, cursor string) (nodeapi.Assignments, error) {
	d.lock()
	defer d.unlock()
	clock, _ := d.readCursor(node, cursor)
	return d.assignmentsSince(node, clock)
}

func (d *Domain) assignmentsSince(node string, clock int) (nodeapi.Assignments, error) {
	p := d.poll(node)
	work, err := d.core.AssignmentsSince(node, clock)
	if err != nil {
		return work, err
	}
	work.Cursor, p.fetched = d.cursor(node), p.generation
	d.backlog.sent(len(work.Instances))
	return committed(d, work, nil)
}

// AfterWorkChanges calls ready, in a goroutine of its own, when Assignments would stop waiting. No goroutine waits meanwhile.
func (d *Domain) AfterWorkChanges(node, cursor string, ready func()) {
	d.lock()
	defer d.unlock()
	if _, isCurrent := d.readCursor(node, cursor); isCurrent {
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

// AfterQuery calls ready, in a goroutine of its own, once a node has a query or has waited long enough. No goroutine waits meanwhile.
func (d *Domain) AfterQuery(node string, ready func()) { d.relay.AfterQuery(node, nodePoll, ready) }

// TakeQueries hands over the queries to a node.
func (d *Domain) TakeQueries(node string) []nodeapi.Query { return d.relay.Take(node) }

// Answer delivers a node's reply, if it is still awaited from that node.
func (d *Domain) Answer(node, id string, answer nodeapi.Answer) { d.relay.Answer(node, id, answer) }

func (d *Domain) checkReachable(node string) error {
	d.lock()
	defer d.unlock()
	return d.core.CheckReachable(node)
}
