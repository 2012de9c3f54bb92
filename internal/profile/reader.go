package profile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// reader reads one SAD or DCD, with the files that it leads to.
type reader struct {
	// area is "dom" or "dev", and root that folder, or empty if there is none.
	area, root string
	documents  map[string]*element
	packages   map[string]*softPackage
	remarks    []Remark
	// profiles and loggingFiles are as in Waveform.
	profiles     map[string]string
	loggingFiles map[string]bool
	// libraries reads the soft packages, if those are under another root.
	libraries *reader
}

func newReader(area, root string) *reader {
	return &reader{
		area: area, root: root, documents: map[string]*element{}, packages: map[string]*softPackage{},
		profiles: map[string]string{}, loggingFiles: map[string]bool{},
	}
}

// place is a file or folder under the root.
type place struct {
	// name is relative to the root, with slashes.
	name, disk string
	// info is nil if it does not exist.
	info fs.FileInfo
}

// start finds and parses the file that the user named.
func start(sdrroot, area, file string) (r *reader, name string, root *element, err error) {
	r = newReader(area, "")
	disk := file
	if sdrroot != "" {
		r.root = realPath(filepath.Join(sdrroot, area))
		if name := strings.TrimLeft(filepath.ToSlash(file), "/"); filepath.IsLocal(filepath.FromSlash(name)) {
			found, err := r.locate(path.Clean(name))
			if err != nil {
				return nil, "", nil, &Error{File: file, Cause: err.Error()}
			}
			if found.info != nil {
				disk = found.disk
			}
		}
	} else {
		r.root = folderAbove(file, area)
	}
	if _, err := os.Stat(disk); errors.Is(err, fs.ErrNotExist) && sdrroot != "" {
		return nil, "", nil, &Error{File: file, Cause: fmt.Sprintf("there is no such file, neither under %s nor as an ordinary path", r.root)}
	}
	name = filepath.ToSlash(r.nameOf(disk))
	r.profiles[name] = disk
	root, err = r.parse(disk)
	return r, name, root, err
}

// nameOf returns the path of a file below the root, or its last element if it is elsewhere.
// A file in a folder that is a link out of the root is named by way of that link.
func (r *reader) nameOf(disk string) string {
	name := filepath.Base(disk)
	folder, _ := filepath.Abs(filepath.Dir(disk))
	for ; folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		within, err := filepath.Rel(r.root, realPath(folder))
		if err == nil && filepath.IsLocal(within) {
			return filepath.Join(within, name)
		}
		name = filepath.Join(filepath.Base(folder), name)
	}
	return filepath.Base(disk)
}

// realPath is absolute, and free of links if it exists.
func realPath(location string) string {
	if absolute, err := filepath.Abs(location); err == nil {
		location = absolute
	}
	if resolved, err := filepath.EvalSymlinks(location); err == nil {
		return resolved
	}
	return location
}

func folderAbove(file, name string) string {
	folder, _ := filepath.Abs(file)
	for folder != filepath.Dir(folder) {
		folder = filepath.Dir(folder)
		if filepath.Base(folder) == name {
			return realPath(folder)
		}
	}
	return ""
}

func (r *reader) locate(name string) (place, error) {
	if !filepath.IsLocal(filepath.FromSlash(name)) || name == "." {
		return place{}, fmt.Errorf("the path does not stay within $SDRROOT/%s", r.area)
	}
	found := place{name: name, disk: filepath.Join(r.root, filepath.FromSlash(name))}
	// Links are followed wherever they lead, since developers install their work as links to it.
	if info, err := os.Stat(found.disk); err == nil && r.root != "" {
		found.info = info
	}
	return found, nil
}

// resolve finds what the file named from refers to, at one of its elements.
func (r *reader) resolve(at *element, from, reference string) (place, error) {
	name := path.Join(path.Dir(from), reference)
	if path.IsAbs(reference) {
		name = path.Clean(strings.TrimLeft(reference, "/"))
	}
	found, err := r.locate(name)
	if err != nil {
		return place{}, at.errorf("%.200q: %v", reference, err)
	}
	return found, nil
}

// localFile resolves the <localfile> in holder.
func (r *reader) localFile(holder *element, from string) (place, error) {
	local := holder.child("localfile")
	if local.attr("name") == "" {
		return place{}, holder.errorf("<%s> names no localfile", holder.name)
	}
	return r.resolve(local, from, local.attr("name"))
}

// follow parses the profile that holder's <localfile> names, which must exist.
func (r *reader) follow(holder *element, from, rootName string) (place, *element, error) {
	found, err := r.localFile(holder, from)
	switch {
	case err != nil:
		return found, nil, err
	case r.root == "":
		return found, nil, holder.child("localfile").errorf("/%s cannot be found: SDRROOT is not set, and no folder above this file is named %s", found.name, r.area)
	case found.info == nil:
		return found, nil, holder.child("localfile").errorf("/%s does not exist under %s", found.name, r.root)
	}
	r.profiles[found.name] = found.disk
	root, err := r.parse(found.disk)
	if err == nil {
		err = root.mustBe(rootName)
	}
	return found, root, err
}

func (e *element) mustBe(name string) error {
	if e.name != name {
		return e.errorf("the root element is <%s>, where <%s> is expected", e.name, name)
	}
	return nil
}

func (r *reader) parse(disk string) (*element, error) {
	if root := r.documents[disk]; root != nil {
		return root, nil
	}
	content, err := readLimited(disk)
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = failure.Err
	}
	if err != nil {
		return nil, &Error{File: disk, Cause: err.Error()}
	}
	root, err := parseXML(disk, content)
	if err == nil {
		r.documents[disk] = root
	}
	return root, err
}

func readLimited(disk string) ([]byte, error) {
	// Opening a pipe would block.
	if info, err := os.Stat(disk); err == nil && !info.Mode().IsRegular() {
		return nil, errors.New("this is not a regular file")
	}
	f, err := os.Open(disk)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	content, err := io.ReadAll(io.LimitReader(f, maxFileSize+1))
	if len(content) > maxFileSize {
		return nil, fmt.Errorf("a profile may be at most %d MiB", maxFileSize>>20)
	}
	return content, err
}

// IsDCD tells by its root element whether a file, which is looked for under both
// dom and dev, describes a node.
func IsDCD(sdrroot, file string) bool {
	if _, _, root, err := start(sdrroot, "dom", file); err == nil {
		return root.name == dcdRoot
	}
	_, _, root, err := start(sdrroot, "dev", file)
	if failure, ok := errors.AsType[*Error](err); ok {
		// Reading it as a DCD then tells where it is broken.
		return failure.Line > 0
	}
	return root.name == dcdRoot
}
