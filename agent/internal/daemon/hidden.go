package daemon

import (
	"fmt"
	"os"
	"path/filepath"

	"terraform-provider-rh/internal/client"
)

// hiddenPaths returns the real paths of what components may not read outside the data
// directory: those of --hide, and the files with credentials that the agent knows of.
func (o Options) hiddenPaths() ([]string, error) {
	var hidden []string
	for _, path := range o.Hide {
		resolved, err := realPath(path)
		if err != nil {
			return nil, fmt.Errorf("--hide: %w", err)
		}
		if resolved == "/" {
			return nil, fmt.Errorf("--hide: %s is the root folder, which components need", path)
		}
		hidden = append(hidden, resolved)
	}
	for _, path := range []string{o.TokenFile, o.Etcd.KeyFile, o.Etcd.PasswordFile, os.Getenv("RH_TOKEN_FILE"), client.DefaultTokenFile} {
		resolved, _ := realPath(path)
		info, err := os.Stat(resolved)
		if err == nil && info.Mode().IsRegular() { // It may be unset, gone, or a pipe.
			hidden = append(hidden, resolved)
		}
	}
	if o.KeyFile != "" {
		resolved, err := realPath(o.KeyFile)
		if err != nil { // It is yet to be written.
			dir, _ := realPath(filepath.Dir(o.KeyFile))
			resolved = filepath.Join(dir, filepath.Base(o.KeyFile))
		}
		hidden = append(hidden, resolved)
	}
	return hidden, nil
}

func realPath(path string) (string, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(absolute)
}
