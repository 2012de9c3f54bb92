package etcdstore

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"slices"
	"time"

	"go.etcd.io/etcd/api/v3/mvccpb"

	"terraform-provider-rh/internal/bundle"
)

const (
	// batchBytes is what one transaction stores, and bounds how long a commit waits behind an upload.
	batchBytes = chunksPerBatch * chunkBytes
	// etcd keeps neighbouring writes in one page of its file, however large they are. Every
	// transaction also writes keys that the next one replaces, and a compaction that drops
	// those copies their pages. With many chunks to a transaction it copies few of them; with
	// one it would copy all, and double the file. Two chunks of this size just fill 32 KiB.
	chunkBytes     = 16_000
	chunksPerBatch = 32
)

// PutFiles stores files, if what open gives has their sizes and hashes and etcd has room.
// Each is invisible until it is whole.
func (t *Term) PutFiles(files []bundle.File, open func(hash string) (io.ReadCloser, error)) error {
	if err := t.TouchFiles(bundle.Hashes(files)); err != nil {
		return err
	}
	// Small files share a transaction, as long as together they have no more chunks than a large one's batch.
	var group []*upload
	var chunks int64
	seen := map[string]bool{}
	for _, f := range files {
		if _, stored := t.files.get(f.Hash); stored || seen[f.Hash] {
			continue
		}
		seen[f.Hash] = true
		own := f.Size/chunkBytes + 1
		if chunks+own > chunksPerBatch && len(group) > 0 {
			if err := t.putGroup(group, open); err != nil {
				return err
			}
			group, chunks = nil, 0
		}
		// Each upload has keys of its own, so that a bad one cannot spoil a good one.
		group, chunks = append(group, &upload{hash: f.Hash, file: file{Size: f.Size, Upload: rand.Text()}}), chunks+own
	}
	if len(group) == 0 {
		return nil
	}
	return t.putGroup(group, open)
}

// upload is a file on its way into etcd.
type upload struct {
	hash string
	file file
	// last has the chunks that are written together with the file's entry.
	last      []change
	published bool
}

func (t *Term) putGroup(group []*upload, open func(hash string) (io.ReadCloser, error)) error {
	var size int64
	for _, u := range group {
		size += u.file.Size
	}
	room, err := t.reserve(size)
	if err != nil {
		return err
	}
	defer func() {
		room.spend(room.left)
		for _, u := range group {
			if !u.published && u.file.Size > batchBytes {
				_ = t.discard(u.file) // or else the next term will
			}
		}
	}()
	for _, u := range group {
		content, err := open(u.hash)
		if err != nil {
			return err
		}
		u.last, err = t.writeChunks(u.hash, u.file, content, room)
		_ = content.Close()
		if err != nil {
			return err
		}
	}
	return t.publish(group)
}

// writeChunks holds back the last batch, so that a small file is one transaction.
func (t *Term) writeChunks(hash string, f file, content io.Reader, room *reservation) (last []change, err error) {
	sum, buffer := sha256.New(), make([]byte, min(f.Size, batchBytes))
	for n, left := 0, f.Size; left > 0; {
		batch := buffer[:min(left, batchBytes)]
		if _, err := io.ReadFull(io.TeeReader(content, sum), batch); err != nil {
			return nil, fmt.Errorf("cannot read file %.12s: %w", hash, err)
		}
		last = nil
		for chunk := range slices.Chunk(batch, chunkBytes) {
			last = append(last, put(numbered(f.chunks(), n), chunk))
			n++
		}
		left -= int64(len(batch))
		if left == 0 {
			break
		}
		if err := t.write(append(last, put(uploadsPrefix+f.Upload, []byte(hash)))...); err != nil {
			return nil, err
		}
		room.spend(batchBytes)
	}
	if hex.EncodeToString(sum.Sum(nil)) != hash {
		return last, fmt.Errorf("the content does not have the hash %.12s", hash)
	}
	return last, nil
}

// publish makes files visible in one transaction. It passes over those of which another upload was quicker.
func (t *Term) publish(group []*upload) error {
	t.files.changing.Lock()
	defer t.files.changing.Unlock()
	var fresh []*upload
	var changes []change
	for _, u := range group {
		if _, stored := t.files.get(u.hash); stored {
			continue
		}
		u.file.Used = time.Now()
		fresh, changes = append(fresh, u), append(append(changes, u.last...), u.file.entry(u.hash))
		if u.file.Size > batchBytes {
			changes = append(changes, remove(uploadsPrefix+u.file.Upload))
		}
	}
	if err := t.write(changes...); err != nil {
		return err
	}
	for _, u := range fresh {
		u.published = true
		t.files.set(u.hash, u.file)
	}
	return nil
}

func (t *Term) discard(f file) error {
	return t.writeOrDelete(removeAll(f.chunks()), remove(uploadsPrefix+f.Upload))
}

// discardUploads removes the chunks that earlier terms never published.
func (t *Term) discardUploads() error {
	return t.cluster.scan(t.lease.ctx, uploadsPrefix, 0, func(kv *mvccpb.KeyValue) error {
		return t.discard(file{Upload: string(kv.Key[len(uploadsPrefix):])})
	})
}
