package etcdstore

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"
	"golang.org/x/sys/unix"
)

const (
	// leaseSeconds is how long a dead leader holds up the next. It leaves etcd four
	// seconds to replace its own leader, which takes one or two.
	leaseSeconds = 5
	// leaseMargin is how long before etcd could expire a lease its holder gives it up.
	leaseMargin    = 500 * time.Millisecond
	renewPeriod    = 400 * time.Millisecond
	revokePatience = 3 * time.Second
)

var (
	errResigned     = errors.New("it resigned")
	errUnconfirmed  = errors.New("etcd has not confirmed its lease in time")
	errExpired      = errors.New("its lease has expired")
	errDisconnected = errors.New("the connection to etcd is closed")
)

// lease is an etcd lease that ends here before it can end there.
type lease struct {
	id clientv3.LeaseID
	// ctx ends with the lease, and its cause says why.
	ctx    context.Context
	cancel context.CancelCauseFunc
	// revoked gives the outcome of telling etcd.
	revoked func() error

	mu        sync.Mutex
	safeUntil time.Duration
}

// uptime is a clock that cannot be set and, unlike Go's, runs while the machine is suspended.
func uptime() time.Duration {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_BOOTTIME, &now)
	return time.Duration(now.Nano())
}

func safeUntil(asked time.Duration, seconds int64) time.Duration {
	return asked + time.Duration(seconds)*time.Second - leaseMargin
}

func (c *Cluster) grantLease(ctx context.Context) (*lease, error) {
	var asked time.Duration
	granted, err := retry(ctx, c, func(ctx context.Context, m member) (*etcdserverpb.LeaseGrantResponse, error) {
		asked = uptime()
		return etcdserverpb.NewLeaseClient(m.conn).LeaseGrant(ctx, &etcdserverpb.LeaseGrantRequest{TTL: leaseSeconds})
	})
	if err != nil {
		return nil, c.explain(err)
	}
	l := &lease{id: clientv3.LeaseID(granted.ID), safeUntil: safeUntil(asked, granted.TTL)}
	l.ctx, l.cancel = context.WithCancelCause(context.Background())
	l.revoked = sync.OnceValue(func() error { return c.revoke(l.id) })
	// Renewing through every member means that the loss of one delays nothing.
	for _, m := range c.members {
		go l.renewThrough(m)
	}
	go l.watch(c)
	return l, nil
}

// watch ends the lease when its time is up or the connection is closed.
func (l *lease) watch(c *Cluster) {
	for l.err() == nil {
		if !sleep(c.client.Ctx(), leaseMargin/5) {
			_ = l.end(errDisconnected)
		}
	}
	_ = l.revoked()
}

// revoke deletes the lease's key in the election with it.
func (c *Cluster) revoke(id clientv3.LeaseID) error {
	ctx, cancel := context.WithTimeout(c.client.Ctx(), revokePatience)
	defer cancel()
	_, err := retry(ctx, c, func(ctx context.Context, m member) (*etcdserverpb.LeaseRevokeResponse, error) {
		return etcdserverpb.NewLeaseClient(m.conn).LeaseRevoke(ctx, &etcdserverpb.LeaseRevokeRequest{ID: int64(id)})
	})
	if errors.Is(rpctypes.Error(err), rpctypes.ErrLeaseNotFound) {
		return nil
	}
	return c.explain(err)
}

// end returns the first reason that the lease was ended for.
func (l *lease) end(reason error) error {
	l.cancel(fmt.Errorf("%w: %w", ErrTermOver, reason))
	return context.Cause(l.ctx)
}

// err reads the clock itself, since after a freeze any goroutine may wake first.
func (l *lease) err() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if uptime() >= l.safeUntil {
		return l.end(errUnconfirmed)
	}
	return context.Cause(l.ctx)
}

func (l *lease) renewThrough(m member) {
	for ok := true; ok; ok = sleep(l.ctx, renewPeriod/2) {
		// Each new stream costs etcd a password check, so none is tried in vain.
		if m.ready() {
			l.renewUntilFailure(m)
		}
	}
}

func (l *lease) renewUntilFailure(m member) {
	ctx, cancel := context.WithCancel(l.ctx)
	defer cancel()
	timeout := time.AfterFunc(firstAttempt, cancel)
	defer timeout.Stop()
	stream, err := etcdserverpb.NewLeaseClient(m.conn).LeaseKeepAlive(ctx)
	for err == nil {
		timeout.Reset(firstAttempt)
		err = l.renew(stream)
		if err == nil {
			timeout.Stop()
			sleep(ctx, renewPeriod)
		}
	}
}

func (l *lease) renew(stream etcdserverpb.Lease_LeaseKeepAliveClient) error {
	asked := uptime()
	if err := stream.Send(&etcdserverpb.LeaseKeepAliveRequest{ID: int64(l.id)}); err != nil {
		return err
	}
	answer, err := stream.Recv()
	if err != nil {
		return err
	}
	if answer.TTL <= 0 {
		return l.end(errExpired)
	}
	l.extend(asked, answer.TTL)
	return nil
}

func (l *lease) extend(asked time.Duration, seconds int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.safeUntil = max(l.safeUntil, safeUntil(asked, seconds))
}
