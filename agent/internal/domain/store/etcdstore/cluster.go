// Package etcdstore keeps a domain's records and files in etcd, and elects the one
// agent that may write them. Under the prefix it uses these keys:
//
//	election/LEASE      the address of a candidate; the oldest leads
//	last-write          names the latest transaction, so that none is applied twice
//	records/TABLE/KEY   the length of a record, a newline and its first part
//	parts/DIGEST/N      the further parts of a long record
//	journal/N           a step of a commit that needs several transactions
//	committed           says that the journal is whole and counts
//	files/HASH          the length, upload and last use of a whole file
//	chunks/UPLOAD/N     the content of a file
//	uploads/UPLOAD      marks chunks that are no file yet
//	tickets/HASH        shows that an agent which asks for the domain's key may write here
//	key-ids/ADDRESS     names the key that an agent has, until the domain is encrypted
//
// A compaction discards the history of every user of the cluster, so it compacts only
// when room is short and etcd has no other keys. Run etcd with --auto-compaction-retention.
package etcdstore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.etcd.io/etcd/client/v3/namespace"
	"go.uber.org/zap"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"

	"terraform-provider-rh/agent/internal/store"
)

const (
	electionName  = "election"
	lastWriteKey  = "last-write"
	recordsPrefix = "records/"
	partsPrefix   = "parts/"
	journalPrefix = "journal/"
	committedKey  = "committed"
	filesPrefix   = "files/"
	chunksPrefix  = "chunks/"
	uploadsPrefix = "uploads/"
	// probeKey is never stored.
	probeKey = "probe"

	connectPatience = 5 * time.Second
)

// ErrUnavailable marks the failures that may pass with no change to the Config:
// no member answers, or they have no quorum.
var ErrUnavailable = errors.New("etcd is unavailable")

// Cluster is a connection to the etcd that holds one domain. It is safe for concurrent use.
type Cluster struct {
	config  Config
	client  *clientv3.Client
	members []member
	// http reads the members' metrics.
	http *http.Transport
	// preferred is the index of the member that requests go to.
	preferred atomic.Int32
}

// Connect returns once a quorum has answered. It writes nothing, and refuses a
// domain of another format.
func Connect(config Config) (*Cluster, error) { return connect(config) }

func connect(config Config, options ...grpc.DialOption) (*Cluster, error) {
	config.Prefix = strings.TrimRight(cmp.Or(config.Prefix, DefaultPrefix), "/") + "/"
	if err := config.validate(); err != nil {
		return nil, err
	}
	tlsConfig, err := config.tls()
	if err != nil {
		return nil, err
	}
	if err := probe(config.Endpoints, tlsConfig); err != nil {
		return nil, err
	}

	// By default gRPC would come to wait two minutes for a member that has returned.
	reconnect := backoff.DefaultConfig
	reconnect.BaseDelay, reconnect.MaxDelay = 100*time.Millisecond, time.Second
	c := &Cluster{config: config, http: &http.Transport{TLSClientConfig: tlsConfig.Clone()}}
	c.client, err = clientv3.New(clientv3.Config{
		Endpoints: config.Endpoints, TLS: tlsConfig, Username: config.Username, Password: config.Password,
		Logger: zap.NewNop(), DialTimeout: connectPatience,
		DialKeepAliveTime: 10 * time.Second, DialKeepAliveTimeout: 3 * time.Second,
		DialOptions: append(options, grpc.WithConnectParams(grpc.ConnectParams{Backoff: reconnect, MinConnectTimeout: connectPatience})),
	})
	if err != nil {
		return nil, c.explain(err)
	}
	c.client.KV = namespace.NewKV(c.client.KV, config.Prefix)
	c.client.Watcher = namespace.NewWatcher(c.client.Watcher, config.Prefix)
	if err := c.dialMembers(); err != nil {
		return nil, errors.Join(err, c.Close())
	}

	ctx, cancel := context.WithTimeout(context.Background(), connectPatience)
	defer cancel()
	if _, err := c.checkFormat(ctx); err != nil {
		_ = c.Close()
		return nil, err
	}
	return c, nil
}

// Close drops the connection. A term that was not closed first ends without resigning.
func (c *Cluster) Close() error {
	c.http.CloseIdleConnections()
	err := c.client.Close()
	for _, m := range c.members {
		_ = m.conn.Close()
	}
	return err
}

// checkFormat reports whether a domain has been founded under the prefix.
func (c *Cluster) checkFormat(ctx context.Context) (founded bool, err error) {
	// Records are looked for first: a founder writes the format before any of them.
	anyRecord, err := c.get(ctx, recordsPrefix, clientv3.WithPrefix(), clientv3.WithKeysOnly(), clientv3.WithLimit(1))
	if err != nil || len(anyRecord.Kvs) == 0 {
		return false, err
	}
	found, err := c.get(ctx, recordKey(store.MetaTable, store.FormatKey))
	if err != nil {
		return false, err
	}
	var format string
	if len(found.Kvs) > 0 {
		_, format, _ = strings.Cut(string(found.Kvs[0].Value), "\n")
	}
	return true, c.refuse(store.CheckFormat(format))
}

// refuse names the store in an error about its content.
func (c *Cluster) refuse(reason error) error {
	if reason == nil {
		return nil
	}
	return fmt.Errorf("cannot use the store %s in etcd at %s: %w", c.config.Prefix, strings.Join(c.config.Endpoints, ","), reason)
}
