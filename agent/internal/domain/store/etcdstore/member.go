package etcdstore

import (
	"go.etcd.io/etcd/api/v3/etcdserverpb"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.etcd.io/etcd/client/v3/namespace"
	"google.golang.org/grpc"
	"google.golang.org/grpc/connectivity"
)

// member is a connection to one endpoint. The client's own takes them in turn, so
// while one is silent every third request would wait out its timeout.
type member struct {
	endpoint string
	conn     *grpc.ClientConn
	// kv sees the keys under the prefix, and allKeys those of every user.
	kv, allKeys clientv3.KV
}

func (c *Cluster) dialMembers() error {
	for _, endpoint := range c.config.Endpoints {
		conn, err := c.client.Dial(endpoint)
		if err != nil {
			return err
		}
		conn.Connect()
		kv := clientv3.NewKVFromKVClient(etcdserverpb.NewKVClient(conn), c.client)
		c.members = append(c.members, member{endpoint, conn, namespace.NewKV(kv, c.config.Prefix), kv})
	}
	return nil
}

func (m member) ready() bool {
	m.conn.Connect()
	return m.conn.GetState() == connectivity.Ready
}

// pick returns the member to ask, which stays the same until it is said to have failed.
func (c *Cluster) pick() (m member, failed func()) {
	first := c.preferred.Load()
	count := int32(len(c.members))
	chosen := first
	for i := range count {
		if next := (first + i) % count; c.members[next].ready() {
			chosen = next
			break
		}
	}
	return c.members[chosen], func() { c.preferred.CompareAndSwap(first, (chosen+1)%count) }
}
