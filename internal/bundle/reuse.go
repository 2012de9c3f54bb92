package bundle

import (
	"maps"
	"sync"
	"time"
)

// coarsestTick is the longest step of the clock with which a file system stamps its files.
const coarsestTick = 2 * time.Second

// version changes with every write to a file. It is zero on a system that does not tell when a file last changed.
type version struct {
	device, inode uint64
	// The time of modification can be set back, and that of the last change cannot. But some
	// file systems, such as FAT and shared folders, give the time of creation for the latter.
	modified, changed time.Time
}

// lastReads holds a *lastRead for each source. Many waveforms may have the same one, and an apply scans
// it several times for each of them.
var lastReads sync.Map

type lastRead struct {
	mu sync.Mutex
	// files is nil unless any later write would show in their versions.
	files  map[string]listedFile
	source Source
}

// readOrReuse calls read, unless this process has read just those files before and none has changed since.
func readOrReuse(key string, files map[string]listedFile, listedAt time.Time, read func() (Source, error)) (Source, error) {
	entry, _ := lastReads.LoadOrStore(key, &lastRead{})
	last := entry.(*lastRead)
	last.mu.Lock()
	defer last.mu.Unlock()
	if last.files != nil && maps.Equal(last.files, files) {
		return last.source, nil
	}
	source, err := read()
	if err != nil {
		return source, err
	}
	for _, f := range files {
		// A second write within the same tick would leave the version as it is.
		if f.version.changed.IsZero() || min(listedAt.Sub(f.version.changed), listedAt.Sub(f.version.modified)) <= coarsestTick {
			return source, nil
		}
	}
	last.files, last.source = files, source
	return source, nil
}
