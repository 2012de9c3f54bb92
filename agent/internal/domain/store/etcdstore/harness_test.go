package etcdstore

import (
	"context"
	"crypto/rand"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"go.etcd.io/etcd/api/v3/etcdserverpb"
	clientv3 "go.etcd.io/etcd/client/v3"
	"google.golang.org/grpc"

	"terraform-provider-rh/internal/testetcd"
)

// agent is a connection whose requests a test can interfere with.
type agent struct {
	*Cluster
	t  *testing.T
	mu sync.Mutex
	// onWrite, if set, is given each transaction of Term.write to send or not.
	onWrite func(send func() error) error
}

// newDomain returns the configuration of an empty domain.
func newDomain(etcd *testetcd.Cluster) Config {
	return Config{Endpoints: etcd.URLs, Prefix: "/rh/" + rand.Text(), CAFile: etcd.CAFile, CertFile: etcd.CertFile, KeyFile: etcd.KeyFile}
}

func newAgent(t *testing.T, config Config) *agent {
	a := &agent{t: t}
	var err error
	a.Cluster, err = connect(config, grpc.WithChainUnaryInterceptor(a.intercept))
	require.NoError(t, err)
	t.Cleanup(func() { _ = a.Close() })
	return a
}

func (a *agent) intercept(ctx context.Context, method string, request, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption) error {
	a.mu.Lock()
	onWrite := a.onWrite
	a.mu.Unlock()
	txn, ok := request.(*etcdserverpb.TxnRequest)
	if !ok || onWrite == nil || !strings.HasSuffix(string(txn.Success[0].GetRequestPut().GetKey()), lastWriteKey) {
		return invoke(ctx, method, request, reply, conn, options...)
	}
	return onWrite(func() error { return invoke(context.WithoutCancel(ctx), method, request, reply, conn, options...) })
}

func (a *agent) interfere(onWrite func(send func() error) error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.onWrite = onWrite
}

// stopAfter ends a term in place of a transaction, once count have been sent.
func (a *agent) stopAfter(term *Term, count int) {
	a.interfere(func(send func() error) error {
		count--
		if count >= 0 {
			return send()
		}
		a.interfere(nil)
		_ = term.Close()
		return context.Canceled
	})
}

func (a *agent) lead(address string) *Term {
	term, err := a.Campaign(a.t.Context(), address)
	require.NoError(a.t, err)
	return term
}

func (a *agent) count(prefix string) int {
	found, err := a.get(a.t.Context(), prefix, clientv3.WithPrefix(), clientv3.WithCountOnly())
	require.NoError(a.t, err)
	return int(found.Count)
}

// shareCluster runs tests side by side, each on a domain of its own in one cluster.
func shareCluster(t *testing.T, tests map[string]func(*testing.T, Config)) {
	t.Parallel()
	etcd := testetcd.Start(t, testetcd.Options{})
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, newDomain(etcd))
		})
	}
}
