package node

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/agent/internal/process"
	"terraform-provider-rh/internal/bundle"
)

func TestALinkInPlaceOfAWorkingDirectoryDoesNotLeadIntoAnotherWaveform(t *testing.T) {
	dirs, err := openWorkDirs(t.TempDir(), t.TempDir(), process.Account{UID: os.Geteuid(), GID: os.Getegid()})
	require.NoError(t, err)
	victim, err := dirs.install(model.Assignment{Waveform: "victim", Component: "c"}, nil, false)
	require.NoError(t, err)
	other := model.Assignment{Waveform: "other", Component: "c"}
	require.NoError(t, os.Mkdir(filepath.Dir(dirs.of(other)), 0o755))
	require.NoError(t, os.Symlink("../victim/c", dirs.of(other)))

	_, err = dirs.install(other, []bundle.File{{Name: "run"}}, false)
	require.Error(t, err)
	assert.NoFileExists(t, filepath.Join(victim, "run"))
}
