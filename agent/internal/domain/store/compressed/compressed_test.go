package compressed

import (
	"bytes"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/agent/internal/store"
	"terraform-provider-rh/agent/internal/store/storetest"
)

func TestLargeRecordsAreCompressedOnlyOnceThatIsAllowed(t *testing.T) {
	plain, err := store.Open(filepath.Join(t.TempDir(), "db"))
	require.NoError(t, err)
	defer plain.Close()
	allowed := false
	records := Records{Records: plain, Tables: []string{"t"}, Allowed: func() bool { return allowed }}
	large := bytes.Repeat([]byte(`{"replica":1},`), 1000)
	require.NoError(t, records.Commit([]store.Write{{Table: "t", Key: "before", Value: large}}))
	allowed = true
	require.NoError(t, records.Commit([]store.Write{{Table: "t", Key: "after", Value: large}, {Table: "t", Key: "small", Value: []byte("{}")}, {Table: "other", Key: "large", Value: large}}))

	stored := storetest.Dump(t, plain)
	assert.Equal(t, large, stored[[2]string{"t", "before"}])
	assert.Equal(t, large, stored[[2]string{"other", "large"}])
	assert.Less(t, len(stored[[2]string{"t", "after"}]), len(large)/10)
	assert.Equal(t, map[[2]string][]byte{{"t", "before"}: large, {"t", "after"}: large, {"other", "large"}: large, {"t", "small"}: []byte("{}")}, storetest.Dump(t, records))

	require.NoError(t, plain.Commit([]store.Write{{Table: "t", Key: "after", Value: stored[[2]string{"t", "after"}][:100]}}))
	require.ErrorContains(t, records.Each("t", func(string, []byte) error { return nil }), "damaged")
}
