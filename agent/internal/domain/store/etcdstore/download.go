package etcdstore

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"
	"io"

	clientv3 "go.etcd.io/etcd/client/v3"

	"terraform-provider-rh/agent/internal/store"
)

// download reads a file's chunks, and checks its hash before it reports the end.
type download struct {
	term   *Term
	hash   string
	file   file
	sum    hash.Hash
	next   int
	left   int64
	unread []byte
}

func newDownload(t *Term, hash string, f file) *download {
	return &download{term: t, hash: hash, file: f, sum: sha256.New(), left: f.Size}
}

func (d *download) Read(p []byte) (int, error) {
	if len(d.unread) == 0 {
		if err := d.fetch(); err != nil {
			return 0, err
		}
	}
	n := copy(p, d.unread)
	d.unread = d.unread[n:]
	return n, nil
}

func (d *download) fetch() error {
	cluster := d.term.cluster
	if d.left <= 0 {
		if hex.EncodeToString(d.sum.Sum(nil)) != d.hash {
			return cluster.refuse(store.Damaged(fmt.Sprintf("file %.12s has another hash", d.hash)))
		}
		return io.EOF
	}
	// Chunks are asked for by number and not by length, as earlier releases wrote longer ones.
	chunks := d.file.chunks()
	found, err := cluster.get(d.term.lease.ctx, numbered(chunks, d.next), clientv3.WithRange(numbered(chunks, d.next+chunksPerBatch)))
	if err != nil {
		return d.term.failure(err)
	}
	if len(found.Kvs) == 0 {
		return fmt.Errorf("file %.12s in etcd lacks chunk %d", d.hash, d.next)
	}
	for _, chunk := range found.Kvs {
		d.unread = append(d.unread, chunk.Value...)
	}
	d.sum.Write(d.unread)
	d.next, d.left = d.next+chunksPerBatch, d.left-int64(len(d.unread))
	return nil
}
