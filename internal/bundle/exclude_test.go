package bundle

import (
	"archive/zip"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/internal/api"
)

func shipped(t *testing.T, dir string, exclude ...string) string {
	source, err := new(Scanner).Scan(dir, exclude)
	require.NoError(t, err)
	var names []string
	for _, f := range source.Files {
		names = append(names, f.Name)
	}
	return strings.Join(names, " ")
}

func archive(t *testing.T, entry string) string {
	var content strings.Builder
	writer := zip.NewWriter(&content)
	_, err := writer.Create(entry)
	require.NoError(t, err)
	require.NoError(t, writer.Close())
	return content.String()
}

func TestSecretsAndLitterAreLeftOutByDefault(t *testing.T) {
	dir := folder(t, map[string]string{
		"rx.py": "", "lib/taps.swp": "", "lib/code.zip": archive(t, "code.py"), "PK.txt": "PK",
		".env": "", "lib/.env.local": "", "operator.token": "", "review": archive(t, "tfplan"), "rh.tfplan": "encrypted",
		".rx.py.swp": "", ".rx.py.swo": "", "rx.py~": "", "._rx.py": "", "lib/Thumbs.db": "", "#rx.py#": "", ".#rx.py": "-> me@host.1234",
		".venv/bin/python": "-> /usr/bin/python3", "py311/pyvenv.cfg": "", "py311/bin/python": "-> /usr/bin/python3",
	})
	assert.Equal(t, "PK.txt lib/code.zip lib/taps.swp rx.py", shipped(t, dir))
	assert.Equal(t, ".env PK.txt lib/code.zip lib/taps.swp review rx.py", shipped(t, dir, "!.env", "!review"))
	assert.Equal(t, "rx.py", shipped(t, dir, "*", "!*/", "!*.py"), "a wildcard brings back no litter")
	assert.Equal(t, "lib/code.zip lib/taps.swp", shipped(t, dir, "*", "!lib/", "!lib/**"), "nor a secret")
	assert.Equal(t, ".env lib/.env.local rh.tfplan", shipped(t, dir, "*", "!lib/", "!.env*", "!*.tfplan"))
	assert.Equal(t, ".env", shipped(t, filepath.Join(dir, ".env")), "a file that is named is shipped")
}

func TestPatternsAreThoseOfAGitignore(t *testing.T) {
	dir := folder(t, map[string]string{"rx": "", "a.log": "", "build/out": "", "lib/build": "", "lib/b.log": "", "lib/deep/c.log": ""})
	for patterns, want := range map[string]string{
		"*.log":               "build/out lib/build rx",
		"*.log !lib/b.log":    "build/out lib/b.log lib/build rx",
		"!lib/b.log *.log":    "build/out lib/build rx",
		"/*.log build":        "lib/b.log lib/deep/c.log rx",
		"build/ lib/**/*.log": "a.log lib/build rx",
		"./lib build":         "a.log rx",
		"lib/** !lib/build":   "a.log build/out lib/build rx",
		"* !rx":               "rx",
	} {
		assert.Equal(t, want, shipped(t, dir, strings.Fields(patterns)...), patterns)
	}
	assert.Equal(t, "lib/build rx", shipped(t, dir, strings.Split("# logs [all\r\n*.log \r\n\r\nbuild/\r\n", "\n")...))
	for _, pattern := range []string{"!", "/", "[", "../x"} {
		_, err := new(Scanner).Scan(dir, []string{pattern})
		assert.ErrorContains(t, err, "in source_exclude is not a pattern", pattern)
	}
	_, err := new(Scanner).Scan(filepath.Join(dir, "rx"), []string{"*.log"})
	assert.ErrorContains(t, err, "can have no effect")
}

func TestTheGuideListsEveryDefault(t *testing.T) {
	guide, err := os.ReadFile("../../templates/guides/components.md")
	require.NoError(t, err)
	for _, pattern := range defaultExcludes {
		assert.True(t, strings.Contains(string(guide), "`"+pattern+"`"), pattern)
	}
}

func TestListingsNameWhatDiffersAndAreBounded(t *testing.T) {
	a, b := strings.Repeat("a", 64), strings.Repeat("b", 64)
	huge := Manifest{}
	for i := range api.MaxBundleFiles {
		huge.Files = append(huge.Files, File{strings.Repeat("x", 400) + string(rune('0'+i)), a, 0})
	}
	listings := Listings(map[string]Manifest{
		"before": {[]File{{"kept", a, 0}, {"old", a, 0}, {"rx", a, 0}}}, "huge": huge,
		"now": {[]File{{"kept", a, 0}, {"new", a, 0}, {"rx", b, 0}}},
	})
	assert.NotContains(t, listings, "huge")
	assert.Equal(t, []string{"new is new", "rx has changed", "old is gone"}, Differences(listings["before"], listings["now"]))
}
