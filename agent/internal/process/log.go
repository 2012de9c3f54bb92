package process

import (
	"io"
	"os"
	"path/filepath"
	"strings"
)

const (
	tailLines = 20
	tailBytes = 2 << 10
)

// OpenLog opens a component's log for appending, and returns its size so far.
func OpenLog(path string, account Account) (*os.File, int64, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, 0, err
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return nil, 0, err
	}
	size, err := f.Seek(0, io.SeekEnd)
	if err == nil && !account.IsAgent() {
		err = f.Chown(account.UID, account.GID) // so that it can open /dev/stdout
	}
	if err != nil {
		_ = f.Close()
		return nil, 0, err
	}
	return f, size, nil
}

// Tail returns the last lines that were written to a log after offset.
func Tail(path string, offset int64) string {
	f, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer f.Close()
	size, _ := f.Seek(0, io.SeekEnd)
	if size < offset {
		offset = 0 // it was truncated, as by "> /dev/stdout"
	}
	text, _ := io.ReadAll(io.NewSectionReader(f, max(offset, size-tailBytes), tailBytes))
	lines := strings.Split(strings.TrimRight(strings.ToValidUTF8(string(text), "\uFFFD"), "\r\n"), "\n")
	return strings.Join(lines[max(0, len(lines)-tailLines):], "\n")
}
