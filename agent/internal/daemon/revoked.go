package daemon

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// An agent that holds the domain keeps the hashes of revoked tokens in a file of its own, one a line.
// A restore leaves that file alone, so the domain can revoke again what the backup has brought back.

func revokedPath(dataDir string) string { return filepath.Join(dataDir, "revoked") }

func readRevoked(dataDir string) ([]string, error) {
	content, err := os.ReadFile(revokedPath(dataDir))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return strings.Fields(string(content)), err
}

// addRevoked writes only if one of the hashes is new.
func addRevoked(dataDir string, hashes []string) error {
	known, err := readRevoked(dataDir)
	if err != nil {
		return err
	}
	all := slices.Compact(slices.Sorted(slices.Values(slices.Concat(known, hashes))))
	if len(all) == len(known) {
		return nil
	}
	return writeSecret(revokedPath(dataDir), []byte(strings.Join(all, "\n")+"\n"))
}
