package filestore

import (
	"bytes"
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
	open := func(hash string) (io.ReadCloser, error) { return s.openInFolder(hash) }
	return cmp.Or(err, s.retryWithMoreSpace(func() error { return s.backing.PutFiles(stored, open) }))
}

// PutAt is Put for a linkable store, where each file is also to have the name that pathOf gives, on the same file system.
// It is written under that name, which spares it a temporary one. A power cut can leave it half written there.
func (s Store) PutAt(source Source, pathOf func(hash string) string) error {
	b := &batch{store: s, pathOf: pathOf, publish: replaceWithLink}
	err := source(b.add)
	return cmp.Or(err, b.commit())
}

func replaceWithLink(from, to string) error {
	err := unix.Link(from, to)
	if errors.Is(err, unix.EEXIST) {
		err = errors.Join(os.RemoveAll(to), unix.Link(from, to))
	}
	return err
}

func (s Store) putInFolder(source Source) (stored []bundle.File, err error) {
	prefix, count := filepath.Join(s.dir, partialPrefix+rand.Text()[:10]), 0
	b := &batch{store: s, publish: unix.Rename, pathOf: func(string) string {
		count++
		return prefix + strconv.Itoa(count)
	}}
	err = source(b.add)
	commitErr := cmp.Or(b.writePack(), b.commit())
	for _, path := range b.paths[b.committed:] {
		_ = os.Remove(path) // Otherwise the next Open removes it.
	}
	return append(b.packed, b.files[:b.committed]...), cmp.Or(err, commitErr)
}

// batch writes files under other names, so that they can all be synced at once before any gets its name in the store.
type batch struct {
	store Store
	// pathOf says where to write a file, and publish gives it its name in the store.
	pathOf  func(hash string) string
	publish func(from, to string) error

	// files have been written, each at its entry of paths.
	files []bundle.File
	paths []string
	// committed counts the files that have their final names.
	committed int

	// pack gathers small files, and packed has those that have been written in packs.
	pack   pack
	packed []bundle.File
	// head is the start of the latest file, which tells whether that is small.
	head bytes.Buffer

	// current is the file that is being written.
	current *os.File
	// unchecked is how much more may be written before the disk is looked at again.
	unchecked int64
}

func (b *batch) add(hash string, content io.Reader) error {
	// The first files are stored by themselves, so that a store of small bundles has no packs to keep in memory.
	if !b.store.packsSmallFiles || len(b.files) < maxSingleSyncs {
		return b.addFile(hash, content)
	}
	b.head.Reset()
	size, err := b.head.ReadFrom(io.LimitReader(content, maxPackedBytes))
	if err != nil {
		return err
	}
	if size == maxPackedBytes {
		return b.addFile(hash, io.MultiReader(&b.head, content))
	}
	_, err = CopyChecked(io.Discard, bytes.NewReader(b.head.Bytes()), hash)
	if err != nil {
		return err
	}
	b.pack.content.Write(b.head.Bytes())
	b.pack.files = append(b.pack.files, bundle.File{Hash: hash, Size: size})
	if b.pack.content.Len() < fullPackBytes {
		return nil
	}
	return b.writePack()
}

func (b *batch) writePack() error {
	if len(b.pack.files) == 0 {
		return nil
	}
	defer func() {
		b.pack.files = nil
		b.pack.content.Reset()
	}()
	err := b.store.makeRoomOnDisk(int64(b.pack.content.Len()))
	if err != nil {
		return err
	}
	b.store.packs.mu.Lock()
	defer b.store.packs.mu.Unlock()
	err = b.store.packs.write(&b.pack)
	if err == nil {
		b.packed = append(b.packed, b.pack.files...)
	}
	return err
}

func (b *batch) addFile(hash string, content io.Reader) (err error) {
	path := b.pathOf(hash)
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
	b.files, b.paths = append(b.files, bundle.File{Hash: hash, Size: size}), append(b.paths, path)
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
	err := b.store.Sync(b.paths)
	if err != nil {
		return err
	}
	for i, f := range b.files {
		err = b.publish(b.paths[i], b.store.Path(f.Hash))
		if err != nil {
			return &os.PathError{Op: "store", Path: b.store.Path(f.Hash), Err: err}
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
