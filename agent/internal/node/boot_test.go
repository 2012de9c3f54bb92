package node

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"terraform-provider-rh/agent/internal/store"
)

func TestEachBootHasAHigherNumberWhateverTheClockSays(t *testing.T) {
	st, err := store.Open(filepath.Join(t.TempDir(), "node.db"))
	require.NoError(t, err)
	defer st.Close()
	n := &Node{store: st}
	const future = 1 << 40
	require.NoError(t, n.commit(put(bootTable, "latest", bootRecord{"first", future})))

	var numbers []int64
	for _, boot := range []string{"first", "second", "second", "third"} {
		n.Facts.Machine = boot
		number, err := n.numberBoot()
		require.NoError(t, err)
		numbers = append(numbers, number-future)
	}
	require.Equal(t, []int64{0, 1, 1, 2}, numbers)
}
