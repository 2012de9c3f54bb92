package daemon

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"terraform-provider-rh/agent/internal/domain/store/backup"
	"terraform-provider-rh/agent/internal/domain/store/encrypted"
	"terraform-provider-rh/agent/internal/filestore"
	"terraform-provider-rh/agent/internal/keyfile"
	"terraform-provider-rh/agent/internal/process"
	"terraform-provider-rh/agent/internal/store"
)

// restorePatience outlasts the lease of a leader that has died.
const restorePatience = 15 * time.Second

// Restore puts a backup into an empty store: etcd if that is given, or else a data directory.
// keyFile may be empty if the data directory has the backup's key.
func Restore(ctx context.Context, path, dataDir, keyFile string, etcd Etcd) (backup.Summary, error) {
	f, err := os.Open(path)
	if err != nil {
		return backup.Summary{}, err
	}
	defer f.Close()
	summary, err := backup.Verify(path, f)
	if err != nil {
		return backup.Summary{}, err
	}
	key, err := keyOfBackup(summary.Header, dataDir, keyFile)
	if err != nil {
		return backup.Summary{}, fmt.Errorf("cannot restore %s: %w", path, err)
	}
	if _, err := f.Seek(0, io.SeekStart); err != nil {
		return backup.Summary{}, err
	}
	if etcd.Endpoints != nil {
		return restoreToEtcd(ctx, f, etcd)
	}
	return restoreToDir(f, dataDir, key)
}

// keyOfBackup returns nil for a backup that is not encrypted.
func keyOfBackup(h encrypted.Header, dataDir, keyFile string) (*keyfile.Key, error) {
	if h.KeyID == "" {
		return nil, nil
	}
	if dataDir == "" && keyFile == "" {
		return nil, h.Missing(errors.New("none was given"))
	}
	key, err := h.Key(domainKeyFile(keyFile, dataDir))
	return &key, err
}

func restoreToDir(f *os.File, dataDir string, key *keyfile.Key) (summary backup.Summary, err error) {
	dataDir, unlock, err := claimDataDir(dataDir, process.Account{})
	if err != nil {
		return summary, err
	}
	defer unlock()
	member, err := readMembership(membershipPath(dataDir))
	if err != nil {
		return summary, err
	}
	records, files, err := openOwnStore(dataDir)
	if err != nil {
		return summary, err
	}
	defer records.Close()
	// The key goes first, so that no store is ever without it.
	if key != nil && store.IsEmpty(records) {
		err = domainKeyFile("", dataDir).Add(*key)
		if err != nil {
			return summary, err
		}
	}
	if summary, err = backup.Restore(f.Name(), f, records, files); errors.Is(err, backup.ErrNotEmpty) {
		return summary, fmt.Errorf("%w; move %s aside first", err, domainDir(dataDir))
	}
	if err != nil || !member.joined() {
		return summary, err
	}
	// This agent holds the domain from now on.
	member.Domain, member.Holders, member.Etcd = "", nil, nil
	return summary, member.save(dataDir)
}

func restoreToEtcd(ctx context.Context, f *os.File, etcd Etcd) (summary backup.Summary, err error) {
	cluster, err := etcd.connect()
	if err != nil {
		return summary, err
	}
	defer cluster.Close()
	ctx, cancel := context.WithTimeout(ctx, restorePatience)
	defer cancel()
	term, err := cluster.Campaign(ctx, "")
	if err != nil {
		return summary, fmt.Errorf("cannot take the lead in etcd, as when an agent holds a domain there; use another --etcd-prefix: %w", err)
	}
	defer term.Close()
	scratch, err := os.MkdirTemp("", "rh-restore")
	if err != nil {
		return summary, err
	}
	defer os.RemoveAll(scratch)
	files, err := filestore.OpenBacked(scratch, term)
	if err != nil {
		return summary, err
	}
	if summary, err = backup.Restore(f.Name(), f, term, files); errors.Is(err, backup.ErrNotEmpty) {
		err = fmt.Errorf("%w; use another --etcd-prefix", err)
	}
	return summary, err
}
