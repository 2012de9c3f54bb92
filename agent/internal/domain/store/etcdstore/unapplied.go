package etcdstore

import (
	"bytes"
	"errors"
	"maps"
	"slices"
	"strings"

	"go.etcd.io/etcd/api/v3/mvccpb"
)

// The NOSPACE alarm can be raised when a journal is whole and only partly applied. That
// commit counts, so until it can be applied the term reads the records through it.

var errCanApply = errors.New("etcd's alarm is over, so the next term can apply the journal")

// scanRecords is Cluster.scan, with the changes of a journal that could not be applied.
func (t *Term) scanRecords(prefix string, revision int64, visit func(*mvccpb.KeyValue) error) error {
	if t.unapplied == nil {
		return t.cluster.scan(t.lease.ctx, prefix, revision, visit)
	}
	values := map[string][]byte{}
	err := t.cluster.scan(t.lease.ctx, prefix, revision, func(kv *mvccpb.KeyValue) error {
		values[string(kv.Key)] = kv.Value
		return nil
	})
	if err != nil {
		return err
	}
	for _, c := range t.unapplied {
		switch {
		case !strings.HasPrefix(string(c.Key), prefix):
		case c.Value != nil:
			values[string(c.Key)] = bytes.Clone(c.Value)
		case c.End == nil:
			delete(values, string(c.Key))
		default:
			maps.DeleteFunc(values, func(key string, _ []byte) bool { return string(c.Key) <= key && key < string(c.End) })
		}
	}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		if err := visit(&mvccpb.KeyValue{Key: []byte(key), Value: values[key]}); err != nil {
			return err
		}
	}
	return nil
}

// awaitRoom ends the term once its journal can be applied.
func (t *Term) awaitRoom() {
	for sleep(t.lease.ctx, pollPeriod) {
		alarm, err := t.cluster.Alarmed(t.lease.ctx)
		if err == nil && !alarm {
			_ = t.lease.end(errCanApply)
		}
	}
}
