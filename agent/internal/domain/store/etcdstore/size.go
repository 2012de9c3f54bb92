package etcdstore

import (
	"cmp"
	"context"
	"net/http"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"go.etcd.io/etcd/api/v3/etcdserverpb"
)

const defaultQuota = 2 << 30

// databaseSize is that of one member, in bytes. The quota applies to its whole file.
// What is not in use of that file is used again before the file grows.
type databaseSize struct {
	member             uint64
	file, inUse, quota int64
}

// sizeOf leaves the sizes at zero if the member does not tell them to this user.
func (c *Cluster) sizeOf(ctx context.Context, m member) (databaseSize, error) {
	status, err := etcdserverpb.NewMaintenanceClient(m.conn).Status(ctx, &etcdserverpb.StatusRequest{})
	if err != nil && !denied(err) {
		return databaseSize{}, err
	}
	size := databaseSize{
		member: status.GetHeader().GetMemberId(), file: status.GetDbSize(), inUse: status.GetDbSizeInUse(),
		quota: cmp.Or(max(status.GetDbSizeQuota(), 0), c.config.QuotaBytes),
	}
	// The status lacks the quota before etcd 3.6, and some releases give it only to root.
	if denied(err) || size.quota == 0 {
		gauges := c.gauges(ctx, m)
		size.inUse = cmp.Or(size.inUse, gauges["etcd_mvcc_db_total_size_in_use_in_bytes"])
		size.quota = cmp.Or(size.quota, max(gauges["etcd_server_quota_backend_bytes"], 0), defaultQuota)
	}
	return size, ctx.Err()
}

// gauges reads a member's Prometheus metrics. It returns none if a proxy hides them.
func (c *Cluster) gauges(ctx context.Context, m member) map[string]int64 {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, m.endpoint+"/metrics", nil)
	if err != nil {
		return nil
	}
	response, err := c.http.RoundTrip(request)
	if err != nil {
		return nil
	}
	defer response.Body.Close()
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, _ := parser.TextToMetricFamilies(response.Body)
	gauges := map[string]int64{}
	for name, family := range families {
		for _, metric := range family.GetMetric() {
			gauges[name] = int64(metric.GetGauge().GetValue())
		}
	}
	return gauges
}
