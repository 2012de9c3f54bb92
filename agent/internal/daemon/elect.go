package daemon

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"terraform-provider-rh/agent/internal/domain"
	"terraform-provider-rh/agent/internal/domain/store/encrypted"
	"terraform-provider-rh/agent/internal/domain/store/etcdstore"
	"terraform-provider-rh/agent/internal/filestore"
	"terraform-provider-rh/agent/internal/server"
	"terraform-provider-rh/agent/internal/store"
	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/client"
	"terraform-provider-rh/internal/token"
	"terraform-provider-rh/internal/wait"
)

// etcdPause is the time between tries, and between a follower's looks at the tokens.
const etcdPause = time.Second

// runOnEtcd holds the domain in turns with other agents. The node does not wait for etcd.
func (d *daemon) runOnEtcd(ctx context.Context) error {
	member := d.membership()
	if member.joined() {
		d.rejoin = func() error {
			joinToken, err := token.ReadFile(filepath.Join(d.DataDir, "join.token"))
			if err != nil {
				return err
			}
			return d.joinWith(ctx, joinToken)
		}
		d.tasks.Go(func() error { return d.runNode(ctx) })
	}
	cluster, err := d.connect(ctx, *member.Etcd)
	if cluster == nil {
		return err
	}
	defer cluster.Close()
	parts, partsCtx := errgroup.WithContext(ctx)
	parts.Go(func() error { return d.followCredentials(partsCtx, cluster) })
	parts.Go(func() error {
		// A member must not found a new domain where its own is yet to be restored.
		if member.joined() {
			if _, err := d.awaitCredentials(partsCtx, cluster); err != nil || partsCtx.Err() != nil {
				return err
			}
		}
		return d.takeTurns(partsCtx, cluster)
	})
	return parts.Wait()
}

// connect returns nil when ctx ends.
func (d *daemon) connect(ctx context.Context, settings Etcd) (*etcdstore.Cluster, error) {
	for ctx.Err() == nil {
		cluster, err := settings.connect()
		if !errors.Is(err, etcdstore.ErrUnavailable) {
			return cluster, err
		}
		d.log.Warn("waiting for etcd", "error", err)
		wait.For(ctx, etcdPause)
	}
	return nil, nil
}

func (d *daemon) awaitCredentials(ctx context.Context, cluster *etcdstore.Cluster) (domain.Credentials, error) {
	var credentials domain.Credentials
	for told, toldOfKey := false, false; ctx.Err() == nil; wait.For(ctx, etcdPause/4) {
		// The membership is read first, so that it cannot have a newer CA than the credentials.
		member := d.membership()
		encoded, err := cluster.Peek(ctx, domain.CredentialsTable, domain.CredentialsKey)
		if encoded == nil {
			if err == nil && member.joined() && !told {
				d.log.Warn("etcd holds no domain, and this agent belongs to one: waiting for rh-agent restore --etcd")
				told = true
			}
			continue
		}
		// Another domain's key is not fetched.
		if member.joined() && encrypted.HeaderOf(encoded).KeyID != "" && !encrypted.HasHadAuthority(encoded, member.Authority) {
			return credentials, d.otherDomain()
		}
		plain, err := d.decryptCredentials(ctx, cluster, encoded)
		if errors.Is(err, encrypted.ErrNoKey) {
			if !toldOfKey && ctx.Err() == nil {
				d.log.Warn("this agent cannot hold the domain yet", "reason", err)
			}
			toldOfKey = true
			continue
		}
		if err == nil {
			err = json.Unmarshal(plain, &credentials)
		}
		if err != nil {
			return credentials, fmt.Errorf("cannot read the domain's credentials in etcd: %w", err)
		}
		if member.joined() && !slices.Contains(credentials.Fingerprints(), member.Authority) {
			return credentials, d.otherDomain()
		}
		if encrypted.HeaderOf(encoded).KeyID == "" {
			// It is tried again at the next look, and the leader logs whom it waits for.
			err = d.prepareForEncryption(ctx, cluster, credentials.Authority.Fingerprint())
			d.log.Debug("the domain is not encrypted yet", "error", err)
		}
		break
	}
	return credentials, nil
}

func (d *daemon) otherDomain() error {
	return fmt.Errorf("--etcd holds another domain than the one that %s belongs to; use another --etcd-prefix or --data-dir", d.DataDir)
}

// followCredentials keeps the token files current, and joins with them the first time.
func (d *daemon) followCredentials(ctx context.Context, cluster *etcdstore.Cluster) error {
	for ; ; wait.For(ctx, etcdPause) {
		credentials, err := d.awaitCredentials(ctx, cluster)
		if err != nil || ctx.Err() != nil {
			return err
		}
		d.writeTokens(credentials)
		if !d.membership().joined() {
			joinToken := credentials.Token(token.Join)
			switch err := d.joinWith(ctx, joinToken); {
			case err == nil:
				d.tasks.Go(func() error { return d.runNode(ctx) })
			// It may be the only holder, and without it nobody could free the name.
			case api.HasCode(err, api.CodeExists):
				d.log.Error("holding the domain, but not yet a node", "error", err)
				wait.For(ctx, 4*etcdPause)
			case ctx.Err() == nil:
				return err
			}
		}
	}
}

func (d *daemon) takeTurns(ctx context.Context, cluster *etcdstore.Cluster) error {
	for ctx.Err() == nil {
		// Only a leader prunes these copies, so none are kept from one term to the next.
		if err := os.RemoveAll(d.etcdFilesDir()); err != nil {
			d.log.Warn("cannot remove the copies of etcd's files", "error", err)
		}
		following, stop := context.WithCancel(ctx)
		stopped := make(chan struct{})
		go func() {
			defer close(stopped)
			d.follow(following, cluster)
		}()
		d.awaitKey(ctx, cluster)
		term, err := cluster.Campaign(ctx, d.facts.Address)
		stop()
		<-stopped
		switch {
		case err == nil:
			err = d.lead(ctx, cluster, term)
		case errors.Is(err, store.ErrOnlyDeletes):
			err = d.serveUnderAlarm(ctx, cluster)
		}
		if err != nil && ctx.Err() == nil {
			d.log.Warn("not leading the domain", "error", err)
			wait.For(ctx, etcdPause)
		}
	}
	return nil
}

// follow relays to whoever leads.
func (d *daemon) follow(ctx context.Context, cluster *etcdstore.Cluster) {
	cut := func() {}
	for leader := range cluster.WatchLeader(ctx) {
		cut()
		relaying, cancel := context.WithCancel(ctx)
		cut = cancel
		d.relayTo(relaying, leader)
	}
	cut()
}

// relayTo passes calls on to the leader, if there is one, until ctx ends.
func (d *daemon) relayTo(ctx context.Context, leader string) {
	// Its own address is that of an earlier run, whose lease has yet to end.
	if leader != "" && leader != d.facts.Address {
		d.gate.Relay(ctx, client.NewEndpoints(leader).DialTCP)
	}
}

func (d *daemon) etcdFilesDir() string { return filepath.Join(d.DataDir, "etcd-files") }

// lead serves the domain until the term is over.
func (d *daemon) lead(ctx context.Context, cluster *etcdstore.Cluster, term *etcdstore.Term) error {
	files, err := filestore.OpenBacked(d.etcdFilesDir(), term)
	if err != nil {
		return errors.Join(err, term.Close())
	}
	records, err := d.openEncrypted(term)
	if err != nil {
		return errors.Join(err, term.Close())
	}
	dom, err := d.openDomain(records, domain.Config{Files: files, Fence: term.Err, HasTicket: cluster.HasTicket})
	if err != nil {
		return err
	}
	defer dom.Close()
	defer d.domain.Store(nil)
	d.log.Info("leading the domain")
	parts, ctx := errgroup.WithContext(ctx)
	parts.Go(func() error { return server.Serve(ctx, d.gate.Inside(), dom, d.log) })
	parts.Go(func() error { return dom.Run(ctx) })
	parts.Go(func() error { d.leadEncryption(ctx, cluster, term, records, dom); return nil })
	parts.Go(func() error {
		select {
		case <-term.Done():
			return term.Err()
		case <-ctx.Done():
			return nil
		}
	})
	return parts.Wait()
}
