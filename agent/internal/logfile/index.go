package logfile

import (
	"bufio"
	"fmt"
	"io"
	"iter"
	"os"
	"sort"
	"strconv"
	"strings"
)

const (
	indexSuffix = ".times"
	// maxMarkRunes keeps an entry within maxEntryBytes.
	maxMarkRunes  = 240
	maxEntryBytes = 1 << 10
)

// entry is one line of an index: "OFFSET MICROSECONDS" for output that began to arrive at
// that time, or "OFFSET MICROSECONDS TEXT" for a mark. Offsets count from the log's first
// byte ever. The first entry has no time, and gives the offset at which its file begins.
type entry struct {
	offset, micros int64
	mark           string
	// start and end are its place in the index.
	start, end int64
}

// index is the times and marks of one file of output. Without a file it is empty.
type index struct {
	file *os.File
	size int64
}

func openIndex(textPath string, flag int) (*index, error) {
	file, err := os.OpenFile(textPath+indexSuffix, flag, 0o600)
	if err != nil {
		return &index{}, err
	}
	size, _ := file.Seek(0, io.SeekEnd)
	return &index{file, size}, nil
}

func (x *index) close() { _ = x.file.Close() }

// from ranges over the entries that start at a position or later. It passes over a damaged one.
func (x *index) from(position int64) iter.Seq[entry] {
	return func(yield func(entry) bool) {
		at := max(position-1, 0)
		lines := bufio.NewReaderSize(io.NewSectionReader(x.file, at, x.size-at), maxEntryBytes)
		for at < x.size {
			line, err := lines.ReadString('\n')
			if err != nil {
				return
			}
			e, valid := parseEntry(line)
			e.start, e.end = at, at+int64(len(line))
			if valid && at >= position && !yield(e) {
				return
			}
			at = e.end
		}
	}
}

func parseEntry(line string) (e entry, valid bool) {
	offset, rest, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
	micros, mark, _ := strings.Cut(rest, " ")
	var offsetErr, timeErr error
	e.offset, offsetErr = strconv.ParseInt(offset, 10, 64)
	e.micros, timeErr = strconv.ParseInt(micros, 10, 64)
	e.mark = mark
	return e, offsetErr == nil && timeErr == nil
}

func (x *index) firstFrom(position int64) (entry, bool) {
	for e := range x.from(position) {
		return e, true
	}
	return entry{}, false
}

// base returns the offset at which the file of output begins.
func (x *index) base() int64 {
	first, _ := x.firstFrom(0)
	return first.offset
}

// before returns the position of the last entry whose offset is less than the given one, or 0.
func (x *index) before(offset int64) int64 {
	after := sort.Search(int(x.size), func(position int) bool {
		e, exists := x.firstFrom(int64(position))
		return !exists || e.offset >= offset
	})
	return int64(max(after-1, 0))
}

// add writes a whole entry or nothing.
func (x *index) add(offset, micros int64, mark string) error {
	line := strings.TrimSpace(fmt.Sprintf("%d %d %.*s", offset, micros, maxMarkRunes, strings.ReplaceAll(mark, "\n", " "))) + "\n"
	_, err := x.file.WriteAt([]byte(line), x.size)
	if err != nil {
		x.truncate(x.size)
		return err
	}
	x.size += int64(len(line))
	return nil
}

func (x *index) truncate(size int64) {
	_ = x.file.Truncate(size)
	x.size = size
}

// dropBeyond removes the entries for output past an offset, and a torn one at the end. They
// are left by a power failure, or by someone who has emptied the file of output.
func (x *index) dropBeyond(offset int64) {
	var last entry
	for last = range x.from(x.size - maxEntryBytes) { //nolint:revive // only the last one is wanted
	}
	if last.end != x.size || last.offset > offset {
		last, _ = x.firstFrom(x.before(offset + 1))
		x.truncate(last.end)
	}
}
