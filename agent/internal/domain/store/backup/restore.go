package backup

import (
	"archive/tar"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/user"
	"slices"
	"strconv"
	"strings"
	"time"

	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/agent/internal/filestore"
	"terraform-provider-rh/agent/internal/store"
	"terraform-provider-rh/internal/api"
)

const maxHeaderBytes = 1 << 20

// ErrNotEmpty refuses a restore that would overwrite a domain.
var ErrNotEmpty = errors.New("the store already holds a domain, and a backup is restored only into an empty one")

// Verify reads a whole backup and stores nothing. Its errors call the backup by name.
func Verify(name string, r io.Reader) (Summary, error) {
	summary, _, err := read(name, r, func(_ string, content io.Reader) error {
		_, err := io.Copy(io.Discard, content)
		return err
	})
	return summary, err
}

// Restore fills an empty store that nothing else is using. It stores the files as
// they come, and all records in one commit once the whole backup has proved sound.
// So after a failure it can be run again.
func Restore(name string, r io.Reader, into store.Records, files filestore.Store) (Summary, error) {
	if err := into.Snapshot(func(string, string, []byte) error { return ErrNotEmpty }); err != nil {
		return Summary{}, err
	}
	var summary Summary
	var writes []store.Write
	err := files.Put(func(put filestore.Sink) (err error) {
		summary, writes, err = read(name, r, put)
		return err
	})
	if err != nil {
		return Summary{}, err
	}
	return summary, into.Commit(append(writes, state.RestoreMark(restorer())))
}

// restorer names the user and the machine of this process, as far as they are known.
func restorer() string {
	name := "uid " + strconv.Itoa(os.Getuid())
	if account, err := user.Current(); err == nil {
		name = account.Username
	}
	host, _ := os.Hostname()
	return name + "@" + host
}

func read(name string, r io.Reader, putFile filestore.Sink) (_ Summary, _ []store.Write, err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("cannot use the backup %s: %w", name, err)
		}
	}()
	plain, err := gzip.NewReader(r)
	if errors.Is(err, gzip.ErrHeader) {
		return Summary{}, nil, errNoBackup
	}
	if err != nil {
		return Summary{}, nil, damaged(err)
	}
	archive := tar.NewReader(plain)
	h, err := readHeader(archive)
	if err != nil {
		return Summary{}, nil, err
	}
	writes, err := readRecords(archive, h)
	if err != nil {
		return Summary{}, nil, damaged(err)
	}
	for range h.Files {
		if err := readFile(archive, putFile); err != nil {
			return Summary{}, nil, err
		}
	}
	// gzip checks its own sum only at its very end.
	if _, err := io.Copy(io.Discard, plain); err != nil {
		return Summary{}, nil, damaged(err)
	}
	h.Tokens = activeTokens(writes)
	return h.Summary, writes, nil
}

func activeTokens(writes []store.Write) (names []string) {
	for _, w := range writes {
		var t api.Token
		if w.Table == state.TokensTable && json.Unmarshal(w.Value, &t) == nil && t.StateAt(time.Now()) == api.TokenActive {
			names = append(names, t.Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

var errNoBackup = errors.New("it is damaged, or was not made by rh-agent backup")

func damaged(reason error) error {
	if errors.Is(reason, io.EOF) || errors.Is(reason, io.ErrUnexpectedEOF) {
		return store.Damaged("it is cut short")
	}
	return store.Damaged(reason)
}

func readHeader(archive *tar.Reader) (h header, err error) {
	entry, err := archive.Next()
	if err != nil {
		return h, damaged(err)
	}
	if entry.Name != headerName {
		return h, errNoBackup
	}
	// A later format may give the other fields other types, so its number is judged first.
	err = json.NewDecoder(io.LimitReader(archive, maxHeaderBytes)).Decode(&h)
	switch {
	case h.Format > format:
		return h, fmt.Errorf("it has backup format %d, and this rh-agent reads format %d: use the release that wrote it, or a later one", h.Format, format)
	case err != nil:
		return h, damaged(err)
	case h.Format != format:
		return h, errNoBackup
	}
	return h, store.CheckFormat(h.RecordsFormat)
}

func readRecords(archive *tar.Reader, h header) (writes []store.Write, err error) {
	if _, err := archive.Next(); err != nil {
		return nil, err
	}
	for decoder := json.NewDecoder(newChecked(archive, recordsName, h.RecordsSHA256)); ; {
		var r record
		if err := decoder.Decode(&r); errors.Is(err, io.EOF) {
			return writes, nil
		} else if err != nil {
			return nil, err
		}
		if r.Table == store.MetaTable || r.Value == nil {
			return nil, fmt.Errorf("record %q of %q is none of a domain's", r.Key, r.Table)
		}
		writes = append(writes, store.Write{Table: r.Table, Key: string(r.Key), Value: r.Value})
	}
}

func readFile(archive *tar.Reader, putFile filestore.Sink) error {
	entry, err := archive.Next()
	if err != nil {
		return damaged(err)
	}
	hash, ok := strings.CutPrefix(entry.Name, filesPrefix)
	if !ok || !api.ValidHash(hash) {
		return damaged(fmt.Errorf("%.80q is not the name of a file", entry.Name))
	}
	content := newChecked(archive, entry.Name, hash)
	err = putFile(hash, content)
	if content.failure != nil {
		return damaged(content.failure)
	}
	return err
}
