package filestore

import (
	"fmt"

	"golang.org/x/sys/unix"

	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/bundle"
)

const (
	// Files leave an eighth of a disk to the agent's records, up to these amounts.
	maxReservedBytes  = 256 << 20
	maxReservedInodes = 1000

	// BlockBytes is the least that a file, a folder or a long link takes on most file systems.
	BlockBytes = 4 << 10
)

// WithReserve returns a store that leaves room on its disk for the agent's
// records. Before it refuses a file it calls freeSpace, which should remove
// whatever nothing needs.
func (s Store) WithReserve(freeSpace func()) Store {
	s.freeSpace = freeSpace
	return s
}

// Disk measures the file system that holds the folder.
func (s Store) Disk() (api.Storage, error) {
	var stat unix.Statfs_t
	if err := unix.Statfs(s.dir, &stat); err != nil {
		return api.Storage{}, fmt.Errorf("cannot measure the disk under %s: %w", s.dir, err)
	}
	size, free := int64(stat.Blocks*uint64(stat.Frsize)), int64(stat.Bavail*uint64(stat.Frsize))
	// Free blocks are of no use without inodes.
	if stat.Ffree < min(stat.Files/8, maxReservedInodes) {
		free = 0
	}
	// A file system with no limit, such as ramfs, reports a size of zero.
	if size == 0 {
		return api.Storage{Kind: api.StorageDisk, State: api.StorageOK}, nil
	}
	return api.NewStorage(api.StorageDisk, size, free, min(size/8, maxReservedBytes)), nil
}

// Storage measures where the files are kept: the backing, or else the disk.
func (s Store) Storage() (api.Storage, error) {
	if s.backing != nil {
		return s.backing.Storage()
	}
	return s.Disk()
}

// Compact makes the space of pruned files usable, which on a disk it is already.
func (s Store) Compact() error {
	if s.backing == nil {
		return nil
	}
	return s.backing.Compact()
}

// MakeRoom returns an error if the files, and extra bytes beside them, do not fit
// even after space has been freed. It holds no room for them, so Put checks again.
func (s Store) MakeRoom(files []bundle.File, extra int64) error {
	var size int64
	onDisk := extra
	for _, f := range files {
		size += f.Size
		onDisk += (f.Size + BlockBytes - 1) / BlockBytes * BlockBytes
	}
	if s.backing != nil && size > 0 {
		if err := s.retryWithMoreSpace(func() error { return s.backing.CheckRoom(size) }); err != nil {
			return err
		}
	}
	return s.makeRoomOnDisk(onDisk)
}

func (s Store) makeRoomOnDisk(size int64) error {
	if s.freeSpace == nil || size == 0 {
		return nil
	}
	return s.retryWithMoreSpace(func() error {
		disk, err := s.Disk()
		if err != nil || disk.SizeBytes == 0 || size <= disk.RoomForFiles() {
			return err
		}
		return api.Errorf(api.CodeTooLarge, "the disk under %s has no room for %s more of shipped files: %s of %s are free, "+
			"and the last %s are kept for the agent's records. Make room on that disk, or ship less",
			s.dir, api.Mebibytes(size), api.Mebibytes(disk.FreeBytes), api.Mebibytes(disk.SizeBytes), api.Mebibytes(disk.ReservedBytes))
	})
}

// retryWithMoreSpace frees space and tries once more if the first try finds no room.
func (s Store) retryWithMoreSpace(try func() error) error {
	err := try()
	if s.freeSpace == nil || !api.HasCode(err, api.CodeTooLarge) {
		return err
	}
	s.freeSpace()
	return try()
}
