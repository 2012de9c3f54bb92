package etcdstore

import (
	"context"
	"errors"
	"fmt"
	"time"

	"go.etcd.io/etcd/api/v3/mvccpb"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"terraform-provider-rh/agent/internal/store"
)

const (
	// firstAttempt is short, since the member that was asked may be gone without a
	// word and the next attempt goes to another. Each one gets longer.
	firstAttempt    = time.Second
	retryPause      = 100 * time.Millisecond
	requestPatience = 30 * time.Second
	pageKeys        = 500

	spaceAdvice = "run etcd with --auto-compaction-retention=10m and a large enough --quota-backend-bytes; " +
		"to free space now, use etcdctl compact, defrag and alarm disarm"
)

var errFull = fmt.Errorf("etcd is full, and %w (%s)", store.ErrOnlyDeletes, spaceAdvice)

// retry repeats a request until etcd grants or refuses it, or patience runs out.
func retry[T any](ctx context.Context, c *Cluster, request func(context.Context, member) (T, error)) (T, error) {
	// A member that is cut off from the others then says so at once.
	ctx, cancel := context.WithTimeout(clientv3.WithRequireLeader(ctx), requestPatience)
	defer cancel()
	for limit := firstAttempt; ; {
		attempt, cancel := context.WithTimeout(ctx, limit)
		m, failed := c.pick()
		answer, err := request(attempt, m)
		if attempt.Err() != nil {
			limit += limit / 2
		}
		cancel()
		if err == nil || refused(err) || ctx.Err() != nil || c.client.Ctx().Err() != nil {
			return answer, err
		}
		failed()
		if !sleep(ctx, retryPause) {
			return answer, err
		}
	}
}

// refused tells an answer that asking again would not change from a lack of one.
func refused(err error) bool {
	code := status.Code(err)
	if known := new(rpctypes.EtcdError); errors.As(err, known) {
		code = known.Code()
	}
	switch code {
	case codes.InvalidArgument, codes.NotFound, codes.PermissionDenied, codes.FailedPrecondition, codes.OutOfRange, codes.DataLoss:
		return true
	case codes.ResourceExhausted:
		return !errors.Is(rpctypes.Error(err), rpctypes.ErrTooManyRequests)
	}
	return false
}

// explain turns the failure of a request into what an operator can act on.
func (c *Cluster) explain(err error) error {
	switch err = rpctypes.Error(err); {
	case err == nil:
		return nil
	case errors.Is(err, rpctypes.ErrAuthFailed):
		return fmt.Errorf("etcd does not accept the password of user %q: %w", c.config.Username, err)
	case errors.Is(err, rpctypes.ErrUserEmpty):
		return fmt.Errorf("etcd requires a user and password, or a client certificate that names a user: %w", err)
	case errors.Is(err, rpctypes.ErrPermissionDenied):
		return fmt.Errorf("etcd's user needs a role with readwrite on the prefix %s: %w", c.config.Prefix, err)
	case errors.Is(err, rpctypes.ErrNoSpace):
		return fmt.Errorf("%w: %w", errFull, err)
	case refused(err):
		return fmt.Errorf("etcd refused a request: %w", err)
	}
	return fmt.Errorf("%w: no quorum of its members answers: %w", ErrUnavailable, err)
}

func (c *Cluster) get(ctx context.Context, key string, options ...clientv3.OpOption) (*clientv3.GetResponse, error) {
	found, err := retry(ctx, c, func(ctx context.Context, m member) (*clientv3.GetResponse, error) {
		return m.kv.Get(ctx, key, options...)
	})
	return found, c.explain(err)
}

// scan visits the keys under a prefix in pages, at a revision, or with 0 as they are.
func (c *Cluster) scan(ctx context.Context, prefix string, revision int64, visit func(*mvccpb.KeyValue) error) error {
	end := clientv3.GetPrefixRangeEnd(prefix)
	for from := prefix; ; {
		page, err := c.get(ctx, from, clientv3.WithRange(end), clientv3.WithLimit(pageKeys), clientv3.WithRev(revision))
		if err != nil {
			return err
		}
		for _, kv := range page.Kvs {
			from = string(kv.Key) + "\x00"
			if err := visit(kv); err != nil {
				return err
			}
		}
		if !page.More {
			return nil
		}
	}
}

// sleep reports whether the time passed before ctx ended.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}

// numbered makes keys that sort by their number.
func numbered(prefix string, n int) string { return fmt.Sprintf("%s%08d", prefix, n) }
