// Package keyfile keeps the keys under which an agent encrypts what it stores.
//
// A file has one key a line, in hexadecimal. Keys are added and never replaced, since an old backup may need one.
package keyfile

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/google/renameio/v2"
)

// Key is a key for AES-256-GCM.
type Key [32]byte

// Parse reads a key as Text writes it.
func Parse(text string) (Key, error) {
	raw, err := hex.DecodeString(text)
	if err != nil || len(raw) != len(Key{}) {
		return Key{}, errors.New("a key is 64 hexadecimal digits")
	}
	return Key(raw), nil
}

// Text returns the key as it stands in a file.
func (k Key) Text() string { return hex.EncodeToString(k[:]) }

// ID names the key without giving it away. It is the start of the SHA-256 of its Text.
func (k Key) ID() string {
	sum := sha256.Sum256([]byte(k.Text()))
	return hex.EncodeToString(sum[:8])
}

func (k Key) aead() cipher.AEAD {
	block, _ := aes.NewCipher(k[:]) // The key has a valid length.
	aead, _ := cipher.NewGCMWithRandomNonce(block)
	return aead
}

// Encrypt binds the result to a name, so that it cannot be passed off as something else.
func (k Key) Encrypt(name string, plain []byte) []byte {
	return k.aead().Seal(nil, nil, plain, []byte(name))
}

// Decrypt fails unless Encrypt made the data, with this key and name.
func (k Key) Decrypt(name string, data []byte) ([]byte, error) {
	return k.aead().Open(nil, nil, data, []byte(name))
}

// File is the path of a file of keys. It is read at each use, so one that is put there later counts.
type File string

// adding keeps two additions by one agent from losing a key.
var adding sync.Mutex

func (f File) read() (keys []Key, err error) {
	content, err := os.ReadFile(string(f))
	if err != nil {
		return nil, err
	}
	for line := range strings.FieldsSeq(string(content)) {
		key, err := Parse(line)
		if err != nil {
			return nil, fmt.Errorf("%s is not a key file: %w", f, err)
		}
		keys = append(keys, key)
	}
	return keys, nil
}

// Find returns the key with an ID.
func (f File) Find(id string) (Key, error) {
	keys, err := f.read()
	if errors.Is(err, fs.ErrNotExist) {
		return Key{}, fmt.Errorf("%s does not exist", f)
	}
	if err != nil {
		return Key{}, err
	}
	i := slices.IndexFunc(keys, func(k Key) bool { return k.ID() == id })
	if i < 0 {
		return Key{}, fmt.Errorf("%s does not hold that key", f)
	}
	return keys[i], nil
}

// Newest returns the file's last key. If there is none, it draws one and stores it first.
func (f File) Newest() (Key, error) {
	keys, err := f.read()
	if len(keys) > 0 {
		return keys[len(keys)-1], nil
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return Key{}, err
	}
	var key Key
	_, _ = rand.Read(key[:]) // It never fails.
	return key, f.Add(key)
}

// Add stores a key, unless the file has it. It returns once a power cut cannot lose it.
func (f File) Add(key Key) error {
	adding.Lock()
	defer adding.Unlock()
	keys, err := f.read()
	if err != nil && !errors.Is(err, fs.ErrNotExist) || slices.Contains(keys, key) {
		return err
	}
	var content strings.Builder
	for _, k := range append(keys, key) {
		content.WriteString(k.Text() + "\n")
	}
	dir, err := os.Open(filepath.Dir(string(f)))
	if err == nil {
		defer dir.Close()
		err = renameio.WriteFile(string(f), []byte(content.String()), 0o600, renameio.WithTempDir(dir.Name()))
	}
	if err == nil {
		err = dir.Sync()
	}
	if err != nil {
		return fmt.Errorf("cannot write the key file %s: %w", f, err)
	}
	return nil
}
