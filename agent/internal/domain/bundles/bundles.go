// Package bundles keeps the files of components on the domain, and removes those that nothing needs.
package bundles

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"sync"
	"sync/atomic"
	"time"

	"terraform-provider-rh/agent/internal/filestore"
	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/bundle"
)

// Store keeps bundles in a file store. It is safe for concurrent use.
type Store struct {
	files filestore.Store
	// needed returns the bundles that the domain's records refer to.
	needed func() (map[string]bool, error)

	// pruning is held from the choice of the files to remove until they are gone.
	// It guards backups, and is taken before any other lock.
	pruning sync.Mutex
	backups int

	proofs proofs
	// recent is the manifest that was read last. Every node that gets a bundle asks for it twice.
	recent atomic.Pointer[namedManifest]

	mu sync.Mutex
	// held counts, by bundle, the requests that are about to refer to it.
	held map[string]int
	// transfers counts the files that are arriving, and lastTransfer is when one last did.
	transfers    int
	lastTransfer time.Time
}

type namedManifest struct {
	hash string
	bundle.Manifest
}

// New returns a store that prunes all but the needed bundles.
func New(files filestore.Store, needed func() (map[string]bool, error)) *Store {
	return &Store{files: files, needed: needed, proofs: proofs{shown: map[proof]time.Time{}}, held: map[string]int{}, lastTransfer: time.Now()}
}

// IdleFor returns how long no file has been arriving.
func (s *Store) IdleFor() time.Duration {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.transfers > 0 {
		return 0
	}
	return time.Since(s.lastTransfer)
}

func (s *Store) countTransfer(change int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.transfers, s.lastTransfer = s.transfers+change, time.Now()
}

// AddManifest stores a valid manifest, and returns the files that are still to be uploaded.
// It refuses a bundle that has no room before any of them is sent.
func (s *Store) AddManifest(hash string, manifest bundle.Manifest) (missing []bundle.File, err error) {
	// A bundle that the domain has already needs no room, so it can be applied to a full store.
	if _, err := s.Manifest(hash); err != nil {
		if err := s.files.Put(filestore.One(hash, bytes.NewReader(manifest.Encode()))); err != nil {
			return nil, err
		}
		s.recent.Store(&namedManifest{hash, manifest})
	}
	// A pruning that began before the manifest was stored does not know of its files, and has to end first.
	s.pruning.Lock()
	missing = s.files.Missing(manifest)
	s.pruning.Unlock()
	return missing, s.files.MakeRoom(missing, 0)
}

// AddFiles stores files of bundles. With a prefix, it notes that tokens with that prefix have their content.
func (s *Store) AddFiles(prefix string, source filestore.Source) error {
	s.countTransfer(1)
	defer s.countTransfer(-1)
	return s.files.Put(func(put filestore.Sink) error {
		return source(func(hash string, content io.Reader) error {
			if !api.ValidHash(hash) {
				return api.Errorf(api.CodeInvalid, "%.80q is not a SHA-256", hash)
			}
			_, err := s.files.Size(hash)
			if err == nil {
				// Another apply has been quicker, and a second copy would need room.
				_, err = filestore.CopyChecked(io.Discard, content, hash)
			} else {
				err = put(hash, content)
			}
			if err == nil && prefix != "" {
				s.proofs.add(proof{prefix: prefix, file: hash})
			}
			return err
		})
	})
}

// Manifest returns the list of a bundle's files, which the caller must not change.
func (s *Store) Manifest(hash string) (bundle.Manifest, error) {
	var manifest bundle.Manifest
	f, err := s.files.Open(hash)
	if errors.Is(err, fs.ErrNotExist) {
		return manifest, api.Errorf(api.CodeNotFound, "the domain does not have bundle %.12s", hash)
	}
	if err != nil {
		return manifest, err
	}
	defer f.Close()
	if recent := s.recent.Load(); recent != nil && recent.hash == hash {
		return recent.Manifest, nil
	}
	// Any uploaded file can be named as a bundle, so this one is checked again.
	if err := json.NewDecoder(io.LimitReader(f, bundle.MaxManifestBytes)).Decode(&manifest); err != nil {
		return manifest, api.Errorf(api.CodeInvalid, "%.12s is not a bundle", hash)
	}
	err = manifest.Validate()
	if err == nil {
		s.recent.Store(&namedManifest{hash, manifest})
	}
	return manifest, err
}

// CheckUploaded refuses a waveform or a node whose files have not all arrived.
func (s *Store) CheckUploaded(spec api.Spec) error {
	checked := map[string]bool{}
	for owner, hash := range api.Sorted(spec.Bundles()) {
		if checked[hash] {
			continue
		}
		checked[hash] = true
		manifest, err := s.Manifest(hash)
		if err != nil {
			return err
		}
		for _, f := range manifest.Files {
			if size, err := s.files.Size(f.Hash); err != nil || size != f.Size {
				return api.Errorf(api.CodeInvalid, "file %q of %s has not been uploaded", f.Name, owner).At(spec.Shipped()[owner].At...)
			}
		}
	}
	return nil
}

// Download returns a function that writes those files one after another, if they all belong to the bundle.
func (s *Store) Download(bundleHash string, files []string) (func(io.Writer) error, error) {
	manifest, err := s.Manifest(bundleHash)
	if err != nil {
		return nil, err
	}
	inBundle := map[string]bool{}
	for _, f := range manifest.Files {
		inBundle[f.Hash] = true
	}
	for _, hash := range files {
		if !inBundle[hash] {
			return nil, api.Errorf(api.CodeForbidden, "that bundle has no file %.80q", hash)
		}
	}
	return func(w io.Writer) error {
		for _, hash := range files {
			content, err := s.files.Open(hash)
			if err != nil {
				return err
			}
			_, err = bundle.Copy(w, content)
			if err = errors.Join(err, content.Close()); err != nil {
				return err
			}
		}
		return nil
	}, s.files.Fetch(files)
}
