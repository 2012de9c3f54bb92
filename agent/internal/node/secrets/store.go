// Package secrets is a node's side of secrets: the copies that it keeps for restarts, the
// files that it gives to components, and the masking of their output.
package secrets

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"sync"

	"github.com/google/renameio/v2"

	"terraform-provider-rh/agent/internal/keyfile"
	"terraform-provider-rh/internal/api"
)

// Within the data directory, storeDir has an encrypted file for each waveform, and keyName their key.
const (
	storeDir = "node-secrets"
	keyName  = "node.key"
)

// Values are by ref.
type Values map[api.SecretRef]string

// Read returns what the node with a data directory has stored for a waveform, which is mostly nothing.
func Read(dataDir, waveform string) (Values, error) {
	path := filepath.Join(dataDir, storeDir, waveform)
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var stored storedValues
	var key keyfile.Key
	var values Values
	if err == nil {
		err = json.Unmarshal(content, &stored)
	}
	if err == nil {
		key, err = keyFileOf(dataDir).Find(stored.KeyID)
	}
	if err == nil {
		content, err = key.Decrypt(waveform, stored.Data)
	}
	if err == nil {
		err = json.Unmarshal(content, &values)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read the secrets in %s: %w", path, err)
	}
	return values, nil
}

type storedValues struct {
	KeyID string `json:"key_id"`
	Data  []byte `json:"data"`
}

func keyFileOf(dataDir string) keyfile.File { return keyfile.File(filepath.Join(dataDir, keyName)) }

// Store has the secrets of a node's instances, so that they can be launched while the domain is away.
// It is safe for concurrent use.
type Store struct {
	dataDir string
	// writing is held from the reading of a waveform's values until the changed ones are stored.
	writing sync.Mutex
	// byWaveform holds Values, which are replaced and never changed.
	byWaveform sync.Map
}

// Open returns a store even with an error. It lacks what could not be read, which the node then fetches again.
func Open(dataDir string) (*Store, error) {
	s := &Store{dataDir: dataDir}
	files, err := os.ReadDir(filepath.Join(dataDir, storeDir))
	if errors.Is(err, fs.ErrNotExist) {
		return s, nil
	}
	for _, file := range files {
		values, readErr := Read(dataDir, file.Name())
		if readErr != nil {
			err = errors.Join(err, readErr, os.Remove(filepath.Join(dataDir, storeDir, file.Name())))
			continue
		}
		s.byWaveform.Store(file.Name(), values)
	}
	return s, err
}

// Of returns the values of a waveform, which must not be changed.
func (s *Store) Of(waveform string) Values {
	stored, _ := s.byWaveform.Load(waveform)
	values, _ := stored.(Values)
	return values
}

// Waveforms lists those that have values.
func (s *Store) Waveforms() (names []string) {
	for name := range s.byWaveform.Range {
		names = append(names, name.(string))
	}
	return names
}

// Update lets change alter a copy of a waveform's values, and stores the result. Updates take turns.
func (s *Store) Update(waveform string, change func(Values)) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	next := Values{}
	maps.Copy(next, s.Of(waveform))
	change(next)
	if maps.Equal(next, s.Of(waveform)) {
		return nil
	}
	path := filepath.Join(s.dataDir, storeDir, waveform)
	if len(next) == 0 {
		err := os.RemoveAll(path)
		if err == nil {
			s.byWaveform.Delete(waveform)
		}
		return err
	}
	key, err := keyFileOf(s.dataDir).Newest()
	if err == nil {
		err = os.MkdirAll(filepath.Dir(path), 0o700)
	}
	if err != nil {
		return err
	}
	plain, _ := json.Marshal(next) // Strings always encode.
	content, _ := json.Marshal(storedValues{key.ID(), key.Encrypt(waveform, plain)})
	err = renameio.WriteFile(path, content, 0o600, renameio.WithTempDir(filepath.Dir(path)))
	if err == nil {
		s.byWaveform.Store(waveform, next)
	}
	return err
}
