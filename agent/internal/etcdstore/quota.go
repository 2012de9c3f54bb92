package etcdstore

import (
	"cmp"
	"context"
	"errors"

	"go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"

	"terraform-provider-rh/internal/api"
)

const (
	defaultQuota = 2 << 30
	// At its quota etcd refuses the writes of all its users until an operator steps
	// in. So files stop at a share of it, and leave the rest to records and history.
	maxPercentInUse = 60
	// The quota applies to etcd's file, which also has free pages that may be too
	// scattered to take a chunk.
	maxPercentOnDisk = 90
)

// reserve refuses a file that would bring etcd near its quota. Until release is
// called, the size counts against other uploads.
func (t *Term) reserve(size int64) (release func(), err error) {
	x := &t.files
	x.mu.Lock()
	x.arriving += size
	arriving, stored := x.arriving, int64(0)
	for _, f := range x.byHash {
		stored += f.Size
	}
	x.mu.Unlock()
	release = func() {
		x.mu.Lock()
		defer x.mu.Unlock()
		x.arriving -= size
	}

	status, err := retry(t.lease.ctx, t.cluster, func(ctx context.Context, m member) (*etcdserverpb.StatusResponse, error) {
		return etcdserverpb.NewMaintenanceClient(m.conn).Status(ctx, &etcdserverpb.StatusRequest{})
	})
	// Where only root may ask, the domain's own files are all that can be counted.
	if err != nil && !errors.Is(rpctypes.Error(err), rpctypes.ErrPermissionDenied) {
		release()
		return nil, t.failure(t.cluster.explain(err))
	}
	quota := cmp.Or(max(status.GetDbSizeQuota(), 0), t.cluster.config.QuotaBytes, defaultQuota)
	inUse := max(status.GetDbSizeInUse(), stored)
	room := min(quota/100*maxPercentInUse-inUse, quota/100*maxPercentOnDisk-status.GetDbSize())
	if arriving > room {
		release()
		return nil, api.Errorf(api.CodeTooLarge, "etcd has no room for a file of %.1f MiB: files may fill it to %d%% of its quota of %d MiB, "+
			"which leaves %.1f MiB. Install large programs on the nodes, or %s",
			mebibytes(size), maxPercentInUse, quota>>20, mebibytes(max(room-arriving+size, 0)), spaceAdvice)
	}
	return release, nil
}

func mebibytes(n int64) float64 { return float64(n) / (1 << 20) }
