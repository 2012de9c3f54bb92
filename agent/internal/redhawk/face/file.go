package face

import (
	"errors"
	"io"
	"io/fs"
	"sync"

	"terraform-provider-rh/agent/internal/redhawk/giop"
)

// maxRead is the largest message that omniORB takes by default, and so REDHAWK's limit too.
const maxRead = 2 << 20

// file is an open CF::File. It holds no descriptor, so one that is never closed costs little.
type file struct {
	files *Files
	at    *giop.Listener
	key   string
	tree  fs.FS
	name  string
	size  int64

	mu      sync.Mutex
	pointer int64
}

func (f *file) serve(operation string, arguments *giop.Decoder, results *giop.Encoder) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	switch operation {
	case "_get_fileName":
		results.Text(f.name)
	case "_get_filePointer":
		results.Ulong(uint32(f.pointer))
	case "sizeOf":
		results.Ulong(uint32(f.size))
	case "setFilePointer":
		pointer := int64(arguments.Ulong())
		if pointer > f.size || arguments.Err() != nil {
			return giop.Raise("IDL:CF/File/InvalidFilePointer:1.0", nil)
		}
		f.pointer = pointer
	case "read":
		data, err := f.read(int64(arguments.Ulong()))
		if err != nil {
			return fileError("File/IOException", errorIO, err.Error())
		}
		results.Octets(data)
	case "write":
		return errors.Join(giop.ErrNotServed, fileError("File/IOException", errorReadOnly, "the waveform's files are read-only"))
	case "close":
		f.files.closeIf(func(other *file) bool { return other == f })
	default:
		return giop.ErrNotServed
	}
	return nil
}

// read returns errors that do not tell where the file is kept.
func (f *file) read(length int64) ([]byte, error) {
	length = min(length, f.size-f.pointer)
	if length > maxRead {
		return nil, errors.New("at most 2 MiB can be read at once")
	}
	opened, err := f.tree.Open(TreeName(f.name))
	if err != nil {
		return nil, errors.New("the file is gone")
	}
	defer opened.Close()
	var data []byte
	content, ok := opened.(io.ReaderAt)
	if ok {
		data, err = io.ReadAll(io.NewSectionReader(content, f.pointer, length))
	}
	if err != nil || !ok {
		return nil, errors.New("the file cannot be read")
	}
	f.pointer += int64(len(data))
	return data, nil
}
