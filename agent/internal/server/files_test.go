package server

import (
	"archive/tar"
	"bytes"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/bundle"
	"terraform-provider-rh/internal/client"
	"terraform-provider-rh/internal/token"
)

func archiveOf(t *testing.T, name, content string) string {
	var out bytes.Buffer
	archive := tar.NewWriter(&out)
	require.NoError(t, archive.WriteHeader(&tar.Header{Name: name, Size: int64(len(content))}))
	_, err := archive.Write([]byte(content))
	require.NoError(t, err)
	require.NoError(t, archive.Close())
	return out.String()
}

// headerOf returns the header of an entry, without its content. tar.Writer refuses some kinds, so the kind is put in afterwards.
func headerOf(t *testing.T, kind byte, size int64) string {
	var out bytes.Buffer
	require.NoError(t, tar.NewWriter(&out).WriteHeader(&tar.Header{Name: "name", Size: size}))
	const checksumAt, kindAt = 148, 156
	header, checksum := out.Bytes(), 0
	header[kindAt] = kind
	copy(header[checksumAt:kindAt], "        ")
	for _, b := range header {
		checksum += int(b)
	}
	copy(header[checksumAt:], fmt.Sprintf("%06o", checksum))
	return string(header)
}

func TestABadArchiveIsRefused(t *testing.T) {
	s := serve(t)
	team, hash := s.create("team", teamScope, 0), token.Fingerprint([]byte("content"))
	for complaint, body := range map[string]string{
		"is not a SHA-256":        archiveOf(t, "../domain.db", "content"),
		"no longer has the hash":  archiveOf(t, hash, "other"),
		"not a whole tar archive": archiveOf(t, hash, "content")[:515],
		"is not a whole tar":      "plain text",
		"whole tar":               headerOf(t, tar.TypeGNULongName, 2<<20) + strings.Repeat("a", 2<<20),
	} {
		status, answer := s.call(team, "POST /v1/files "+body)
		assert.Equal(t, http.StatusBadRequest, status, complaint)
		assert.Contains(t, answer, complaint)
	}
	status, answer := s.call(team, "POST /v1/files "+headerOf(t, tar.TypeReg, api.MaxBundleBytes+1))
	assert.Equal(t, http.StatusRequestEntityTooLarge, status)
	assert.Contains(t, answer, "larger than the limit")
}

func TestAnUploadNamesAFileThatIsGoneAndCanBeRepeated(t *testing.T) {
	s, dir := serve(t), t.TempDir()
	for i := range 300 {
		require.NoError(t, os.WriteFile(filepath.Join(dir, fmt.Sprint(i)), fmt.Append(nil, i), 0o600))
	}
	source, err := new(bundle.Scanner).Scan(dir, nil)
	require.NoError(t, err)
	team := client.WithToken(s.address, s.create("team", teamScope, 0))

	last := filepath.Join(dir, "299")
	require.NoError(t, os.Rename(last, last+".away"))
	err = team.Upload(t.Context(), source)
	require.ErrorIs(t, err, os.ErrNotExist)
	require.NotErrorIs(t, err, client.ErrUnreachable)

	require.NoError(t, os.Rename(last+".away", last))
	require.NoError(t, team.Upload(t.Context(), source))
	missing, err := s.domain.AddBundleFor(teamScope.Prefix, source.Manifest)
	require.NoError(t, err)
	assert.Empty(t, missing.Hashes)
}
