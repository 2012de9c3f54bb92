package etcdstore

import (
	"fmt"
	"sync"
	"time"

	"terraform-provider-rh/internal/api"
)

const (
	// At its quota etcd refuses the writes of all its users. So files stop at a share of
	// it, and leave the rest to records, to history and to compaction.
	maxPercentForFiles = 60
	// A compaction copies the pages that it changes, a thousand keys at a time, before it
	// frees the old ones. With small quotas that takes more than the share above leaves.
	compactionBytes    = 24 << 20
	minPercentForFiles = 45

	// measurementLife spares etcd a question for each of many small files.
	measurementLife = time.Second
)

// usage is what a term knows of the space in etcd.
type usage struct {
	mu       sync.Mutex
	size     databaseSize
	measured time.Time
	// arriving is what the uploads under way have yet to write.
	arriving int64
}

// storage counts the uploads under way as stored. The caller holds t.usage.mu.
func (t *Term) storage() (api.Storage, error) {
	u := &t.usage
	if time.Since(u.measured) > measurementLife {
		size, err := retry(t.lease.ctx, t.cluster, t.cluster.sizeOf)
		if err != nil {
			return api.Storage{}, t.failure(t.cluster.explain(err))
		}
		u.size, u.measured = size, time.Now()
	}
	quota := u.size.quota
	forFiles := min(quota*maxPercentForFiles/100, max(quota-compactionBytes, quota*minPercentForFiles/100))
	// Where etcd tells no size, the domain's own files are all that can be counted.
	inUse := max(u.size.inUse, t.files.totalSize()) + u.arriving
	return api.NewStorage(api.StorageEtcd, quota, max(quota-inUse, 0), quota-forFiles), nil
}

// Storage measures etcd against its quota.
func (t *Term) Storage() (api.Storage, error) {
	alarm, err := t.cluster.Alarmed(t.lease.ctx)
	if err != nil {
		return api.Storage{}, t.failure(err)
	}
	t.usage.mu.Lock()
	defer t.usage.mu.Unlock()
	storage, err := t.storage()
	if alarm || t.caretaker || t.unapplied != nil {
		storage.State, storage.Alarm = api.StorageFull, true
	}
	return storage, err
}

// CheckRoom returns an error if files of that size would bring etcd too near its quota.
func (t *Term) CheckRoom(size int64) error {
	t.usage.mu.Lock()
	defer t.usage.mu.Unlock()
	return t.checkRoom(size)
}

func (t *Term) checkRoom(size int64) error {
	storage, err := t.storage()
	if err != nil || size <= storage.RoomForFiles() {
		return err
	}
	advice := "Install large programs on the nodes, or raise etcd's --quota-backend-bytes"
	if other := storage.SizeBytes - storage.FreeBytes - t.files.totalSize() - t.usage.arriving; size <= storage.RoomForFiles()+other {
		advice = fmt.Sprintf("%s of it are records, history and other users' keys. In an etcd that it shares, the domain leaves compaction to you: "+
			"run etcdctl compact, or wait for etcd's --auto-compaction-retention", api.Mebibytes(other))
	}
	return api.Errorf(api.CodeTooLarge, "etcd has no room for %s more of shipped files: they may fill it to %s of its quota of %s, which leaves %s. %s",
		api.Mebibytes(size), api.Mebibytes(storage.SizeBytes-storage.ReservedBytes), api.Mebibytes(storage.SizeBytes), api.Mebibytes(storage.RoomForFiles()), advice)
}

// reservation is the part of an upload that is counted before it is written.
type reservation struct {
	usage *usage
	left  int64
}

// reserve counts a file against other uploads, if it has room.
func (t *Term) reserve(size int64) (*reservation, error) {
	t.usage.mu.Lock()
	defer t.usage.mu.Unlock()
	if err := t.checkRoom(size); err != nil {
		return nil, err
	}
	t.usage.arriving += size
	return &reservation{&t.usage, size}, nil
}

// spend counts bytes as in use, which the next measurement confirms or corrects.
func (r *reservation) spend(bytes int64) {
	r.usage.mu.Lock()
	defer r.usage.mu.Unlock()
	r.left -= bytes
	r.usage.arriving -= bytes
	r.usage.size.inUse += bytes
}

// forgetMeasurement is for when the space in use has shrunk.
func (t *Term) forgetMeasurement() {
	t.usage.mu.Lock()
	defer t.usage.mu.Unlock()
	t.usage.measured = time.Time{}
}
