package daemon

import (
	"cmp"
	"fmt"
	"path/filepath"

	"terraform-provider-rh/agent/internal/domain/store/encrypted"
	"terraform-provider-rh/agent/internal/keyfile"
	"terraform-provider-rh/agent/internal/store"
)

// domainKeyFile returns the file that --key-file names, or else the one in the data directory.
// That is outside domain/, so a copy of the store does not bring its key along.
func domainKeyFile(flag, dataDir string) keyfile.File {
	path := cmp.Or(flag, filepath.Join(dataDir, "domain.key"))
	absolute, _ := filepath.Abs(path)
	return keyfile.File(cmp.Or(absolute, path))
}

func (d *daemon) keyFile() keyfile.File { return domainKeyFile(d.KeyFile, d.DataDir) }

// openEncrypted has a new domain encrypted from its first write.
func (d *daemon) openEncrypted(plain store.Records) (*encrypted.Records, error) {
	records, err := encrypted.Open(plain, d.keyFile(), d.membership().Name)
	if err == nil && store.IsEmpty(plain) {
		err = d.encrypt(records)
	}
	return records, err
}

func (d *daemon) encrypt(records *encrypted.Records) error {
	key, err := d.keyFile().Newest()
	if err == nil {
		err = records.Encrypt(key)
	}
	if err == nil {
		d.logEncrypted()
	}
	return err
}

func (d *daemon) logEncrypted() {
	d.log.Info("the domain is encrypted from now on; keep a copy of its key file, as no backup can be restored without it", "key_file", d.keyFile())
}

// encryptOwnStore encrypts a store that release 0.1.0 has left. If it cannot, as on a full disk,
// the domain is still served, so that room can be made.
func (d *daemon) encryptOwnStore(own *store.Store) (*encrypted.Records, error) {
	records, err := d.openEncrypted(own)
	if err != nil {
		return nil, fmt.Errorf("cannot open %s: %w", domainDir(d.DataDir), err)
	}
	if records.Key() == nil {
		err = d.encrypt(records)
	}
	// This is done at every start, because the start that encrypted the store may have been cut short.
	if err == nil {
		err = own.EraseFreePages()
	}
	if err != nil {
		d.log.Error("cannot finish encrypting the domain; the next start tries again", "error", err)
	}
	return records, nil
}
