package etcdstore

import (
	"context"
	"errors"
	"slices"

	"go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"

	"terraform-provider-rh/agent/internal/store"
)

// maxPercentToDisarm keeps an alarm from being ended only to be raised again at once.
const maxPercentToDisarm = 90

// Alarmed reports whether etcd refuses to store anything for want of space.
//
// It sends a put whose condition is never met. That needs no rights beyond the prefix,
// and also finds a file that is past its quota before any real write has raised the alarm.
func (c *Cluster) Alarmed(ctx context.Context) (bool, error) {
	_, err := retry(ctx, c, func(ctx context.Context, m member) (*clientv3.TxnResponse, error) {
		return m.kv.Txn(ctx).If(clientv3.Compare(clientv3.Version(probeKey), "<", 0)).Then(clientv3.OpPut(probeKey, "")).Commit()
	})
	if errors.Is(err, rpctypes.ErrNoSpace) {
		return true, nil
	}
	return false, c.explain(err)
}

// EndAlarm takes the steps of etcd's manual as far as is safe and allowed: it compacts
// if the domain has etcd to itself, defragments one member after another, and disarms
// the alarm of each member that then has room. It is no error if the alarm stays.
func (c *Cluster) EndAlarm(ctx context.Context) error {
	_, failure := c.compactIfAlone(ctx)
	for _, m := range c.members {
		if m.ready() {
			failure = errors.Join(failure, c.explainUnlessDenied(c.endAlarmOf(ctx, m)))
		}
	}
	return failure
}

func (c *Cluster) endAlarmOf(ctx context.Context, m member) error {
	ctx, cancel := context.WithTimeout(ctx, maintenancePatience)
	defer cancel()
	// etcd's count of free pages is stale while nothing is written, so only trying tells what this gains.
	err := defragment(ctx, m)
	if err != nil {
		return err
	}
	size, err := c.sizeOf(ctx, m)
	if err != nil || size.file > size.quota*maxPercentToDisarm/100 {
		return err
	}
	_, err = etcdserverpb.NewMaintenanceClient(m.conn).Alarm(ctx, &etcdserverpb.AlarmRequest{
		Action: etcdserverpb.AlarmRequest_DEACTIVATE, MemberID: size.member, Alarm: etcdserverpb.AlarmType_NOSPACE,
	})
	return err
}

// writeOrDelete is write for changes that may all be deletions.
func (t *Term) writeOrDelete(changes ...change) error {
	return t.deleteIfRefused(t.write(changes...), changes)
}

// deleteIfRefused makes changes that etcd has refused for want of space, if they are
// all deletions. It sends them one by one and in order, since older releases of etcd
// then refuse any transaction. So only this agent's own check of its term guards them.
func (t *Term) deleteIfRefused(refusal error, changes []change) error {
	if !errors.Is(refusal, store.ErrOnlyDeletes) || slices.ContainsFunc(changes, func(c change) bool { return c.Value != nil }) {
		return refusal
	}
	for _, c := range changes {
		if err := t.Err(); err != nil {
			return err
		}
		_, err := retry(t.lease.ctx, t.cluster, func(ctx context.Context, m member) (clientv3.OpResponse, error) {
			return m.kv.Do(ctx, c.op())
		})
		if err != nil {
			return t.lease.end(t.cluster.explain(err))
		}
	}
	return nil
}
