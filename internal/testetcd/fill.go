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

// Fill acts as another user who stores keys until etcd raises its NOSPACE alarm, and
// until defragmenting would not help. It returns a function that deletes those keys.
func (c *Cluster) Fill() (empty func()) {
	c.t.Helper()
	ctx, client, value := c.t.Context(), c.Client(), strings.Repeat("x", 256<<10)
	keys := 0
	storeUntilFull := func() {
		var err error
		for ; err == nil; keys++ {
			_, err = client.Put(ctx, "filler/"+strconv.Itoa(keys), value)
			// etcd measures its file only now and then, and would let a fast writer go far past the quota.
			time.Sleep(10 * time.Millisecond)
		}
		require.ErrorIs(c.t, err, rpctypes.ErrNoSpace)
	}
	storeUntilFull()
	for before := 0; keys > before+1; {
		for _, url := range c.URLs {
			_, err := client.Defragment(ctx, url)
			require.NoError(c.t, err)
		}
		_, err := client.AlarmDisarm(ctx, &clientv3.AlarmMember{})
		require.NoError(c.t, err)
		before = keys
		storeUntilFull()
	}
	return func() {
		_, err := client.Delete(c.t.Context(), "filler/", clientv3.WithPrefix())
		require.NoError(c.t, err)
	}
}
