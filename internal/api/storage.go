package api

import "fmt"

// StorageKind says what holds the data.
type StorageKind string

// The kinds of storage.
const (
	StorageDisk StorageKind = "disk"
	StorageEtcd StorageKind = "etcd"
)

// StorageState says how much room is left.
type StorageState string

// The states of storage. While it is full, shipped files are refused, and what
// room remains is kept for records.
const (
	StorageOK         StorageState = "ok"
	StorageNearlyFull StorageState = "nearly_full"
	StorageFull       StorageState = "full"
)

// Storage describes the disk of a node or of the domain, or the domain's etcd.
type Storage struct {
	Kind  StorageKind  `json:"kind"`
	State StorageState `json:"state"`
	// SizeBytes is the size of the file system, or etcd's quota.
	SizeBytes int64 `json:"size_bytes"`
	FreeBytes int64 `json:"free_bytes"`
	// ReservedBytes is the free space that shipped files may not take.
	ReservedBytes int64 `json:"reserved_bytes"`
	// Alarm is set while etcd's NOSPACE alarm lets it only read and delete.
	Alarm bool `json:"alarm,omitempty"`
}

// NewStorage works out the state. Storage is nearly full when less than a tenth
// of it is left for shipped files.
func NewStorage(kind StorageKind, size, free, reserved int64) Storage {
	s := Storage{Kind: kind, State: StorageOK, SizeBytes: size, FreeBytes: free, ReservedBytes: reserved}
	switch room := s.RoomForFiles(); {
	case room == 0:
		s.State = StorageFull
	case room < size/10:
		s.State = StorageNearlyFull
	}
	return s
}

// RoomForFiles is how many more bytes of shipped files fit.
func (s Storage) RoomForFiles() int64 { return max(s.FreeBytes-s.ReservedBytes, 0) }

// Short reports whether it is full or nearly full.
func (s Storage) Short() bool { return s.State == StorageNearlyFull || s.State == StorageFull }

// String is a phrase such as "disk is nearly full, with 9.5 MiB of 48.0 MiB free".
func (s Storage) String() string {
	if s.Alarm {
		return "etcd is full, and has raised its NOSPACE alarm"
	}
	free := Mebibytes(s.FreeBytes) + " of " + Mebibytes(s.SizeBytes) + " free"
	switch s.State {
	case StorageFull:
		return fmt.Sprintf("%s is full for shipped files, with %s and up to %s kept for records", s.Kind, free, Mebibytes(s.ReservedBytes))
	case StorageNearlyFull:
		return fmt.Sprintf("%s is nearly full, with %s", s.Kind, free)
	}
	return fmt.Sprintf("%s has room, with %s", s.Kind, free)
}

// Mebibytes formats a number of bytes.
func Mebibytes(bytes int64) string { return fmt.Sprintf("%.1f MiB", float64(bytes)/(1<<20)) }
