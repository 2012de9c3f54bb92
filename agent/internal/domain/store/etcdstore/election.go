package etcdstore

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"go.etcd.io/etcd/api/v3/mvccpb"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.etcd.io/etcd/client/v3/concurrency"
)

// pollPeriod is how often the election is read. A watch alone would not do: it
// falls silent with its member, which may well share the lost leader's machine.
const pollPeriod = 500 * time.Millisecond

var errKeyGone = errors.New("its key in the election is gone")

// Campaign blocks until this agent leads, also through a loss of quorum. It fails
// if ctx ends, etcd refuses it, or the store cannot be used. The term outlives ctx.
func (c *Cluster) Campaign(ctx context.Context, address string) (*Term, error) {
	for {
		t, err := c.stand(ctx, address)
		switch {
		case err == nil:
			return t, nil
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case c.client.Ctx().Err() != nil:
			return nil, errDisconnected
		case !errors.Is(err, ErrUnavailable) && !errors.Is(err, ErrTermOver):
			return nil, err
		}
		sleep(ctx, pollPeriod)
	}
}

// stand is one candidacy, which lasts as long as its lease.
func (c *Cluster) stand(ctx context.Context, address string) (*Term, error) {
	lease, err := c.grantLease(ctx)
	if err != nil {
		return nil, err
	}
	t := &Term{cluster: c, lease: lease}
	disarm := context.AfterFunc(ctx, func() { _ = lease.end(errResigned) })
	err = t.awaitTurn(address)
	if err == nil {
		err = t.takeOver()
	}
	if !disarm() {
		err = ctx.Err()
	}
	if err != nil {
		_ = t.Close()
		return nil, err
	}
	go t.guardKey()
	return t, nil
}

func (t *Term) awaitTurn(address string) error {
	ctx := t.lease.ctx
	session, err := concurrency.NewSession(t.cluster.client, concurrency.WithLease(t.lease.id), concurrency.WithContext(ctx))
	if err != nil {
		return t.cluster.explain(err)
	}
	session.Orphan() // its renewals would not say until when the lease is safe
	outcome := make(chan error, 1)
	go func() { outcome <- concurrency.NewElection(session, electionName).Campaign(ctx, address) }()

	for begun := time.Now(); ; {
		select {
		case err := <-outcome:
			// Any other failure, of its watch or of a lease that has expired, shows in the queue.
			if errors.Is(err, rpctypes.ErrPermissionDenied) || errors.Is(err, rpctypes.ErrNoSpace) {
				return t.cluster.explain(err)
			}
		case <-time.After(pollPeriod):
		}
		// The library also declares a winner whose own key has expired.
		queue, err := t.cluster.candidates(ctx)
		if err != nil {
			return t.failure(err)
		}
		switch place := slices.IndexFunc(queue, t.owns); {
		case place == 0:
			t.fence = clientv3.Compare(clientv3.CreateRevision(string(queue[0].Key)), "=", queue[0].CreateRevision)
			return nil
		case place < 0 && time.Since(begun) > 2*firstAttempt:
			return t.lease.end(errKeyGone)
		}
	}
}

func (t *Term) owns(candidate *mvccpb.KeyValue) bool { return candidate.Lease == int64(t.lease.id) }

// guardKey ends the term if an operator deletes its key, which leaves the lease alive.
func (t *Term) guardKey() {
	for sleep(t.lease.ctx, pollPeriod) {
		if queue, err := t.cluster.candidates(t.lease.ctx); err == nil && !slices.ContainsFunc(queue, t.owns) {
			_ = t.lease.end(errKeyGone)
		}
	}
}

// candidates come oldest first.
func (c *Cluster) candidates(ctx context.Context) ([]*mvccpb.KeyValue, error) {
	found, err := c.get(ctx, electionName+"/", clientv3.WithPrefix(), clientv3.WithSort(clientv3.SortByCreateRevision, clientv3.SortAscend))
	if err != nil {
		return nil, fmt.Errorf("cannot read the election: %w", err)
	}
	return found.Kvs, nil
}

// Leader returns the address of the agent that leads, or "" if none does. One
// that was killed is named until its lease expires.
func (c *Cluster) Leader(ctx context.Context) (string, error) {
	queue, err := c.candidates(ctx)
	if len(queue) == 0 {
		return "", err
	}
	return string(queue[0].Value), nil
}

// WatchLeader sends what Leader returns, at first and after each change. It sends
// nothing while etcd is unavailable, and is closed when ctx or the connection ends.
func (c *Cluster) WatchLeader(ctx context.Context) <-chan string {
	changes := make(chan string)
	go func() {
		defer close(changes)
		var last *string
		for c.client.Ctx().Err() == nil {
			if address, err := c.Leader(ctx); err == nil && (last == nil || address != *last) {
				select {
				case changes <- address:
					last = &address
				case <-ctx.Done():
				}
			}
			if !sleep(ctx, pollPeriod) {
				return
			}
		}
	}()
	return changes
}
