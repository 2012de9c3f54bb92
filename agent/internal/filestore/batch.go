package filestore

import (
	"cmp"
	"crypto/rand"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strconv"

	"golang.org/x/sys/unix"

	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/bundle"
)

const (
	// Mode is that of every file. All are executable, because a bundle records no modes.
	Mode = 0o555
	// partialPrefix begins the name of a file until it is whole and on the disk.
	partialPrefix = "."
	// maxSingleSyncs is the most files that are synced one by one. For more, one sync of the
	// file system is far cheaper, though it also waits for what others have written there.
	maxSingleSyncs = 64
	// roomCheckBytes is how much may be written between two looks at the disk's free space.
	roomCheckBytes = 256 << 10
)

// Sink takes the content of one file, unless it turns out to have another hash.
type Sink func(hash string, content io.Reader) error

// Source passes files to a sink, one after another, and stops at its first error.
type Source func(Sink) error

// One is a source of a single file.
func One(hash string, content io.Reader) Source {
	return func(put Sink) error { return put(hash, content) }
}

// Put stores the files of a source, and returns once they would survive a power cut. If the source fails,
// the files that had arrived whole are still stored, so that another try needs only the rest.
func (s Store) Put(source Source) error {
	stored, err := s.putInFolder(source)
	if s.backing == nil {
		return err
	}
	open := func(hash string) (io.ReadCloser, error) { return os.Open(s.Path(hash)) }
	return cmp.Or(err, s.retryWithMoreSpace(func() error { return s.backing.PutFiles(stored, open) }))
}

func (s Store) putInFolder(source Source) (stored []bundle.File, err error) {
	b := &batch{store: s, prefix: filepath.Join(s.dir, partialPrefix+rand.Text()[:10])}
	err = source(b.add)
	commitErr := b.commit()
	for i := b.committed; i < len(b.files); i++ {
		_ = os.Remove(b.partialPath(i)) // Otherwise the next Open removes it.
	}
	return b.files[:b.committed], cmp.Or(err, commitErr)
}

// batch writes files under temporary names, so that they can all be synced at once before any gets its own.
type batch struct {
	store  Store
	prefix string
	files  []bundle.File
	// committed counts the files that have their final names.
	committed int

	// current is the file that is being written.
	current *os.File
	// unchecked is how much more may be written before the disk is looked at again.
	unchecked int64
}

func (b *batch) partialPath(index int) string { return b.prefix + strconv.Itoa(index) }

func (b *batch) add(hash string, content io.Reader) (err error) {
	path := b.partialPath(len(b.files))
	b.current, err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL|bundle.NoPolling, Mode)
	if err != nil {
		return err
	}
	size, err := CopyChecked(b, content, hash)
	// The umask may have taken bits from the mode.
	err = cmp.Or(err, b.current.Chmod(Mode), b.current.Close())
	if err != nil {
		_ = os.Remove(path)
		return err
	}
	b.files = append(b.files, bundle.File{Hash: hash, Size: size})
	b.unchecked -= BlockBytes
	return nil
}

// CopyChecked is io.Copy, but fails at the end if the content has another hash.
func CopyChecked(w io.Writer, content io.Reader, hash string) (int64, error) {
	found, size, err := bundle.CopyAndHash(w, content)
	if err == nil && found != hash {
		err = api.Errorf(api.CodeInvalid, "a file changed while it was being sent: its content no longer has the hash %.12s", hash)
	}
	return size, err
}

// Write keeps looking at the free space, because the length of an upload may be unknown,
// and others write to the disk at the same time.
func (b *batch) Write(p []byte) (int, error) {
	b.unchecked -= int64(len(p))
	if b.unchecked < 0 {
		err := b.store.makeRoomOnDisk(int64(len(p)))
		if err != nil {
			return 0, err
		}
		b.unchecked = roomCheckBytes
	}
	return b.current.Write(p)
}

// commit syncs the content before the names, so that after a power cut a file with a final name is whole.
func (b *batch) commit() error {
	if len(b.files) == 0 {
		return nil
	}
	partial := make([]string, len(b.files))
	for i := range partial {
		partial[i] = b.partialPath(i)
	}
	err := b.store.Sync(partial)
	if err != nil {
		return err
	}
	for i, f := range b.files {
		// os.Rename would first look whether the new name is a folder.
		err = unix.Rename(partial[i], b.store.Path(f.Hash))
		if err != nil {
			return &os.LinkError{Op: "rename", Old: partial[i], New: b.store.Path(f.Hash), Err: err}
		}
		b.committed++
	}
	return b.store.Sync([]string{b.store.dir})
}

// Sync waits until files or folders on the store's file system would survive a power cut.
func (s Store) Sync(paths []string) error {
	if len(paths) > maxSingleSyncs {
		return withFile(s.dir, func(dir *os.File) error {
			// Without a journal, syncfs can leave the last blocks in the drive's cache, which fsync flushes.
			return errors.Join(os.NewSyscallError("syncfs", unix.Syncfs(int(dir.Fd()))), dir.Sync())
		})
	}
	for _, path := range paths {
		err := withFile(path, (*os.File).Sync)
		if err != nil {
			return err
		}
	}
	return nil
}

func withFile(path string, use func(*os.File) error) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(use(f), f.Close())
}
