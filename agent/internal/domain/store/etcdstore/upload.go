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

// PutFile stores the first size bytes of content, if they have that SHA-256 and
// etcd has room. The file is invisible until it is whole.
func (t *Term) PutFile(hash string, size int64, content io.Reader) error {
	if err := t.TouchFiles([]string{hash}); err != nil {
		return err
	}
	if _, stored := t.files.get(hash); stored {
		return nil
	}
	room, err := t.reserve(size)
	if err != nil {
		return err
	}
	defer func() { room.spend(room.left) }()

	// Each upload has keys of its own, so that a bad one cannot spoil a good one.
	f := file{Size: size, Upload: rand.Text()}
	published := false
	last, err := t.writeChunks(hash, f, content, room)
	if err == nil {
		published, err = t.publish(hash, f, last)
	}
	if !published && size > batchBytes {
		_ = t.discard(f) // or else the next term will
	}
	return err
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

// publish reports false if another upload of the same file was quicker.
func (t *Term) publish(hash string, f file, last []change) (bool, error) {
	t.files.changing.Lock()
	defer t.files.changing.Unlock()
	if _, stored := t.files.get(hash); stored {
		return false, nil
	}
	f.Used = time.Now()
	if err := t.write(append(last, f.entry(hash), remove(uploadsPrefix+f.Upload))...); err != nil {
		return false, err
	}
	t.files.set(hash, f)
	return true, nil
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
