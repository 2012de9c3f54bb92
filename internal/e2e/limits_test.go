package e2e

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheLargestEnvThatPlansAlsoRuns(t *testing.T) {
	var stack syscall.Rlimit
	require.NoError(t, syscall.Getrlimit(syscall.RLIMIT_STACK, &stack))
	if stack.Cur != 8<<20 {
		t.Skip("needs the usual stack limit of 8 MiB, under which the kernel takes 32 of these variables")
	}
	f := newFleet(t, "a")
	w, long := f.workspace(), strings.Repeat("s", 65_000)
	w.file("long", long)
	config := func(own int) {
		env := func(prefix string, count int) string {
			return fmt.Sprintf(`env = { for i in range(%d) : "%s${i}" => sensitive(file("long")) }`, count, prefix)
		}
		w.write(node("a", 4, env("NODE", 16)), waveform("w", "a", components(idle("c", "replicas = 3", env("OWN", own)))))
	}
	config(17)
	refusal := strings.Join(strings.Fields(w.fails("plan")), " ")
	assert.Contains(t, refusal, "The arguments and variables of c[0] take")
	assert.Contains(t, refusal, "limit on a is 2097152 bytes")
	assert.NotContains(t, refusal, long[:10])

	config(16)
	w.apply()
	pids := f.pids()
	require.Len(t, pids, 3)
	for name, pid := range pids {
		// The procfs package would read only the first MiB.
		assert.Equal(t, 32, strings.Count(readFile(t, fmt.Sprintf("/proc/%d/environ", pid)), "="+long+"\x00"), name)
	}
	f.founder.crashAndRestart()
	w.requireEmptyPlan()
	assert.Equal(t, pids, f.pids())
}
