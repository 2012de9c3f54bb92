package face

import (
	"cmp"
	"crypto/rand"
	"errors"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"terraform-provider-rh/agent/internal/redhawk/giop"
)

// MaxOpenFiles is how many files one Files keeps open. One more closes the oldest.
const MaxOpenFiles = 256

// The values of CF::ErrorNumberType that are raised here.
const (
	errorInvalid  = 16
	errorIO       = 17
	errorNotFound = 25
	errorReadOnly = 39
)

// Files is a read-only CF::FileManager, which is also a CF::FileSystem.
type Files struct {
	Owner string
	// Layers returns the trees that it shows as one, whose files must have ReadAt. The first that has a file wins.
	Layers func() ([]fs.FS, error)

	mu   sync.Mutex
	open []*file // the oldest first
}

// Object returns it for a Server.
func (f *Files) Object(at *giop.Listener) *giop.Object {
	serve := func(operation string, arguments *giop.Decoder, results *giop.Encoder) error {
		switch operation {
		case "exists":
			return f.exists(arguments.Text(), results)
		case "list":
			return f.list(arguments.Text(), results)
		case "open":
			return f.openFile(at, arguments.Text(), arguments.Bool(), results)
		case "getMounts":
			results.Length(0)
			return nil
		case "create", "remove", "copy", "move", "mkdir", "rmdir":
			return errReadOnly
		}
		return giop.ErrNotServed
	}
	return &giop.Object{Types: []string{FileManagerID, FileSystemID}, Owner: f.Owner, Slow: true, Serve: serve}
}

// OneFile returns a file system that opens the file of that name, whatever name it is asked for.
func (f *Files) OneFile(at *giop.Listener, name string) *giop.Object {
	serve := func(operation string, _ *giop.Decoder, results *giop.Encoder) error {
		if operation != "open" {
			return giop.ErrNotServed
		}
		return f.openFile(at, name, true, results)
	}
	return &giop.Object{Types: []string{FileSystemID}, Owner: f.Owner, Slow: true, Serve: serve}
}

// Close closes the files that are still open.
func (f *Files) Close() {
	f.closeIf(func(*file) bool { return true })
}

func (f *Files) closeIf(closes func(*file) bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.open = slices.DeleteFunc(f.open, func(opened *file) bool {
		closed := closes(opened)
		if closed {
			opened.at.Remove(opened.key)
		}
		return closed
	})
}

// errReadOnly is an exception that the caller expects, and is also reported as a call that is not served.
var errReadOnly = errors.Join(giop.ErrNotServed, fileError("FileException", errorReadOnly, "the waveform's files are read-only"))

func fileError(exception string, number uint32, message string) error {
	return giop.Raise("IDL:CF/"+exception+":1.0", func(e *giop.Encoder) {
		e.Ulong(number)
		e.Text(message)
	})
}

// TreeName turns a file's name in REDHAWK into its name in an fs.FS. As in any root directory, ".." leads no higher.
func TreeName(name string) string { return cmp.Or(path.Clean("/" + name)[1:], ".") }

func (f *Files) layers() ([]fs.FS, error) {
	layers, err := f.Layers()
	if err != nil {
		return nil, errTransient
	}
	return layers, nil
}

// find returns the tree that has a file, or nil.
func (f *Files) find(name string) (fs.FS, fs.FileInfo, error) {
	if name == "" {
		return nil, nil, fileError("InvalidFileName", errorInvalid, "the name is empty")
	}
	layers, err := f.layers()
	for _, tree := range layers {
		info, err := fs.Stat(tree, TreeName(name))
		if err == nil {
			return tree, info, nil
		}
	}
	return nil, nil, err
}

func (f *Files) exists(name string, results *giop.Encoder) error {
	tree, _, err := f.find(name)
	results.Bool(tree != nil)
	return err
}

func (f *Files) openFile(at *giop.Listener, name string, readOnly bool, results *giop.Encoder) error {
	if !readOnly {
		return errReadOnly
	}
	tree, info, err := f.find(name)
	if err != nil {
		return err
	}
	if tree == nil || !info.Mode().IsRegular() {
		return fileError("FileException", errorNotFound, "the waveform has no such file")
	}
	opened := &file{files: f, at: at, key: rand.Text(), tree: tree, name: "/" + TreeName(name), size: info.Size()}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.open = append(f.open, opened)
	if len(f.open) > MaxOpenFiles {
		f.open[0].at.Remove(f.open[0].key)
		f.open = slices.Delete(f.open, 0, 1)
	}
	results.IOR(at.Add(opened.key, &giop.Object{Types: []string{"IDL:CF/File:1.0"}, Owner: f.Owner, Serve: opened.serve}))
	return nil
}

// list takes a folder with a slash at its end, or a name whose last part may have wildcards.
func (f *Files) list(pattern string, results *giop.Encoder) error {
	folder, wanted := path.Split(pattern)
	if strings.ContainsAny(folder, "*?") {
		return fileError("InvalidFileName", errorInvalid, "only the last part of a name may have wildcards")
	}
	if wanted == "" || wanted == "." {
		wanted = "*"
	}
	layers, err := f.layers()
	if err != nil {
		return err
	}
	found, isFolder := map[string]fs.FileInfo{}, false
	for _, tree := range slices.Backward(layers) {
		entries, err := fs.ReadDir(tree, TreeName(folder))
		isFolder = isFolder || err == nil
		for _, entry := range entries {
			matches, _ := path.Match(wanted, entry.Name())
			info, err := entry.Info()
			if matches && err == nil {
				found[entry.Name()] = info
			}
		}
	}
	if !isFolder {
		return fileError("FileException", errorNotFound, "the waveform has no such folder")
	}
	results.Length(len(found))
	for _, name := range slices.Sorted(maps.Keys(found)) {
		writeFileInformation(results, found[name])
	}
	return nil
}

func writeFileInformation(results *giop.Encoder, info fs.FileInfo) {
	const plain, directory = 0, 1
	results.Text(info.Name())
	if info.IsDir() {
		results.Ulong(directory)
		results.UlongLong(0)
	} else {
		results.Ulong(plain)
		results.UlongLong(uint64(info.Size()))
	}
	times := []string{"CREATED_TIME", "MODIFIED_TIME", "LAST_ACCESS_TIME"}
	results.Length(len(times) + 1)
	for _, id := range times {
		results.Text(id)
		results.Any(giop.Any{Type: &giop.TypeCode{Kind: giop.UlongLong}, Value: uint64(max(0, info.ModTime().Unix()))})
	}
	results.Text("READ_ONLY")
	results.Any(giop.Any{Type: &giop.TypeCode{Kind: giop.Boolean}, Value: true})
}
