//go:build linux

package testetcd

import (
	"context"
	"time"

	"github.com/stretchr/testify/require"
	"go.etcd.io/etcd/client/pkg/v3/transport"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
)

// Client connects without a user, until the test ends.
func (c *Cluster) Client() *clientv3.Client {
	c.t.Helper()
	config := clientv3.Config{Endpoints: c.URLs, Logger: zap.NewNop()}
	var err error
	if c.CAFile != "" {
		config.TLS, err = transport.TLSInfo{TrustedCAFile: c.CAFile, CertFile: c.CertFile, KeyFile: c.KeyFile}.ClientConfig()
		require.NoError(c.t, err)
	}
	client, err := clientv3.New(config)
	require.NoError(c.t, err)
	c.t.Cleanup(func() { _ = client.Close() })
	return client
}

// Leader returns the member that leads etcd itself, once one does.
func (c *Cluster) Leader() int {
	c.t.Helper()
	client := c.Client()
	defer client.Close()
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		for i, m := range c.members {
			if m.process == nil {
				continue
			}
			ctx, cancel := context.WithTimeout(context.Background(), time.Second)
			status, err := client.Status(ctx, c.URLs[i])
			cancel()
			if err == nil && status.Leader == status.Header.MemberId {
				return i
			}
		}
	}
	require.FailNow(c.t, "etcd has no leader")
	return 0
}

// RequireUser turns authentication on, with a user who may use only the keys under prefix.
func (c *Cluster) RequireUser(name, password, prefix string) {
	c.t.Helper()
	client := c.Client()
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	must := func(_ any, err error) { require.NoError(c.t, err) }
	for _, user := range []string{"root", name} {
		must(client.UserAdd(ctx, user, password))
		must(client.RoleAdd(ctx, user))
		must(client.UserGrantRole(ctx, user, user))
	}
	must(client.RoleGrantPermission(ctx, name, prefix, clientv3.GetPrefixRangeEnd(prefix), clientv3.PermissionType(clientv3.PermReadWrite)))
	must(client.AuthEnable(ctx))
}
