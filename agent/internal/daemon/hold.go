package daemon

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"golang.org/x/sync/errgroup"

	"terraform-provider-rh/agent/internal/domain"
	"terraform-provider-rh/agent/internal/domain/store/encrypted"
	"terraform-provider-rh/agent/internal/filestore"
	"terraform-provider-rh/agent/internal/server"
	"terraform-provider-rh/agent/internal/store"
)

func domainDir(dataDir string) string { return filepath.Join(dataDir, "domain") }

func openOwnStore(dataDir string) (*store.Store, filestore.Store, error) {
	files, err := filestore.Open(filepath.Join(domainDir(dataDir), "files"))
	if err != nil {
		return nil, files, err
	}
	records, err := store.Open(filepath.Join(domainDir(dataDir), "domain.db"))
	return records, files, err
}

// runFounder holds the domain in the data directory.
func (d *daemon) runFounder(ctx context.Context) error {
	records, files, err := openOwnStore(d.DataDir)
	if err != nil {
		return err
	}
	// A restore that was interrupted leaves an empty store too. To found a new domain in it would cut off all other nodes.
	if d.member.joined() && store.IsEmpty(records) {
		gone := fmt.Errorf("%s is gone or empty, and this agent held a domain there. Put it back with rh-agent restore, or found a new one in an empty --data-dir", domainDir(d.DataDir))
		return errors.Join(gone, records.Close())
	}
	encryptedRecords, err := d.encryptOwnStore(records)
	if err != nil {
		return errors.Join(err, records.Close())
	}
	dom, err := d.openDomain(encryptedRecords, domain.Config{Files: files})
	if err != nil {
		return err
	}
	defer dom.Close()
	// Its key may be newer than a store that was restored, which then learns of it by itself.
	if credentials := dom.Credentials(); !d.member.joined() || !slices.Contains(credentials.Fingerprints(), d.member.Authority) {
		if err := d.join(credentials.Authority.Fingerprint(), dom.JoinOwn); err != nil {
			return err
		}
	}
	parts, ctx := errgroup.WithContext(ctx)
	listener := d.gate.Inside()
	parts.Go(func() error { return server.Serve(ctx, listener, dom, d.log) })
	parts.Go(func() error { return dom.Run(ctx) })
	parts.Go(func() error { return d.runNode(ctx) })
	return parts.Wait()
}

func (d *daemon) openDomain(records *encrypted.Records, config domain.Config) (*domain.Domain, error) {
	config.Records, config.KeyFile, config.Encrypted = records, d.keyFile(), func() bool { return records.Key() != nil }
	config.DownAfter, config.Log, config.Publish = d.DownAfter, d.log, d.writeTokens
	config.FreeSpace = d.freeNodeSpace
	var err error
	if config.Revoked, err = readRevoked(d.DataDir); err != nil {
		return nil, errors.Join(err, config.Records.Close())
	}
	dom, err := domain.Open(config)
	d.domain.Store(dom)
	return dom, err
}

func (d *daemon) freeDomainSpace() {
	if dom := d.domain.Load(); dom != nil {
		dom.FreeSpace()
	}
}

func (d *daemon) freeNodeSpace() {
	if n := d.node.Load(); n != nil {
		n.FreeSpace()
	}
}
