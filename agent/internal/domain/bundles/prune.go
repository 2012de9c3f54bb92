package bundles

import (
	"errors"
	"io"
	"maps"
	"time"

	"terraform-provider-rh/agent/internal/domain/store/backup"
	"terraform-provider-rh/agent/internal/store"
	"terraform-provider-rh/internal/api"
)

// Hold keeps bundles from being pruned until release is called. It waits for a pruning that is under way.
func (s *Store) Hold(hashes ...string) (release func()) {
	if len(hashes) > 0 {
		s.pruning.Lock()
		defer s.pruning.Unlock()
	}
	s.countHolds(hashes, 1)
	return func() { s.countHolds(hashes, -1) }
}

func (s *Store) countHolds(hashes []string, change int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, hash := range hashes {
		s.held[hash] += change
		if s.held[hash] == 0 {
			delete(s.held, hash)
		}
	}
}

// FreeSpace removes all files that nothing needs, however recently they were used.
func (s *Store) FreeSpace() error { return errors.Join(s.Prune(0), s.files.Compact()) }

// Prune removes the files that nothing needs and that have been unused for longer than age.
func (s *Store) Prune(age time.Duration) error {
	s.pruning.Lock()
	defer s.pruning.Unlock()
	if s.backups > 0 {
		return nil
	}
	// The holds are read first, since a hold ends only after its bundle has come to be needed.
	s.mu.Lock()
	held := maps.Clone(s.held)
	s.mu.Unlock()
	bundles, err := s.needed()
	if err != nil {
		return err
	}
	for hash := range held {
		bundles[hash] = true
	}
	keep := maps.Clone(bundles)
	for hash := range bundles {
		manifest, err := s.Manifest(hash)
		// An apply may have declared a bundle that has yet to arrive, or named a file that is no bundle.
		if _, refused := errors.AsType[*api.Error](err); err != nil && !refused {
			return err
		}
		for _, f := range manifest.Files {
			keep[f.Hash] = true
		}
	}
	s.recent.Store(nil) // An idle domain need not hold it.
	if age == 0 {
		return s.files.PruneAllBut(keep)
	}
	return s.files.Prune(keep, time.Now().Add(-age))
}

// Backup writes all records as of one moment, and the files. None is pruned meanwhile.
func (s *Store) Backup(w io.Writer, records store.Records) error {
	s.countBackup(1)
	defer s.countBackup(-1)
	return backup.Write(w, records, s.files)
}

func (s *Store) countBackup(change int) {
	s.pruning.Lock()
	defer s.pruning.Unlock()
	s.backups += change
}
