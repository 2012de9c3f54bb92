// Package bundle names the files of a component by their content.
package bundle

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"io/fs"
	"strings"
	"unicode"

	"terraform-provider-rh/internal/api"
)

const (
	maxNameBytes = 1024
	// maxScannedNameBytes is the lower limit on new sources. A node links to each file in its cache,
	// and XFS takes link targets of 1,023 bytes. This leaves 175 of them to the data directory.
	// Stored manifests may have longer names, up to maxNameBytes.
	maxScannedNameBytes = 768
	// maxPartBytes is the longest name of one file or folder that Linux's file systems take.
	maxPartBytes = 255
	// MaxManifestBytes bounds the JSON of any valid manifest. JSON spells a character
	// such as "&" in six bytes, and the rest of an entry takes less than 128.
	MaxManifestBytes = api.MaxBundleFiles * (6*maxNameBytes + 128)
)

// File is one file of a bundle.
type File struct {
	// Name is relative to the bundle, with "/" between folders.
	Name string `json:"name"`
	Hash string `json:"hash"`
	Size int64  `json:"size"`
}

// Hashes returns the hash of each file.
func Hashes(files []File) []string {
	hashes := make([]string, len(files))
	for i, f := range files {
		hashes[i] = f.Hash
	}
	return hashes
}

// Manifest lists the files of a bundle in the order of their names. It holds no
// times, owners or modes, so every checkout on every system gives the same one.
type Manifest struct {
	Files []File `json:"files"`
}

// Encode returns the one spelling of m that is hashed and stored.
func (m Manifest) Encode() []byte {
	encoded, _ := json.Marshal(m) // strings and numbers always encode
	return encoded
}

// Hash returns the name of the bundle.
func (m Manifest) Hash() string {
	sum := sha256.Sum256(m.Encode())
	return hex.EncodeToString(sum[:])
}

// Validate refuses a manifest that is past a limit, or that could not be
// written out within one folder.
func (m Manifest) Validate() error {
	var budget Allowance
	names := make(map[string]bool, len(m.Files))
	for i, f := range m.Files {
		if err := checkName(f.Name); err != nil {
			return err
		}
		if !api.ValidHash(f.Hash) || f.Size < 0 {
			return api.Errorf(api.CodeInvalid, "file %q needs a SHA-256 and a size", f.Name)
		}
		if i > 0 && f.Name <= m.Files[i-1].Name {
			return api.Errorf(api.CodeInvalid, "file %q is out of order or listed twice", f.Name)
		}
		for end, character := range f.Name {
			if character == '/' && names[f.Name[:end]] {
				return api.Errorf(api.CodeInvalid, "%q is both a file and a folder", f.Name[:end])
			}
		}
		names[f.Name] = true
		if err := budget.Take(f.Size); err != nil {
			return err
		}
	}
	return nil
}

func checkName(name string) error {
	if !fs.ValidPath(name) || name == "." || len(name) > maxNameBytes || strings.ContainsFunc(name, unicode.IsControl) {
		return api.Errorf(api.CodeInvalid,
			"%.200q cannot be shipped: a file name must stay inside its folder, and be at most %d bytes of UTF-8 with no control characters", name, maxNameBytes)
	}
	for part := range strings.SplitSeq(name, "/") {
		if len(part) > maxPartBytes {
			return api.Errorf(api.CodeInvalid,
				"%.200q cannot be shipped: one part of its name is %d bytes long, and a node's file system takes at most %d", name, len(part), maxPartBytes)
		}
	}
	return nil
}

// Allowance counts files against the limits of a bundle.
type Allowance struct {
	files int
	bytes int64
}

// Take counts one more file.
func (a *Allowance) Take(size int64) error {
	a.files++
	if a.files > api.MaxBundleFiles {
		return api.Errorf(api.CodeTooLarge, "the source has more than the limit of %d files", api.MaxBundleFiles)
	}
	if size > api.MaxBundleBytes-a.bytes {
		return api.Errorf(api.CodeTooLarge, "the source is larger than the limit of %d GiB", api.MaxBundleBytes>>30)
	}
	a.bytes += size
	return nil
}
