package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestVerifyAcceptsOnlyWhatWasWritten(t *testing.T) {
	path := filepath.Join(t.TempDir(), "out")
	require.NoError(t, write(path, 3, 0))
	assert.NoError(t, verify(path, 3))
	assert.ErrorContains(t, verify(path, 4), "record 4 of 4")
	assert.ErrorContains(t, verify(path, 2), "more after record 2")
	assert.ErrorIs(t, write(path, 3, 0), os.ErrExist)

	require.NoError(t, os.WriteFile(path, []byte(record(path, 1)+record("other", 2)), 0o644))
	assert.ErrorContains(t, verify(path, 2), "record 2 of 2")
}
