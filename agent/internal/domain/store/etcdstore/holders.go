package etcdstore

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"

	"go.etcd.io/etcd/api/v3/etcdserverpb"
	clientv3 "go.etcd.io/etcd/client/v3"
)

// What is in this file lets the agents that hold a domain share its key, which is never in etcd.
// Any of them may call it, whether it leads or not.

const (
	ticketsPrefix = "tickets/"
	keyIDsPrefix  = "key-ids/"
)

func (c *Cluster) do(ctx context.Context, op clientv3.Op) error {
	_, err := retry(ctx, c, func(ctx context.Context, m member) (clientv3.OpResponse, error) { return m.kv.Do(ctx, op) })
	return c.explain(err)
}

func ticketKey(ticket string) string {
	return fmt.Sprintf("%s%x", ticketsPrefix, sha256.Sum256([]byte(ticket)))
}

// WithTicket stores the hash of a ticket while use runs. Whoever shows the ticket meanwhile proves
// that it may write to the domain's prefix. One who can only read the prefix learns nothing.
func (c *Cluster) WithTicket(ctx context.Context, ticket string, use func() error) error {
	err := c.do(ctx, clientv3.OpPut(ticketKey(ticket), ""))
	if err != nil {
		return err
	}
	return errors.Join(use(), c.do(ctx, clientv3.OpDelete(ticketKey(ticket))))
}

// HasTicket reports whether a call of WithTicket is under way for a ticket.
func (c *Cluster) HasTicket(ctx context.Context, ticket string) bool {
	found, err := c.get(ctx, ticketKey(ticket))
	return err == nil && len(found.Kvs) > 0
}

// SetKeyID says which key the agent at an address has, while the domain is yet to be encrypted.
func (c *Cluster) SetKeyID(ctx context.Context, address, id string) error {
	return c.do(ctx, clientv3.OpPut(keyIDsPrefix+address, id))
}

// KeyIDs returns, by address, what the agents have said with SetKeyID.
func (c *Cluster) KeyIDs(ctx context.Context) (map[string]string, error) {
	found, err := c.get(ctx, keyIDsPrefix, clientv3.WithPrefix())
	if err != nil {
		return nil, err
	}
	ids := map[string]string{}
	for _, kv := range found.Kvs {
		ids[string(kv.Key[len(keyIDsPrefix):])] = string(kv.Value)
	}
	return ids, nil
}

// FinishEncrypting removes the plain records from etcd's history and from its free pages, if the domain
// has etcd to itself and may maintain it. The KeyIDs show that this is still to be done.
func (t *Term) FinishEncrypting(ctx context.Context) error {
	c := t.cluster
	t.reading.Lock()
	compacted, err := c.compactIfAlone(ctx)
	t.reading.Unlock()
	// A long defragmentation can end the term, so it must not be left for each next leader to try again.
	if err == nil {
		err = c.do(ctx, clientv3.OpDelete(keyIDsPrefix, clientv3.WithPrefix()))
	}
	for _, m := range c.members {
		if compacted && m.ready() {
			err = errors.Join(err, c.explainUnlessDenied(defragment(ctx, m)))
		}
	}
	return err
}

func defragment(ctx context.Context, m member) error {
	ctx, cancel := context.WithTimeout(ctx, maintenancePatience)
	defer cancel()
	_, err := etcdserverpb.NewMaintenanceClient(m.conn).Defragment(ctx, &etcdserverpb.DefragmentRequest{})
	return err
}
