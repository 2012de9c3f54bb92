package bundles

import (
	"maps"
	"slices"
	"sync"
	"time"

	"terraform-provider-rh/internal/bundle"
)

// Files are stored once, by their hashes, and a hash is no secret. So a token with a prefix may use
// a file only if it has shown that it has the content: by uploading it, or because a waveform with
// that prefix has it already. Otherwise it could have another team's files delivered to its component.

// proofLife is how long an upload counts as proof. It has only to last until the apply makes its change.
const proofLife = 24 * time.Hour

// proofs has the time at which each prefix last showed that it has a file, or all files of a bundle.
type proofs struct {
	mu    sync.Mutex
	shown map[proof]time.Time
}

type proof struct{ prefix, file, bundle string }

func (p *proofs) add(shown proof) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.shown[shown] = time.Now()
}

func (p *proofs) has(wanted proof) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	_, shown := p.shown[wanted]
	return shown
}

// ExpireProofs forgets the uploads that are too old to matter.
func (s *Store) ExpireProofs() {
	s.proofs.mu.Lock()
	defer s.proofs.mu.Unlock()
	maps.DeleteFunc(s.proofs.shown, func(_ proof, at time.Time) bool { return time.Since(at) > proofLife })
}

// Unproven returns the files of a manifest that a prefix has yet to upload. owned has the bundles of its waveforms.
func (s *Store) Unproven(prefix string, owned map[string]bool, manifest bundle.Manifest) []bundle.File {
	if owned[manifest.Hash()] {
		return nil
	}
	for hash := range owned {
		if s.proofs.has(proof{prefix: prefix, bundle: hash}) {
			continue
		}
		own, err := s.Manifest(hash)
		if err != nil {
			continue // Its files are then uploaded again.
		}
		s.proofs.add(proof{prefix: prefix, bundle: hash})
		for _, f := range own.Files {
			s.proofs.add(proof{prefix: prefix, file: f.Hash})
		}
	}
	return slices.DeleteFunc(slices.Clone(manifest.Files), func(f bundle.File) bool {
		shown := proof{prefix: prefix, file: f.Hash}
		if !s.proofs.has(shown) {
			return false
		}
		s.proofs.add(shown) // It must not expire before the change that follows.
		return true
	})
}
