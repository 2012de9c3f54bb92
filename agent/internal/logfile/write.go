package logfile

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"
)

// Only the node's log keeper calls what is in this file, so a log has one writer. That keeps
// nothing in memory between calls, and the next keeper can go on wherever it was killed.

// Append moves up to n bytes from a pipe to the log, and returns how many. The kernel takes
// from the pipe only what it has written, so nothing is lost or doubled if the caller dies.
// A mark that is not empty is put before those bytes, but only if some could be moved.
func (l Log) Append(pipe, n int, mark string) (int, error) {
	return l.append(n, mark, func(file *os.File, position int64) (int, error) {
		moved, err := unix.Splice(pipe, nil, int(file.Fd()), &position, n, unix.SPLICE_F_NONBLOCK)
		return int(moved), err
	})
}

// AppendText is Append for output that has been read already.
func (l Log) AppendText(text []byte, mark string) (int, error) {
	return l.append(len(text), mark, func(file *os.File, position int64) (int, error) { return file.WriteAt(text, position) })
}

func (l Log) append(n int, mark string, write func(file *os.File, position int64) (int, error)) (int, error) {
	s, err := l.openForWriting(int64(n))
	if err != nil {
		return 0, err
	}
	defer s.close()
	// The time goes first, so that a reader finds it with the output. Output is worth keeping without it.
	now, indexSize, position := time.Now().UnixMicro(), s.index.size, s.end-s.base
	_ = s.index.add(s.end, now, "")
	moved, err := write(s.text, position)
	if err != nil {
		s.index.truncate(indexSize)
		return 0, err
	}
	if mark != "" {
		_ = errors.Join(s.index.add(s.end, now, mark), s.index.add(s.end, now, ""))
	}
	return moved, nil
}

// Mark notes at the end of the log that something has happened, such as a launch.
func (l Log) Mark(text string) error {
	s, err := l.openForWriting(maxEntryBytes)
	if err != nil {
		return err
	}
	defer s.close()
	return s.index.add(s.end, time.Now().UnixMicro(), text)
}

// openForWriting returns the newer segment, which has room for n more bytes.
func (l Log) openForWriting(n int64) (segment, error) {
	s, err := openSegment(l.path, os.O_RDWR)
	if err == nil && s.end-s.first+s.index.size+n > MaxBytes/2 {
		s.close()
		_ = os.Remove(l.older() + indexSuffix)
		err = os.Rename(l.path, l.older())
		if err == nil {
			err = fs.ErrNotExist
		}
	}
	if errors.Is(err, fs.ErrNotExist) {
		s, err = l.beginSegment()
	}
	if err != nil {
		return s, err
	}
	s.index.dropBeyond(s.end)
	if s.index.size == 0 {
		err = s.index.add(s.base, 0, "")
	}
	if err != nil {
		s.close()
	}
	return s, err
}

// beginSegment makes the newer segment. Its file of output comes last: while that is missing,
// readers wait, and a keeper that was killed halfway is followed by one that repeats these steps.
func (l Log) beginSegment() (segment, error) {
	err := os.MkdirAll(filepath.Dir(l.path), 0o700)
	if err != nil {
		return segment{}, err
	}
	var base int64
	if exists(l.older()) && !exists(l.older()+indexSuffix) {
		_ = os.Rename(l.path+indexSuffix, l.older()+indexSuffix) // the log of release 0.1.0 has none
	}
	older, err := openSegment(l.older(), os.O_RDONLY)
	if err == nil {
		base = older.end
		older.close()
	}
	x, err := openIndex(l.path, os.O_RDWR|os.O_CREATE|os.O_TRUNC)
	if err != nil {
		return segment{}, err
	}
	defer x.close()
	err = x.add(base, 0, "")
	if err != nil {
		return segment{}, err
	}
	return openSegment(l.path, os.O_RDWR|os.O_CREATE)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// segment is one file of output with its index.
type segment struct {
	text  *os.File
	index *index
	// These are offsets: of the file's start, of its first byte after any hole, and of its end.
	base, first, end int64
}

// openSegment takes a segment as it is now. One that is opened for writing always has an index.
func openSegment(path string, flag int) (segment, error) {
	text, err := os.OpenFile(path, flag, 0o600)
	if err != nil {
		return segment{}, err
	}
	// The size is read before the index, which then has the times of all that the size covers.
	first, size := extent(text)
	if flag != os.O_RDONLY {
		flag |= os.O_CREATE
	}
	x, err := openIndex(path, flag)
	if err != nil && (flag != os.O_RDONLY || !errors.Is(err, fs.ErrNotExist)) {
		return segment{}, errors.Join(err, text.Close())
	}
	base := x.base()
	return segment{text, x, base, base + first, base + size}, nil
}

func (s segment) close() {
	_ = s.text.Close()
	s.index.close()
}

// extent returns where the text of a file begins, after any hole, and ends.
func extent(f *os.File) (first, size int64) {
	first, _ = f.Seek(0, unix.SEEK_DATA)
	size, _ = f.Seek(0, io.SeekEnd)
	return min(max(first, 0), size), size
}
