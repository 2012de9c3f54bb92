package face

import (
	"errors"
	"io/fs"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/agent/internal/redhawk/giop"
)

type caller struct {
	*testing.T
	target giop.IOR
}

func (c caller) try(operation string, arguments ...any) (*giop.Decoder, error) {
	return giop.Call(c.Context(), c.target, operation, func(e *giop.Encoder) {
		for _, argument := range arguments {
			switch argument := argument.(type) {
			case string:
				e.Text(argument)
			case bool:
				e.Bool(argument)
			case int:
				e.Length(argument)
			}
		}
	})
}

func (c caller) call(operation string, arguments ...any) *giop.Decoder {
	c.Helper()
	results, err := c.try(operation, arguments...)
	require.NoError(c, err)
	return results
}

func (c caller) refused(want, operation string, arguments ...any) {
	c.Helper()
	_, err := c.try(operation, arguments...)
	assert.ErrorContains(c, err, want)
}

func (c caller) open(name string) caller { return caller{c.T, c.call("open", name, true).IOR()} }

// serveFiles returns a file manager, one for a single file, and the operations that were reported.
func serveFiles(t *testing.T) (all, one caller, unserved chan string) {
	unserved = make(chan string, 10)
	server := giop.NewServer(nil, func(call giop.Unserved) { unserved <- call.Interface + "." + call.Operation })
	t.Cleanup(server.Close)
	at, err := server.Listen("127.0.0.1", 0)
	require.NoError(t, err)
	files := &Files{Layers: func() ([]fs.FS, error) {
		return []fs.FS{
			fstest.MapFS{"c/c.spd.xml": {Data: []byte("0123456789")}, "log.cfg": {Data: []byte("log")}},
			fstest.MapFS{"c/c.spd.xml": {}, "c/cpp/c": {}},
		}, nil
	}}
	return caller{t, at.Add("all", files.Object(at))}, caller{t, at.Add("one", files.OneFile(at, "log.cfg"))}, unserved
}

func TestReadingAFile(t *testing.T) {
	files, one, _ := serveFiles(t)
	file := files.open("/c/c.spd.xml")
	assert.EqualValues(t, 10, file.call("sizeOf").Ulong())
	assert.Equal(t, "0123", string(file.call("read", 4).Octets()))
	assert.Equal(t, "456789", string(file.call("read", 1<<30).Octets()))
	assert.Empty(t, file.call("read", 1).Octets())
	file.refused("InvalidFilePointer", "setFilePointer", 11)
	file.call("setFilePointer", 9)
	assert.Equal(t, "9", string(file.call("read", 5).Octets()))
	file.call("close")
	file.refused("OBJECT_NOT_EXIST", "read", 1)

	assert.Equal(t, "log", string(one.open("/c/c.spd.xml").call("read", 99).Octets()))
	one.refused("NO_IMPLEMENT", "list", "/")
}

func TestNames(t *testing.T) {
	files, _, _ := serveFiles(t)
	for name, want := range map[string]bool{"/": true, "c/cpp": true, "///log.cfg": true, "/../../log.cfg": true, "../etc/passwd": false} {
		assert.Equal(t, want, files.call("exists", name).Bool(), name)
	}
	files.refused("InvalidFileName", "exists", "")
	files.refused("FileException", "open", "/c", true)
	files.refused("FileException", "list", "/nowhere/")
	files.refused("InvalidFileName", "list", "/*/c")
	for pattern, want := range map[string][]string{"/c/": {"c.spd.xml", "cpp"}, "/c": {"c"}, "/c/*.xml": {"c.spd.xml"}, "/c/[": nil} {
		var names []string
		listed := files.call("list", pattern)
		listed.Sequence(func() {
			names = append(names, listed.Text())
			listed.Ulong()
			listed.Double() // as wide as the size
			listed.Sequence(func() { _, _ = listed.Text(), listed.Any() })
		})
		require.NoError(t, listed.Err())
		assert.Equal(t, want, names, pattern)
	}
}

func TestAWriteIsRefusedAndReported(t *testing.T) {
	files, _, unserved := serveFiles(t)
	_, err := files.try("create", "/new")
	refusal, _ := errors.AsType[*giop.UserException](err)
	assert.EqualValues(t, 39, refusal.Members.Ulong(), "CF_EROFS")
	files.refused("FileException", "open", "/log.cfg", false)
	files.open("/log.cfg").refused("IOException", "write", 0)
	assert.Equal(t, []string{"FileManager.create", "FileManager.open", "File.write"}, []string{<-unserved, <-unserved, <-unserved})
}

func TestTheOldestOfTooManyFilesIsClosed(t *testing.T) {
	files, _, _ := serveFiles(t)
	oldest, next := files.open("log.cfg"), files.open("log.cfg")
	for range MaxOpenFiles - 1 {
		files.open("log.cfg")
	}
	oldest.refused("OBJECT_NOT_EXIST", "sizeOf")
	next.call("sizeOf")
}
