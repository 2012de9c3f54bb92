package bundle

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"terraform-provider-rh/internal/api"
)

// Skipped matches the names that are never shipped from a folder: they differ
// between checkouts, and Terraform's own may hold secrets.
var Skipped = []string{"__pycache__", ".git", ".DS_Store", ".terraform", ".terraform.*", "*.tfstate", "*.tfstate.*", "*.tfvars", "*.tfvars.json"}

// Source is a bundle on the machine that runs Terraform.
type Source struct {
	Manifest
	// Paths says where the content with each hash is.
	Paths map[string]string
}

// Scan reads a file, or a folder with all that is in it.
func Scan(source string) (Source, error) {
	name := "."
	if info, err := os.Stat(source); err == nil && !info.IsDir() {
		name = filepath.Base(source)
	}
	return ScanParts(map[string]string{name: source})
}

// ScanParts reads several files and folders, each under its name in the bundle.
func ScanParts(parts map[string]string) (Source, error) {
	l := &lister{locations: map[string]string{}}
	for l.prefix, l.dir = range api.Sorted(parts) {
		info, err := os.Stat(l.dir)
		switch {
		case err != nil:
		case info.IsDir():
			err = l.addTree(info)
		default:
			err = l.addFile(".", info)
		}
		if err != nil {
			return Source{}, err
		}
	}
	if len(l.locations) == 0 {
		return Source{}, fmt.Errorf("%s holds no files", l.dir)
	}

	// Nothing is read until the listing is known to be within the limits.
	scanned := Source{Paths: map[string]string{}}
	for name, location := range api.Sorted(l.locations) {
		hash, size, err := hashFile(location)
		if err != nil {
			return Source{}, err
		}
		scanned.Files, scanned.Paths[hash] = append(scanned.Files, File{name, hash, size}), location
	}
	return scanned, nil
}

type lister struct {
	// dir is the part being listed, and prefix its name in the bundle.
	dir, prefix string
	// locations says, by name, where each file is.
	locations map[string]string
	budget    allowance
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
		if skipped(entry.Name()) {
			continue
		}
		name := path.Join(folder, entry.Name())
		info, err := fs.Stat(tree, name)
		switch {
		case err != nil && entry.Type()&fs.ModeSymlink != 0:
			return fmt.Errorf("the link %q must be relative and lead to something inside %s: %w", name, l.dir, err)
		case err != nil:
		case !info.IsDir():
			err = l.addFile(name, info)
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

func (l *lister) addFile(within string, info fs.FileInfo) error {
	name := path.Join(l.prefix, within)
	if !info.Mode().IsRegular() {
		return fmt.Errorf("%q is a device, pipe or socket, which cannot be shipped", name)
	}
	if err := checkName(name); err != nil {
		return err
	}
	l.locations[name] = filepath.Join(l.dir, filepath.FromSlash(within))
	return l.budget.take(info.Size())
}

func skipped(name string) bool {
	return slices.ContainsFunc(Skipped, func(pattern string) bool {
		matched, _ := path.Match(pattern, name)
		return matched
	})
}

func hashFile(location string) (hash string, size int64, err error) {
	f, err := os.Open(location)
	if err != nil {
		return "", 0, err
	}
	defer f.Close()
	sum := sha256.New()
	size, err = io.Copy(sum, f)
	return hex.EncodeToString(sum.Sum(nil)), size, err
}
