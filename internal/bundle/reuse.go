package bundle

import (
	"maps"
	"sync"
	"time"
)

// coarsestTick is the longest step of the clock with which a file system stamps its files.
const coarsestTick = 2 * time.Second

// version changes with every write to a file. Unlike the time of modification, that of the last
// change cannot be set back. It is zero on a system that does not tell it.
type version struct {
	device, inode uint64
	changed       time.Time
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
		if f.version.changed.IsZero() || listedAt.Sub(f.version.changed) <= coarsestTick {
			return source, nil
		}
	}
	last.files, last.source = files, source
	return source, nil
}
