package domain

import (
	"cmp"
	"context"
	"maps"
	"time"

	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/wait"
)

const (
	storagePeriod = 2 * time.Second
	// While room stays short, space is freed at most this often, and for at most
	// a hundredth of the time. Under etcd's alarm it is for a tenth, since nothing
	// can be changed until that succeeds.
	leastFreeingPause = 10 * time.Second
	freeingPauseRatio = 100
	alarmPauseRatio   = 10
)

// watchStorage measures the domain's storage, tells of changes to it and to the
// nodes' disks, and frees space while room is short. It runs beside the upkeep,
// which must not wait for it.
func (d *Domain) watchStorage(ctx context.Context) {
	var previous api.Storage
	var nextFreeing time.Time
	told := map[string]api.Storage{}
	for wait.For(ctx, storagePeriod) {
		storage, err := d.files.Storage()
		if err != nil {
			continue // the store is out of reach, which its next write reports
		}
		d.takeStorage(storage, told)
		if storage.Short() && (!sameState(storage, previous) || time.Now().After(nextFreeing)) {
			began, ratio := time.Now(), time.Duration(freeingPauseRatio)
			if storage.Alarm {
				ratio = alarmPauseRatio
			}
			d.FreeSpace()
			nextFreeing = time.Now().Add(max(leastFreeingPause, ratio*time.Since(began)))
		}
		previous = storage
	}
}

// takeStorage emits an event for each state that is not yet in told. That is by
// node, with the domain under "".
func (d *Domain) takeStorage(own api.Storage, told map[string]api.Storage) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.storage = own
	if !own.Alarm {
		d.alarm = false
	}
	d.expireUploads()

	news := map[string]api.Storage{}
	tell := func(node string, storage api.Storage) {
		if !sameState(storage, told[node]) {
			news[node] = storage
			d.emit(api.Event{Kind: api.EventStorageState, Node: node, StorageState: storage.State, Message: cmp.Or(node, "the domain") + "'s " + storage.String()})
		}
	}
	tell("", own)
	for node, l := range d.links {
		if l.load.Disk != nil {
			tell(node, *l.load.Disk)
		}
	}
	// An event that cannot be stored is emitted again the next time.
	if len(news) > 0 && d.commit() == nil {
		maps.Copy(told, news)
	}
}

// sameState takes storage that has not been measured for one with room.
func sameState(a, b api.Storage) bool {
	return cmp.Or(a.State, api.StorageOK) == cmp.Or(b.State, api.StorageOK) && a.Alarm == b.Alarm
}
