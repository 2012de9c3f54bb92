//go:build linux

package testetcd

import (
	"strconv"
	"strings"
	"time"

	"github.com/stretchr/testify/require"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"
)

// Fill acts as another user who stores keys until etcd raises its NOSPACE alarm.
// It returns a function that deletes them, which alone frees no space.
func (c *Cluster) Fill() (empty func()) {
	c.t.Helper()
	client, value := c.Client(), strings.Repeat("x", 256<<10)
	var err error
	for i := 0; err == nil; i++ {
		_, err = client.Put(c.t.Context(), "filler/"+strconv.Itoa(i), value)
		// etcd measures its file only now and then, and would let a fast writer go far past the quota.
		time.Sleep(10 * time.Millisecond)
	}
	require.ErrorIs(c.t, err, rpctypes.ErrNoSpace)
	return func() {
		_, err := client.Delete(c.t.Context(), "filler/", clientv3.WithPrefix())
		require.NoError(c.t, err)
	}
}
