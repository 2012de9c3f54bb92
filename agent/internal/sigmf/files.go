package sigmf

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/google/renameio/v2"
)

// The extensions of a recording's two files.
const (
	DataExtension = ".sigmf-data"
	MetaExtension = ".sigmf-meta"
)

// spareBytes is freed on a full disk beside the size of the metadata, since space is given out in blocks.
const spareBytes = 64 << 10

// BaseName returns a path without any of SigMF's extensions.
func BaseName(path string) string {
	if slices.Contains([]string{DataExtension, MetaExtension, ".sigmf"}, filepath.Ext(path)) {
		return strings.TrimSuffix(path, filepath.Ext(path))
	}
	return path
}

// CheckFree fails if a recording cannot have that base name. The error is an fs.ErrExist if one has it already.
func CheckFree(name string) error {
	dir, file := filepath.Split(name)
	if file == "" {
		return fmt.Errorf("%q lacks the name of a file", name)
	}
	if _, err := os.Stat(dir + "."); err != nil {
		return err
	}
	for _, path := range []string{name + DataExtension, name + MetaExtension} {
		if _, err := os.Lstat(path); err == nil {
			return fmt.Errorf("%s: %w", path, fs.ErrExist)
		}
	}
	return nil
}

// files are those of one recording. They are valid together at any moment, so also after a kill.
type files struct {
	name string
	data *os.File
	// saved is when the metadata was last written, and entries how many captures and annotations it had.
	saved   time.Time
	entries int
}

func createFiles(name string, overwrite bool) (*files, error) {
	flags := os.O_WRONLY | os.O_CREATE | os.O_TRUNC
	if !overwrite {
		flags |= os.O_EXCL
		if err := CheckFree(name); err != nil {
			return nil, err
		}
	}
	data, err := os.OpenFile(name+DataExtension, flags, 0o666)
	return &files{name: name, data: data}, err
}

func (m *metadata) entries() int { return len(m.Captures) + len(m.Annotations) }

func (m *metadata) encode() []byte {
	encoded, _ := json.MarshalIndent(m, "", "  ") // Every number in it is finite.
	return append(encoded, '\n')
}

// saveSoon writes metadata that has changed, but less often as it grows.
func (f *files) saveSoon(m *metadata) error {
	if time.Since(f.saved) < time.Second+time.Duration(f.entries)*time.Millisecond {
		return nil
	}
	return f.save(m)
}

func (f *files) save(m *metadata) error {
	if m.entries() == f.entries {
		return nil
	}
	err := renameio.WriteFile(f.name+MetaExtension, m.encode(), 0o666, renameio.WithTempDir(filepath.Dir(f.name)))
	if err == nil {
		f.saved, f.entries = time.Now(), m.entries()
	}
	return err
}

// finish cuts the data to whole units, of unit samples with sampleSize bytes each, and returns how many samples are left.
// On a full disk the last samples make room for the metadata, without which the rest would be misread.
func (f *files) finish(m *metadata, samples, unit, sampleSize int64) (int64, error) {
	cut := func(to int64) error {
		samples = max(0, to) / unit * unit
		m.Captures = slices.DeleteFunc(m.Captures, func(c capture) bool { return c.SampleStart >= max(samples, 1) })
		m.Annotations = slices.DeleteFunc(m.Annotations, func(a annotation) bool { return a.SampleStart > samples })
		return errors.Join(f.data.Truncate(samples*sampleSize), f.save(m))
	}
	err := cut(samples)
	if errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) {
		err = cut(samples - (int64(len(m.encode()))+spareBytes)/sampleSize)
	}
	err = errors.Join(err, f.data.Sync(), f.data.Close())
	if f.entries == 0 { // No metadata was ever written, which the first write has reported.
		_ = os.Remove(f.name + MetaExtension) // That of a recording which was being replaced.
		return 0, os.Remove(f.data.Name())
	}
	return samples, err
}
