package bundle

import (
	"crypto/sha256"
	"encoding/hex"
	"io"
	"os"
	"sync"
	"syscall"
)

// NoPolling is a flag for opening a regular file, on which it has no effect. Without it Go sets and clears it
// on each file that it opens, which takes more system calls than reading a small one.
const NoPolling = syscall.O_NONBLOCK

// Open is os.Open for one of many regular files.
func Open(path string) (*os.File, error) { return os.OpenFile(path, os.O_RDONLY|NoPolling, 0) }

// buffers are shared, since io.Copy would allocate one for each file.
var buffers = sync.Pool{New: func() any { return new([256 << 10]byte) }}

// Copy is io.Copy for one of many files.
func Copy(w io.Writer, content io.Reader) (int64, error) {
	buffer := buffers.Get().(*[256 << 10]byte)
	defer buffers.Put(buffer)
	// The wrappers hide WriteTo and ReadFrom, which would bring buffers of their own.
	return io.CopyBuffer(struct{ io.Writer }{w}, struct{ io.Reader }{content}, buffer[:])
}

// CopyAndHash is Copy, and also returns the SHA-256 of the content.
func CopyAndHash(w io.Writer, content io.Reader) (hash string, size int64, err error) {
	sum := sha256.New()
	size, err = Copy(io.MultiWriter(w, sum), content)
	return hex.EncodeToString(sum.Sum(nil)), size, err
}
