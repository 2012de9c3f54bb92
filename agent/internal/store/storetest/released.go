package storetest

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/agent/internal/store"
)

// ReleasedOpenWhole checks that today's types, by table, have a place for all that each release
// left at a path in its data directory.
func ReleasedOpenWhole(t *testing.T, path string, types map[string]reflect.Type) {
	// The path of this source file is of no use, as the tests are built with -trimpath.
	module, err := exec.Command("go", "env", "GOMOD").Output()
	require.NoError(t, err)
	files, _ := filepath.Glob(filepath.Join(filepath.Dir(string(module)), "internal/e2e/testdata/stored/*/data", path))
	require.NotEmpty(t, files)
	for _, file := range files {
		content, err := os.ReadFile(file)
		require.NoError(t, err)
		duplicate := filepath.Join(t.TempDir(), "db")
		require.NoError(t, os.WriteFile(duplicate, content, 0o600))
		records, err := store.Open(duplicate)
		require.NoError(t, err)
		count := 0
		require.NoError(t, records.Snapshot(func(table, key string, value []byte) error {
			require.Contains(t, types, table, file)
			decoder := json.NewDecoder(bytes.NewReader(value))
			decoder.DisallowUnknownFields()
			assert.NoError(t, decoder.Decode(reflect.New(types[table]).Interface()), "%s: %s %s", file, table, key)
			count++
			return nil
		}))
		assert.Positive(t, count, file)
		require.NoError(t, records.Close())
	}
}
