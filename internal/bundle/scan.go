package bundle

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"terraform-provider-rh/internal/api"
)

// Source is a bundle on the machine that runs Terraform.
type Source struct {
	Manifest
	// ManifestHash is its Hash, which is worked out once for all the components that have it.
	ManifestHash string
	// Paths says where the content with each hash is.
	Paths map[string]string
}

// Scanner reads bundles, and each only once however many components have it.
// Its zero value is ready to use.
type Scanner struct{ scanned map[string]Source }

// Scan reads a file, or a folder with all in it that is not left out by default or by exclude.
func (s *Scanner) Scan(source string, exclude []string) (Source, error) {
	name := "."
	if info, err := os.Stat(source); err == nil && !info.IsDir() {
		if len(exclude) > 0 {
			return Source{}, fmt.Errorf("%s is a single file, so source_exclude can have no effect", source)
		}
		name = filepath.Base(source)
	}
	return s.ScanParts(map[string]string{name: source}, exclude)
}

// ScanParts reads several files and folders, each under its name in the bundle.
func (s *Scanner) ScanParts(parts map[string]string, exclude []string) (Source, error) {
	key := fmt.Sprintf("%q %q", parts, exclude)
	if source, ok := s.scanned[key]; ok {
		return source, nil
	}
	source, err := scan(key, parts, exclude)
	if err != nil {
		return Source{}, err
	}
	if s.scanned == nil {
		s.scanned = map[string]Source{}
	}
	s.scanned[key] = source
	return source, nil
}

func scan(key string, parts map[string]string, exclude []string) (Source, error) {
	rules, err := parseRules(exclude)
	if err != nil {
		return Source{}, err
	}
	l, listedAt := &lister{rules: rules, files: map[string]listedFile{}}, time.Now()
	for l.prefix, l.dir = range api.Sorted(parts) {
		info, err := os.Stat(l.dir)
		switch {
		case err != nil:
		case info.IsDir():
			err = l.addTree(info)
		default:
			err = l.addFile(".", info, broughtBack)
		}
		if err != nil {
			return Source{}, err
		}
	}

	// Nothing is read until the listing is known to be within the limits.
	return readOrReuse(key, l.files, listedAt, l.readAll)
}

func (l *lister) readAll() (Source, error) {
	scanned := Source{Paths: map[string]string{}}
	for name, listed := range api.Sorted(l.files) {
		err := scanned.read(name, listed)
		if err != nil {
			return Source{}, err
		}
	}
	if len(scanned.Files) == 0 {
		return Source{}, fmt.Errorf("%s holds no files, or only such as are left out", l.dir)
	}
	scanned.ManifestHash = scanned.Hash()
	return scanned, nil
}

type listedFile struct {
	location string
	size     int64
	// decision is byDefault if the file may yet be left out for its content.
	decision decision
	version  version
}

type lister struct {
	// dir is the part being listed, and prefix its name in the bundle.
	dir, prefix string
	rules       rules
	// files are by their names in the bundle.
	files  map[string]listedFile
	budget Allowance
}

func (l *lister) addTree(info fs.FileInfo) error {
	// A Root follows a link only while it stays inside, so that a link cannot
	// ship some other file of this machine.
	root, err := os.OpenRoot(l.dir)
	if err != nil {
		return err
	}
	defer root.Close()
	return l.addFolder(root.FS(), ".", []fs.FileInfo{info})
}

func (l *lister) addFolder(tree fs.FS, folder string, ancestors []fs.FileInfo) error {
	entries, err := fs.ReadDir(tree, folder)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		name := path.Join(folder, entry.Name())
		location := filepath.Join(l.dir, filepath.FromSlash(name))
		isFolder := leadsToFolder(entry, location)
		decided := l.rules.decide(path.Join(l.prefix, name), isFolder)
		if decided == leftOut || decided == byDefault && (matchesDefault(entry.Name()) || isFolder && isVirtualEnvironment(location)) {
			continue
		}
		info, err := entry.Info()
		if !entry.Type().IsRegular() {
			info, err = fs.Stat(tree, name)
		}
		switch {
		case err != nil && entry.Type()&fs.ModeSymlink != 0:
			return fmt.Errorf("the link %q must be relative and lead to something inside %s, or be left out with source_exclude: %w", name, l.dir, err)
		case err != nil:
		case !info.IsDir():
			err = l.addFile(name, info, decided)
		case slices.ContainsFunc(ancestors, func(a fs.FileInfo) bool { return os.SameFile(a, info) }):
			err = fmt.Errorf("the link %q leads to a folder that holds it", name)
		default:
			err = l.addFolder(tree, name, append(ancestors, info))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (l *lister) addFile(within string, info fs.FileInfo, decided decision) error {
	name := path.Join(l.prefix, within)
	if !info.Mode().IsRegular() {
		return fmt.Errorf("%q is a device, pipe or socket, which cannot be shipped", name)
	}
	if len(name) > maxScannedNameBytes {
		return fmt.Errorf("%.200q cannot be shipped: its name is %d bytes long with its folders, and the limit is %d", name, len(name), maxScannedNameBytes)
	}
	if err := checkName(name); err != nil {
		return err
	}
	l.files[name] = listedFile{filepath.Join(l.dir, filepath.FromSlash(within)), info.Size(), decided, versionOf(info)}
	return l.budget.Take(info.Size())
}

// read hashes a file and adds it, unless it is a saved plan that nobody has asked for.
func (s *Source) read(name string, listed listedFile) error {
	f, err := Open(listed.location)
	if err != nil {
		return err
	}
	defer f.Close()
	if listed.decision == byDefault && isSavedPlan(f, listed.size) {
		return nil
	}
	hash, size, err := CopyAndHash(io.Discard, f)
	if err != nil {
		return err
	}
	s.Files, s.Paths[hash] = append(s.Files, File{name, hash, size}), listed.location
	return nil
}
