package etcdstore

import (
	"context"
	"errors"
)

var (
	errAlarmOver = errors.New("etcd's alarm is over, so a leader can be elected")
	errElected   = errors.New("another agent has been elected")
)

// Caretake returns a term for the time in which nobody leads and nobody can be elected,
// because under its NOSPACE alarm etcd grants no lease and stores no key. The term reads
// and deletes, and never stores. It ends with the alarm.
//
// etcd cannot keep two caretakers apart, so the agents must agree on one among themselves.
// Two do no harm to the records, as deletions can be made twice and in any order.
func (c *Cluster) Caretake(ctx context.Context) (*Term, error) {
	l := &lease{revoked: func() error { return nil }}
	l.ctx, l.cancel = context.WithCancelCause(context.Background())
	t := &Term{cluster: c, lease: l, caretaker: true}
	if err := t.confirmVacancy(ctx); err != nil {
		_ = t.Close()
		return nil, err
	}
	go l.watch(c)
	go func() {
		for sleep(l.ctx, pollPeriod) {
			_ = t.confirmVacancy(l.ctx) // without it the term soon ends, as one with a lease would
		}
	}()
	if err := t.takeOver(); err != nil {
		_ = t.Close()
		return nil, err
	}
	return t, nil
}

// confirmVacancy extends a caretaker's term if a caretaker is still needed, and otherwise ends it.
func (t *Term) confirmVacancy(ctx context.Context) error {
	asked := uptime()
	alarm, err := t.cluster.Alarmed(ctx)
	if err != nil {
		return err
	}
	if !alarm {
		return t.lease.end(errAlarmOver)
	}
	queue, err := t.cluster.candidates(ctx)
	if err != nil {
		return err
	}
	if len(queue) > 0 {
		return t.lease.end(errElected)
	}
	t.lease.extend(asked, leaseSeconds)
	return nil
}
