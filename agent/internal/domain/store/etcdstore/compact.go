package etcdstore

import (
	"context"
	"errors"
	"strings"
	"time"

	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"
)

const (
	// maintenancePatience bounds a compaction or a defragmentation.
	maintenancePatience = 5 * time.Minute
	// backendPeriod is a little longer than etcd takes to commit a write to its file.
	backendPeriod = 150 * time.Millisecond
)

// Compact makes the space of deleted files and of old records usable, if the domain
// has etcd to itself. Under the NOSPACE alarm it tries to end that too.
func (t *Term) Compact() error {
	defer t.forgetMeasurement()
	t.reading.Lock()
	defer t.reading.Unlock()
	alarm, err := t.cluster.Alarmed(t.lease.ctx)
	if err != nil {
		return t.failure(err)
	}
	if alarm {
		return t.cluster.EndAlarm(t.lease.ctx)
	}
	_, err = t.cluster.compactIfAlone(t.lease.ctx)
	if err != nil {
		return t.failure(err)
	}
	// Whoever compacted it, etcd counts pages as free only once later writes have reached its file.
	for range 3 {
		if err := t.write(); err != nil {
			return err
		}
		sleep(t.lease.ctx, backendPeriod)
	}
	return nil
}

// compactIfAlone discards etcd's history. That cannot be done for one prefix, and
// other users may watch or read old revisions, so it does nothing if there may be any.
func (c *Cluster) compactIfAlone(ctx context.Context) (compacted bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, maintenancePatience)
	defer cancel()
	m, _ := c.pick()
	before, err := m.allKeys.Get(ctx, "\x00", clientv3.WithRange(c.config.Prefix), clientv3.WithCountOnly())
	if err != nil {
		return false, c.explainUnlessDenied(err)
	}
	after, err := m.allKeys.Get(ctx, clientv3.GetPrefixRangeEnd(c.config.Prefix), clientv3.WithFromKey(), clientv3.WithCountOnly())
	if err != nil || before.Count+after.Count > 0 {
		return false, c.explainUnlessDenied(err)
	}
	_, err = m.allKeys.Compact(ctx, after.Header.Revision, clientv3.WithCompactPhysical())
	if errors.Is(err, rpctypes.ErrCompacted) {
		return true, nil
	}
	return err == nil, c.explainUnlessDenied(err)
}

// explainUnlessDenied is for maintenance, which a user who is not root must leave to the operator.
func (c *Cluster) explainUnlessDenied(err error) error {
	if denied(err) {
		return nil
	}
	return c.explain(err)
}

// denied goes by the text, since etcd 3.4 gives no code to its refusal of maintenance.
func denied(err error) bool { return err != nil && strings.HasSuffix(err.Error(), "permission denied") }
