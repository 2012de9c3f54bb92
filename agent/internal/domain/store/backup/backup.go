// Package backup copies a domain's records and files into one stream, and from
// there into an empty store of either kind. The stream is a gzipped tar of:
//
//	rh-backup.json   the formats, the SHA-256 of the records and the number of files
//	records.jsonl    a record a line, with key and value in base64
//	files/HASH       each file, named by its SHA-256
//
// The records are as the store has them, so the credentials and the secrets are encrypted, and the rest is not.
package backup

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"time"

	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/agent/internal/domain/store/encrypted"
	"terraform-provider-rh/agent/internal/filestore"
	"terraform-provider-rh/agent/internal/store"
	"terraform-provider-rh/internal/bundle"
)

const (
	// format is the version of the stream. The records in it have one of their own.
	format = 1

	headerName  = "rh-backup.json"
	recordsName = "records.jsonl"
	filesPrefix = "files/"
)

// Summary says what a backup holds.
type Summary struct {
	Created time.Time `json:"created"`
	Records int       `json:"records"`
	Files   int       `json:"files"`
	// Tokens names the tokens beside the built-in ones that would be in force. It is worked out when a backup is read.
	Tokens []string `json:"tokens,omitempty"`
	// Header names the key that a restore needs.
	encrypted.Header
}

type header struct {
	Format        int    `json:"format"`
	RecordsFormat string `json:"records_format"`
	RecordsSHA256 string `json:"records_sha256"`
	Summary
}

type record struct {
	Table string `json:"table"`
	Key   []byte `json:"key"`
	Value []byte `json:"value"`
}

// Write streams a backup of a domain, which may be running.
func Write(w io.Writer, records store.Records, files filestore.Store) error {
	h := header{Format: format, RecordsFormat: store.Format, Summary: Summary{Created: time.Now().UTC().Truncate(time.Second)}}
	// The records are gathered first, so that a slow reader holds no snapshot open.
	var lines bytes.Buffer
	encoder := json.NewEncoder(&lines)
	err := records.Snapshot(func(table, key string, value []byte) error {
		h.Records++
		if table == state.CredentialsTable {
			h.Header = encrypted.HeaderOf(value)
		}
		return encoder.Encode(record{table, []byte(key), append([]byte{}, value...)})
	})
	if err != nil {
		return err
	}
	// Files are stored before the records that name them, so this list has them all.
	hashes, err := files.Hashes()
	if err != nil {
		return err
	}
	h.Files, h.RecordsSHA256 = len(hashes), fmt.Sprintf("%x", sha256.Sum256(lines.Bytes()))
	encoded, err := json.Marshal(h)
	if err != nil {
		return err
	}

	compressed, _ := gzip.NewWriterLevel(w, gzip.BestSpeed)
	out := writer{tar.NewWriter(compressed), h.Created}
	if err := out.add(headerName, int64(len(encoded)), bytes.NewReader(encoded)); err != nil {
		return err
	}
	if err := out.add(recordsName, int64(lines.Len()), &lines); err != nil {
		return err
	}
	for _, hash := range hashes {
		if err := out.addFile(files, hash); err != nil {
			return fmt.Errorf("cannot back up file %.12s: %w", hash, err)
		}
	}
	if err := out.archive.Close(); err != nil {
		return err
	}
	return compressed.Close()
}

type writer struct {
	archive *tar.Writer
	created time.Time
}

func (w writer) add(name string, size int64, content io.Reader) error {
	if err := w.archive.WriteHeader(&tar.Header{Name: name, Size: size, Mode: 0o600, ModTime: w.created}); err != nil {
		return err
	}
	_, err := bundle.Copy(w.archive, content)
	return err
}

// addFile checks the content, since a damaged file would spoil the whole backup
// and nobody would know until it was needed.
func (w writer) addFile(files filestore.Store, hash string) error {
	content, err := files.Open(hash)
	if err != nil {
		return err
	}
	defer content.Close()
	return w.add(filesPrefix+hash, content.Size, newChecked(content, content.Path, hash))
}
