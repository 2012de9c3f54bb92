package store

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestACommitIsWholeOrNothing(t *testing.T) {
	s, err := Open(filepath.Join(t.TempDir(), "db"))
	require.NoError(t, err)
	defer s.Close()
	require.NoError(t, s.Commit([]Write{{"t", "a", []byte("1")}, {"t", "b", []byte("2")}, {"t", "b", nil}}))
	require.Error(t, s.Commit([]Write{{"t", "a", []byte("3")}, {"t", "", []byte("no key")}}))

	rows := map[string]string{}
	require.NoError(t, s.Each("t", func(key string, value []byte) error {
		rows[key] = string(value)
		return nil
	}))
	assert.Equal(t, map[string]string{"a": "1"}, rows)
}

func TestAnotherFormatIsRefused(t *testing.T) {
	path := filepath.Join(t.TempDir(), "db")
	s, err := Open(path)
	require.NoError(t, err)
	require.NoError(t, s.Commit([]Write{{"meta", "format", []byte("99")}}))
	require.NoError(t, s.Close())
	_, err = Open(path)
	assert.ErrorContains(t, err, `it has format "99"`)
}
