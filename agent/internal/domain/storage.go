package domain

import (
	"context"
	"maps"
	"time"

	"terraform-provider-rh/agent/internal/domain/core"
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
	for wait.For(ctx, wait.UntilBeat(storagePeriod)) {
		storage, err := d.config.Files.Storage()
		if err != nil {
			continue // the store is out of reach, which its next write reports
		}
		d.reportStorage(storage, told)
		if storage.Short() && (!core.SameState(storage, previous) || time.Now().After(nextFreeing)) {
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

// reportStorage keeps told up to date with the states that events have told of.
func (d *Domain) reportStorage(own api.Storage, told map[string]api.Storage) {
	d.lock()
	defer d.unlock()
	d.expireUploads()
	news := d.core.ReportStorage(own, told)
	// An event that cannot be stored is emitted again the next time.
	if len(news) > 0 && d.commit() == nil {
		maps.Copy(told, news)
	}
}
