package daemon

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"

	"terraform-provider-rh/agent/internal/domain"
	"terraform-provider-rh/agent/internal/domain/store/encrypted"
	"terraform-provider-rh/agent/internal/domain/store/etcdstore"
	"terraform-provider-rh/agent/internal/keyfile"
	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/agent/internal/nodeclient"
	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/client"
	"terraform-provider-rh/internal/token"
	"terraform-provider-rh/internal/wait"
)

// The agents that hold a domain in etcd share its key as follows.
//
// One that lacks the key asks the leader for it over TLS, and stands for election only once it has it.
// It proves that it may write to the domain's prefix, which would let it run anything on any node anyway.
//
// A domain of release 0.1.0 is not encrypted, and that release could not serve it if it were. So the
// leader names a key, each of the others fetches it and says so, and only then does the leader encrypt.

// fetchKey gets a key from the leader, and stores it.
func (d *daemon) fetchKey(ctx context.Context, cluster *etcdstore.Cluster, authority, id string) error {
	leader, err := cluster.Leader(ctx)
	if err != nil {
		return err
	}
	if leader == "" {
		return errors.New("no agent that has it leads the domain")
	}
	ticket := token.Token{Role: nodeapi.RoleHolder, Authority: authority, Secret: rand.Text()}
	return cluster.WithTicket(ctx, ticket.Secret, func() error {
		ctx, cancel := context.WithTimeout(ctx, holderPatience)
		defer cancel()
		answer, err := nodeclient.DomainKey(ctx, client.WithToken(leader, ticket), id)
		if err != nil {
			return err
		}
		key, err := keyfile.Parse(answer.Key)
		if err != nil {
			return err
		}
		return d.keyFile().Add(key)
	})
}

// decryptCredentials fetches the key if this agent lacks it.
func (d *daemon) decryptCredentials(ctx context.Context, cluster *etcdstore.Cluster, stored []byte) ([]byte, error) {
	plain, err := encrypted.DecryptCredentials(stored, d.keyFile())
	if !errors.Is(err, encrypted.ErrNoKey) {
		return plain, err
	}
	failure := d.fetchKey(ctx, cluster, encrypted.AuthorityOf(stored), encrypted.HeaderOf(stored).KeyID)
	if failure != nil {
		return nil, fmt.Errorf("%w, or start an agent that has it. It could not be fetched: %w", err, failure)
	}
	d.log.Info("the leader has sent the domain's key", "key_file", d.keyFile())
	return encrypted.DecryptCredentials(stored, d.keyFile())
}

// awaitKey returns when this agent could serve the domain in etcd, or ctx ends. followCredentials fetches the key.
func (d *daemon) awaitKey(ctx context.Context, cluster *etcdstore.Cluster) {
	for ; ctx.Err() == nil; wait.For(ctx, etcdPause/4) {
		stored, _ := cluster.Peek(ctx, domain.CredentialsTable, domain.CredentialsKey) // The election waits for etcd too.
		_, err := encrypted.DecryptCredentials(stored, d.keyFile())
		if !errors.Is(err, encrypted.ErrNoKey) {
			return
		}
	}
}

// prepareForEncryption gets the key that the leader has named, if it has named one, and says so.
func (d *daemon) prepareForEncryption(ctx context.Context, cluster *etcdstore.Cluster, authority string) error {
	ids, err := cluster.KeyIDs(ctx)
	if err != nil {
		return err
	}
	leader, err := cluster.Leader(ctx)
	if err != nil || ids[leader] == "" || ids[leader] == ids[d.facts.Address] {
		return err
	}
	err = d.fetchKey(ctx, cluster, authority, ids[leader])
	if err != nil {
		return err
	}
	return cluster.SetKeyID(ctx, d.facts.Address, ids[leader])
}

// leadEncryption is the leader's part in encrypting a domain. It returns when that is done, or ctx ends.
func (d *daemon) leadEncryption(ctx context.Context, cluster *etcdstore.Cluster, term *etcdstore.Term, records *encrypted.Records, dom *domain.Domain) {
	for told := ""; ctx.Err() == nil; wait.For(ctx, etcdPause) {
		ids, err := cluster.KeyIDs(ctx)
		if err == nil && records.Key() == nil {
			err = d.encryptOnceShared(ctx, cluster, records, ids, dom.Holders())
		}
		if err == nil && len(ids) > 0 {
			err = term.FinishEncrypting(ctx)
		}
		if err == nil {
			return
		}
		if err.Error() != told && ctx.Err() == nil {
			d.log.Warn("encrypting the domain is not finished", "reason", err)
			told = err.Error()
		}
	}
}

// encryptOnceShared fails while a holder lacks the key. holders has their addresses by name.
func (d *daemon) encryptOnceShared(ctx context.Context, cluster *etcdstore.Cluster, records *encrypted.Records, ids, holders map[string]string) error {
	key, err := d.keyFile().Newest()
	if err == nil && ids[d.facts.Address] != key.ID() {
		err = cluster.SetKeyID(ctx, d.facts.Address, key.ID())
		ids[d.facts.Address] = key.ID()
	}
	if err != nil {
		return err
	}
	var lacking []string
	for name, address := range api.Sorted(holders) {
		if ids[address] != key.ID() && name != d.membership().Name {
			lacking = append(lacking, name)
		}
	}
	if len(lacking) > 0 {
		return fmt.Errorf("the holders %q do not have its key yet: upgrade and start them, or forget them", lacking)
	}
	err = records.Encrypt(key)
	if err == nil {
		d.logEncrypted()
	}
	return err
}
