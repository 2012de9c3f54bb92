// Package encrypted stands between a domain and its store, and encrypts the records that are
// confidential: the credentials and the secrets. The rest of the domain never sees the key.
package encrypted

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/agent/internal/keyfile"
	"terraform-provider-rh/agent/internal/store"
)

// Header is what can be read of a domain's credentials without the key.
type Header struct {
	// KeyID is empty if they are not encrypted, as release 0.1.0 left them.
	KeyID string `json:"key_id,omitempty"`
	// KeyPlace says where the key was kept when they were written, for whoever has to find it.
	KeyPlace string `json:"key_place,omitempty"`
}

// envelope is the stored form of encrypted credentials.
type envelope struct {
	Header
	// Authority is the CA's fingerprint, by which an agent that has yet to get the key knows the domain.
	// Release 0.1.0 expects an object under this name, and so refuses the record instead of misreading it.
	Authority string `json:"authority"`
	// Formers has those of the CAs before it, for an agent that was off when the CA was replaced.
	Formers []string `json:"former_authorities,omitempty"`
	Data    []byte   `json:"data"`
}

// HeaderOf reads that of a stored record of credentials.
func HeaderOf(stored []byte) (h Header) {
	_ = json.Unmarshal(stored, &h) // A record that is damaged is refused when it is loaded.
	return h
}

// AuthorityOf returns the fingerprint of the CA in encrypted credentials.
func AuthorityOf(stored []byte) string {
	var e envelope
	_ = json.Unmarshal(stored, &e)
	return e.Authority
}

// HasHadAuthority reports whether encrypted credentials have, or once had, the CA with that fingerprint.
func HasHadAuthority(stored []byte, fingerprint string) bool {
	var e envelope
	_ = json.Unmarshal(stored, &e)
	return e.Authority == fingerprint || slices.Contains(e.Formers, fingerprint)
}

// ErrNoKey marks the failure to find the key that a domain is encrypted under.
var ErrNoKey = errors.New("the domain's key is needed")

// Key returns the key that the header names.
func (h Header) Key(file keyfile.File) (keyfile.Key, error) {
	key, err := file.Find(h.KeyID)
	if err != nil {
		return key, h.Missing(err)
	}
	return key, nil
}

// Missing says which key is wanted, and why it is not at hand.
func (h Header) Missing(reason error) error {
	return fmt.Errorf("%w, and %w. The key has the id %s, and was in the file %s. Name a copy of that file with --key-file", ErrNoKey, reason, h.KeyID, h.KeyPlace)
}

// DecryptCredentials returns a stored record of credentials as plain JSON.
func DecryptCredentials(stored []byte, file keyfile.File) ([]byte, error) {
	h := HeaderOf(stored)
	if h.KeyID == "" {
		return stored, nil
	}
	key, err := h.Key(file)
	if err != nil {
		return nil, err
	}
	return decrypt(key, state.CredentialsTable, state.CredentialsKey, stored)
}

// Records is a store.Records.
type Records struct {
	store.Records
	keyPlace string
	// key is nil while the store is not encrypted.
	key atomic.Pointer[keyfile.Key]
	// committing keeps a plain record from being written once Encrypt has begun.
	committing sync.Mutex
}

// Open writes nothing. It fails if the records are encrypted and the file lacks their key.
func Open(records store.Records, file keyfile.File, machine string) (*Records, error) {
	r := &Records{Records: records, keyPlace: fmt.Sprintf("%s on %s", file, machine)}
	stored, err := r.storedCredentials()
	h := HeaderOf(stored)
	if err != nil || h.KeyID == "" {
		return r, err
	}
	key, err := h.Key(file)
	r.key.Store(&key)
	return r, err
}

func (r *Records) storedCredentials() (stored []byte, err error) {
	err = r.Records.Each(state.CredentialsTable, func(_ string, value []byte) error {
		stored = bytes.Clone(value)
		return nil
	})
	return stored, err
}

// Key returns the key, or nil if the store is not encrypted yet.
func (r *Records) Key() *keyfile.Key { return r.key.Load() }

// Encrypt turns encryption on, in one commit. The key must be stored already. Only the
// credentials need rewriting, since a store that is not encrypted takes no secret.
func (r *Records) Encrypt(key keyfile.Key) error {
	r.committing.Lock()
	defer r.committing.Unlock()
	plain, err := r.storedCredentials()
	if err == nil && plain != nil {
		err = r.commit(&key, []store.Write{{Table: state.CredentialsTable, Key: state.CredentialsKey, Value: plain}})
	}
	if err == nil {
		r.key.Store(&key)
	}
	return err
}

func isConfidential(table string) bool {
	return table == state.CredentialsTable || table == state.SecretsTable
}

// Each visits the records of a table, decrypted.
func (r *Records) Each(table string, visit func(key string, value []byte) error) error {
	if !isConfidential(table) {
		return r.Records.Each(table, visit)
	}
	r.committing.Lock()
	defer r.committing.Unlock()
	key := r.Key()
	if key == nil {
		return r.Records.Each(table, visit)
	}
	return r.Records.Each(table, func(name string, stored []byte) error {
		plain, err := decrypt(*key, table, name, stored)
		if err != nil {
			return err
		}
		return visit(name, plain)
	})
}

// Snapshot leaves the records encrypted, so a backup is too. It only brings the key's place up to
// date, as the domain may have moved since its credentials were written.
func (r *Records) Snapshot(visit func(table, key string, value []byte) error) error {
	return r.Records.Snapshot(func(table, key string, value []byte) error {
		var e envelope
		if table == state.CredentialsTable && HeaderOf(value).KeyID != "" {
			_ = json.Unmarshal(value, &e) // It was read when the domain was loaded.
			e.KeyPlace = r.keyPlace
			value = state.Encode(e)
		}
		return visit(table, key, value)
	})
}

// Commit makes all the writes durable, or none.
func (r *Records) Commit(writes []store.Write) error {
	r.committing.Lock()
	defer r.committing.Unlock()
	return r.commit(r.Key(), writes)
}

func (r *Records) commit(key *keyfile.Key, writes []store.Write) (err error) {
	writes = slices.Clone(writes)
	for i, w := range writes {
		switch {
		case w.Value == nil || !isConfidential(w.Table):
		case key != nil:
			writes[i].Value, err = r.encrypt(*key, w)
		case w.Table == state.SecretsTable:
			err = errors.New("a store that is not encrypted takes no secret")
		}
		if err != nil {
			return err
		}
	}
	return r.Records.Commit(writes)
}

func (r *Records) encrypt(key keyfile.Key, w store.Write) ([]byte, error) {
	data := key.Encrypt(w.Table+"/"+w.Key, w.Value)
	if w.Table != state.CredentialsTable {
		return data, nil
	}
	var credentials state.Credentials
	err := json.Unmarshal(w.Value, &credentials)
	if err != nil {
		return nil, store.Damaged(err)
	}
	fingerprints := credentials.Fingerprints()
	return json.Marshal(envelope{Header{key.ID(), r.keyPlace}, fingerprints[0], fingerprints[1:], data})
}

func decrypt(key keyfile.Key, table, name string, stored []byte) ([]byte, error) {
	if table == state.CredentialsTable {
		var e envelope
		_ = json.Unmarshal(stored, &e) // Its Data is then empty, and does not decrypt.
		stored = e.Data
	}
	plain, err := key.Decrypt(table+"/"+name, stored)
	if err != nil {
		return nil, store.Damaged(fmt.Sprintf("record %q of the %s does not decrypt", name, table))
	}
	return plain, nil
}
