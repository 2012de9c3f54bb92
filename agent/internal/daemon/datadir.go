package daemon

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"

	"terraform-provider-rh/agent/internal/domain"
	"terraform-provider-rh/agent/internal/process"
	"terraform-provider-rh/internal/token"
)

// claimDataDir makes the directory, locks it, and returns its real path.
func claimDataDir(dir string, account process.Account) (resolved string, unlock func(), err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("--data-dir: %w", err)
		}
	}()
	if err := os.MkdirAll(dir, 0o711); err != nil {
		return "", nil, err
	}
	resolved, err = realPath(dir)
	if err != nil {
		return "", nil, err
	}
	if !account.IsAgent() {
		// Components pass through to their own folders. Each secret has a mode of its own.
		info, err := os.Stat(resolved)
		if err == nil {
			err = os.Chmod(resolved, info.Mode()|0o011)
		}
		if err != nil {
			return "", nil, err
		}
	}
	lock := flock.New(filepath.Join(resolved, "agent.lock"))
	locked, err := lock.TryLock()
	if err == nil && !locked {
		err = fmt.Errorf("another rh-agent is using %s", resolved)
	}
	return resolved, func() { _ = lock.Unlock() }, err
}

func writeSecret(path string, content []byte) error {
	return renameio.WriteFile(path, content, 0o600, renameio.WithTempDir(filepath.Dir(path)))
}

// writeTokens writes the built-in tokens, and notes the revoked ones. It leaves a right file as it is, so that a mode or group that the
// operator has given it stays.
func (d *daemon) writeTokens(credentials domain.Credentials) {
	if err := addRevoked(d.DataDir, credentials.Revoked); err != nil {
		d.log.Error("cannot record the revoked tokens", "error", err)
	}
	for _, role := range token.Roles {
		path, t := filepath.Join(d.DataDir, string(role)+".token"), credentials.Token(role)
		if existing, err := token.ReadFile(path); err == nil && existing == t {
			continue
		}
		if err := renameio.WriteFile(path, []byte(t.Text()+"\n"), 0o600, renameio.WithTempDir(d.DataDir), renameio.WithExistingPermissions()); err != nil {
			d.log.Error("cannot write a token", "error", err)
		}
	}
}
