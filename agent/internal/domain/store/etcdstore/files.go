package etcdstore

import (
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"
	"sync"
	"time"

	"go.etcd.io/etcd/api/v3/mvccpb"

	"terraform-provider-rh/agent/internal/store"
)

// file is the entry that makes the chunks of an upload visible.
type file struct {
	Size   int64     `json:"size"`
	Upload string    `json:"upload"`
	Used   time.Time `json:"used"`
}

func (f file) chunks() string { return chunksPrefix + f.Upload + "/" }

func (f file) entry(hash string) change {
	encoded, _ := json.Marshal(f)
	return put(filesPrefix+hash, encoded)
}

// fileIndex mirrors the entries in etcd, which only this term can change.
type fileIndex struct {
	// changing is held from a decision about entries until both copies show it.
	// It is taken before mu, which is never held during a request.
	changing, mu sync.Mutex
	byHash       map[string]file
	// total is the sum of their sizes.
	total int64
}

func (x *fileIndex) get(hash string) (file, bool) {
	x.mu.Lock()
	defer x.mu.Unlock()
	f, ok := x.byHash[hash]
	return f, ok
}

func (x *fileIndex) set(hash string, f file) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.total += f.Size - x.byHash[hash].Size
	x.byHash[hash] = f
}

func (x *fileIndex) delete(hash string) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.total -= x.byHash[hash].Size
	delete(x.byHash, hash)
}

func (x *fileIndex) totalSize() int64 {
	x.mu.Lock()
	defer x.mu.Unlock()
	return x.total
}

func (x *fileIndex) hashes() []string {
	x.mu.Lock()
	defer x.mu.Unlock()
	return slices.Sorted(maps.Keys(x.byHash))
}

func (t *Term) loadFiles() error {
	t.files.byHash = map[string]file{}
	return t.cluster.scan(t.lease.ctx, filesPrefix, 0, func(kv *mvccpb.KeyValue) error {
		var f file
		if err := json.Unmarshal(kv.Value, &f); err != nil {
			return t.cluster.refuse(store.Damaged(fmt.Errorf("%s: %w", kv.Key, err)))
		}
		t.files.set(string(kv.Key[len(filesPrefix):]), f)
		return nil
	})
}

func (t *Term) file(hash string) (file, error) {
	f, ok := t.files.get(hash)
	if !ok {
		return f, t.failure(fmt.Errorf("file %.12s in etcd: %w", hash, fs.ErrNotExist))
	}
	return f, t.Err()
}

// FileSize returns the length of a file, or an fs.ErrNotExist. It makes no request.
func (t *Term) FileSize(hash string) (int64, error) {
	f, err := t.file(hash)
	return f.Size, err
}

// FileHashes lists all files, in order.
func (t *Term) FileHashes() ([]string, error) { return t.files.hashes(), t.Err() }

// OpenFile reads a file a chunk at a time, or returns an fs.ErrNotExist.
func (t *Term) OpenFile(hash string) (io.Reader, error) {
	f, err := t.file(hash)
	if err != nil {
		return nil, err
	}
	return newDownload(t, hash, f), nil
}

// TouchFiles counts as a use of those of the files that are stored.
func (t *Term) TouchFiles(hashes []string) error {
	t.files.changing.Lock()
	defer t.files.changing.Unlock()
	for some := range slices.Chunk(hashes, maxChanges) {
		touched := map[string]file{}
		var changes []change
		for _, hash := range some {
			f, stored := t.files.get(hash)
			if _, repeated := touched[hash]; stored && !repeated {
				f.Used = time.Now()
				touched[hash], changes = f, append(changes, f.entry(hash))
			}
		}
		if len(changes) == 0 {
			continue
		}
		if err := t.write(changes...); err != nil {
			return err
		}
		for hash, f := range touched {
			t.files.set(hash, f)
		}
	}
	return t.Err()
}

// PruneFiles removes the files that are not to be kept and were last used before a time.
func (t *Term) PruneFiles(keep map[string]bool, before time.Time) error {
	t.files.changing.Lock()
	defer t.files.changing.Unlock()
	doomed := slices.DeleteFunc(t.files.hashes(), func(hash string) bool {
		f, _ := t.files.get(hash)
		return keep[hash] || !f.Used.Before(before)
	})
	for some := range slices.Chunk(doomed, maxChanges/2) {
		var changes []change
		for _, hash := range some {
			f, _ := t.files.get(hash)
			changes = append(changes, remove(filesPrefix+hash), removeAll(f.chunks()))
		}
		if err := t.writeOrDelete(changes...); err != nil {
			return err
		}
		for _, hash := range some {
			t.files.delete(hash)
		}
	}
	return t.Err()
}
