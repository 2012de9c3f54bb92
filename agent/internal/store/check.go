package store

import (
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"syscall"

	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"
)

// check reads the whole file, without the right to write to it.
func check(path string) (err error) {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if info.Size() == 0 {
		return Damaged("the file is empty")
	}

	// bbolt trusts its memory map, and so panics or faults on a bad page.
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if reason := recover(); reason != nil {
			// A panic in Open leaves the map behind, which would keep the lock.
			_ = syscall.Flock(int(file.Fd()), syscall.LOCK_UN)
			err = Damaged(fmt.Sprintf("a page is missing or unreadable (%.200v)", reason))
		}
	}()
	db, err := bbolt.Open(path, 0, &bbolt.Options{
		ReadOnly: true, PreLoadFreelist: true, Timeout: lockPatience,
		OpenFile: func(string, int, os.FileMode) (*os.File, error) { return file, nil },
	})
	switch {
	case errors.Is(err, bolterrors.ErrTimeout):
		return errors.New("another process is using it")
	case errors.As(err, new(syscall.Errno)):
		return err
	case err != nil:
		return Damaged(err)
	}
	defer db.Close()
	return db.View(func(tx *bbolt.Tx) error {
		if tx.Size() > info.Size() {
			return Damaged(fmt.Sprintf("the file is cut short at %d of %d bytes", info.Size(), tx.Size()))
		}
		if err := checkPages(file, tx); err != nil {
			return Damaged(err)
		}
		if err := CheckFormat(string(metaValue(tx, FormatKey))); err != nil {
			return err
		}
		return checkContent(tx)
	})
}

func checkContent(tx *bbolt.Tx) (err error) {
	computed := computeChecksum(tx)
	if stored, ok := storedChecksum(tx); ok && stored != computed {
		return Damaged("its records do not match their checksum")
	}
	for problem := range tx.Check() {
		if err == nil {
			err = Damaged(problem)
		}
	}
	return err
}
