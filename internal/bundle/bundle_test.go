package bundle

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/internal/api"
)

// folder makes files, and for a content of "-> TARGET" a link.
func folder(t *testing.T, files map[string]string) string {
	dir := t.TempDir()
	for name, content := range files {
		path := filepath.Join(dir, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
		if target, ok := strings.CutPrefix(content, "-> "); ok {
			require.NoError(t, os.Symlink(target, path))
		} else {
			require.NoError(t, os.WriteFile(path, []byte(content), 0o644))
		}
	}
	return dir
}

func hash(t *testing.T, source string) string {
	scanned, err := new(Scanner).Scan(source, nil)
	require.NoError(t, err)
	require.NoError(t, scanned.Validate())
	return scanned.Hash()
}

// A change of this value would restart every component that has a source.
func TestTheHashOfABundleIsFixed(t *testing.T) {
	assert.Equal(t, "c5e02e44df7bea381d4b55d30d7098731081c131a49a253a06eb03cf8e5df02a", hash(t, folder(t, map[string]string{"run": "a", "lib/x": "b"})))
}

func TestOnlyNamesAndContentCount(t *testing.T) {
	clean := hash(t, folder(t, map[string]string{"run": "a", "lib/x": "a", "lib.txt": "b"}))
	used := folder(t, map[string]string{
		"run": "a", "lib/x": "-> ../run", "lib.txt": "b",
		"lib/__pycache__/x.pyc": "", "gone/__pycache__/y.pyc": "", ".git/HEAD": "", "terraform.tfstate": "", ".terraform.lock.hcl": "", "prod.tfvars": "",
	})
	require.NoError(t, os.Chtimes(filepath.Join(used, "run"), time.Unix(1, 0), time.Unix(1, 0)))
	require.NoError(t, os.Chmod(filepath.Join(used, "run"), 0o700))
	assert.Equal(t, clean, hash(t, used))
	assert.NotEqual(t, clean, hash(t, folder(t, map[string]string{"run": "a", "lib/y": "a", "lib.txt": "b"})))
	assert.NotEqual(t, clean, hash(t, folder(t, map[string]string{"run": "b", "lib/x": "a", "lib.txt": "b"})))
}

func TestAFileIsShippedUnderItsOwnName(t *testing.T) {
	dir := folder(t, map[string]string{"run": "a"})
	assert.Equal(t, hash(t, dir), hash(t, filepath.Join(dir, "run")))
}

func TestScanRefuses(t *testing.T) {
	outside := filepath.Join(folder(t, map[string]string{"key": "secret"}), "key")
	for want, files := range map[string]map[string]string{
		`the link "key" must be relative`:  {"key": "-> " + outside},
		`the link "up" must be relative`:   {"up": "-> .."},
		`the link "none" must be relative`: {"none": "-> missing"},
		"leads to a folder that holds it":  {"a/loop": "-> .."},
		"holds no files":                   {"__pycache__/x": ""},
		"no control characters":            {"a\nb": ""},
		"its name is 769 bytes long":       {strings.Repeat("folders/", 96) + "x": ""},
	} {
		_, err := new(Scanner).Scan(folder(t, files), nil)
		assert.ErrorContains(t, err, want)
	}
}

func TestANameCannotLeaveTheBundle(t *testing.T) {
	content := strings.Repeat("0", 64)
	for _, name := range []string{"../x", "a/../../x", "/etc/passwd", "", ".", "..", "a//b", "a/", "./a", "a\x00b", "\xff"} {
		assert.ErrorContains(t, Manifest{[]File{{name, content, 0}}}.Validate(), "cannot be shipped", name)
	}
	assert.ErrorContains(t, Manifest{[]File{{"a", "../domain.db", 0}}}.Validate(), "needs a SHA-256")
	assert.ErrorContains(t, Manifest{[]File{{"a", content, 0}, {"a", content, 0}}}.Validate(), "listed twice")
	assert.ErrorContains(t, Manifest{[]File{{"a", content, 0}, {"a.b", content, 0}, {"a/b", content, 0}}}.Validate(), "both a file and a folder")
}

func TestEachPartOfANameMustFitAFileSystem(t *testing.T) {
	part := strings.Repeat("é", 127) + "x"
	assert.NoError(t, checkName(part+"/"+part))
	assert.ErrorContains(t, checkName("a/"+part+"x/b"), "one part of its name is 256 bytes long")
}

func TestLimits(t *testing.T) {
	content := strings.Repeat("0", 64)
	var m Manifest
	for i := range api.MaxBundleFiles {
		m.Files = append(m.Files, File{fmt.Sprintf("%06d", i), content, 0})
	}
	m.Files[0].Size = api.MaxBundleBytes
	require.NoError(t, m.Validate())
	assert.ErrorContains(t, Manifest{append(m.Files, File{"z", content, 0})}.Validate(), "limit of 10000 files")
	m.Files[1].Size = 1<<63 - 1
	assert.ErrorContains(t, m.Validate(), "limit of 2 GiB")
}
