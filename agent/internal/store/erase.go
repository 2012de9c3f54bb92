package store

import (
	"bytes"
	"os"
)

// EraseFreePages overwrites the pages that hold earlier values of records, which bbolt leaves
// as they are until it needs them. Nothing else may use the store meanwhile. It touches no page
// that is in use, so an interruption does no harm, and it writes nothing if nothing is left to erase.
func (s *Store) EraseFreePages() error {
	tx, err := s.db.Begin(true)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	file, err := os.OpenFile(s.db.Path(), os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer file.Close()

	size := s.db.Info().PageSize
	content, zeros := make([]byte, size), make([]byte, size)
	for id := 0; ; id++ {
		page, err := tx.Page(id)
		if err != nil {
			return err
		}
		if page == nil {
			return file.Sync()
		}
		if page.Type != "free" {
			continue
		}
		offset := int64(id) * int64(size)
		_, err = file.ReadAt(content, offset)
		if err == nil && !bytes.Equal(content, zeros) {
			_, err = file.WriteAt(zeros, offset)
		}
		if err != nil {
			return err
		}
	}
}
