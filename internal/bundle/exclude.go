package bundle

import (
	"archive/zip"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// defaultExcludes match the names that are left out of a folder unless the user brings them
// back. They either hold secrets, or come and go while the program stays the same, and each
// change of a shipped file restarts its component. docs/guides/components.md lists them.
var defaultExcludes = []string{
	".env", ".env.*", ".envrc", "operator.token", "planner.token", "viewer.token", "join.token",
	".terraform", ".terraform.*", ".terraformrc", ".terragrunt-cache", "*.tfstate", "*.tfstate.*", "*.tfvars", "*.tfvars.json", "*.tfplan", "*.tfplan.*", "tfplan",
	".git", ".hg", ".svn",
	"*~", ".*.sw[a-p]", ".sw[a-p]", ".#*", "#*#", ".*.kate-swp", ".idea", ".vscode",
	".DS_Store", "._*", "Thumbs.db", "desktop.ini",
	"__pycache__", ".venv", ".direnv", ".tox", ".mypy_cache", ".pytest_cache", ".ruff_cache", ".ipynb_checkpoints",
}

// rule is one pattern of source_exclude.
type rule struct {
	// glob matches whole names in the bundle.
	glob        string
	foldersOnly bool
	bringsBack  bool
	// sweeping is set for a pattern such as "!*.py" or "!lib/**". Whoever writes one does
	// not mean .#rx.py or lib/.env, so it does not override the defaults.
	sweeping bool
}

type rules []rule

// parseRules reads patterns that are written as the lines of a .gitignore.
func parseRules(patterns []string) (rules, error) {
	var parsed rules
	for _, pattern := range patterns {
		pattern = strings.TrimRight(pattern, " \r")
		if pattern == "" || strings.HasPrefix(pattern, "#") {
			continue
		}
		var r rule
		r.glob, r.bringsBack = strings.CutPrefix(pattern, "!")
		r.glob, r.foldersOnly = strings.CutSuffix(r.glob, "/")
		if r.glob == "" || !doublestar.ValidatePattern(r.glob) || slices.Contains(strings.Split(r.glob, "/"), "..") {
			return nil, fmt.Errorf(`%.80q in source_exclude is not a pattern for files within the source, such as "*.log", "build/" or "!.env"`, pattern)
		}
		if !strings.Contains(r.glob, "/") {
			r.glob = "**/" + r.glob
		}
		r.glob = strings.TrimPrefix(path.Clean(r.glob), "/")
		// In a .gitignore, "lib/**" is what lib holds and not lib itself, so a file in it can be brought back.
		if strings.HasSuffix(r.glob, "/**") {
			r.glob += "/*"
		}
		last := path.Base(r.glob)
		r.sweeping = strings.HasPrefix(last, "*") && !matchesDefault(last)
		parsed = append(parsed, r)
	}
	return parsed, nil
}

// decision is what the rules say of a file or a folder.
type decision int

const (
	byDefault decision = iota
	leftOut
	broughtBack
)

// decide goes by the last rule that matches a name in the bundle.
func (rs rules) decide(name string, isFolder bool) decision {
	for _, r := range slices.Backward(rs) {
		switch {
		case !doublestar.MatchUnvalidated(r.glob, name) || r.foldersOnly && !isFolder:
		case !r.bringsBack:
			return leftOut
		case r.sweeping:
			return byDefault
		default:
			return broughtBack
		}
	}
	return byDefault
}

func matchesDefault(base string) bool {
	return slices.ContainsFunc(defaultExcludes, func(pattern string) bool { return doublestar.MatchUnvalidated(pattern, base) })
}

// leadsToFolder follows a link wherever it goes, so that one which leaves the source can be left out.
func leadsToFolder(entry fs.DirEntry, location string) bool {
	if entry.Type()&fs.ModeSymlink == 0 {
		return entry.IsDir()
	}
	info, err := os.Stat(location)
	return err == nil && info.IsDir()
}

// isVirtualEnvironment reports whether a folder is one of Python's, which works only where it was made.
func isVirtualEnvironment(location string) bool {
	_, err := os.Stat(filepath.Join(location, "pyvenv.cfg"))
	return err == nil
}

// isSavedPlan reports whether a file is what `terraform plan -out` writes: a zip archive
// with an entry named tfplan. It holds the values of all variables.
func isSavedPlan(f *os.File, size int64) bool {
	// Most files are told apart by their first bytes, which spares them a search for the archive's end.
	magic := make([]byte, 2)
	_, err := f.ReadAt(magic, 0)
	if err != nil || string(magic) != "PK" {
		return false
	}
	archive, err := zip.NewReader(f, size)
	return err == nil && slices.ContainsFunc(archive.File, func(entry *zip.File) bool { return entry.Name == "tfplan" })
}
