package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAProgramThatWasEditedThroughItsLinkIsFetchedAgain(t *testing.T) {
	const planned = "#!/bin/sh\necho planned >> runs; exec sleep 3600\n"
	edited := strings.Replace(planned, "planned", "changed", 1)
	f := newFleet(t, "a", "b")
	w := f.workspace()
	w.file("app/run", planned)
	w.write(node("b", 4), waveform("w", "b", components(`c = { source = "app", command = ["./run"] }`))).apply()
	dir, pid := f.workDir("b", "w", "c"), f.pids()["w.c"]

	// The edit keeps the file's size, mode and time of modification.
	program := filepath.Join(dir, "run")
	before, err := os.Stat(program)
	require.NoError(t, err)
	require.NoError(t, os.Chmod(program, 0o755))
	require.NoError(t, os.WriteFile(program, []byte(edited), 0))
	require.NoError(t, os.Chmod(program, before.Mode()))
	require.NoError(t, os.Chtimes(program, before.ModTime(), before.ModTime()))

	f.founder.stop(syscall.SIGTERM)
	require.NoError(t, syscall.Kill(pid, syscall.SIGKILL))
	eventually(t, "the wait", func() bool {
		return strings.Contains(f.agents["b"].log(), "is waiting for the domain to send its files again")
	})
	f.founder.start()
	eventually(t, "the restart", func() bool { return strings.Count(readFile(t, filepath.Join(dir, "runs")), "\n") == 2 })
	assert.Equal(t, "planned\nplanned\n", readFile(t, filepath.Join(dir, "runs")))
	assert.Equal(t, edited, readFile(t, program+".kept-1"))
}

func TestRedhawkComponentsRestartFromWhatWasShipped(t *testing.T) {
	f := newFleet(t, "a")
	r := f.redhawk()
	r.write(r.node("a", 4), waveform("w", "a", r.sad("w", []string{"src Proc", "sink Lib 1"}, pairLinked()))).apply()
	links := []string{filepath.Join(f.workDir("a", "w", "src"), "components/Proc/cpp/Proc"), filepath.Join(f.workDir("a", "w", "sink"), "components/Lib/cpp/Lib.so")}
	for _, link := range links {
		require.NoError(t, os.Remove(link))
		require.NoError(t, os.WriteFile(link, []byte("swapped"), 0o755))
	}
	for _, pid := range f.pids() {
		require.NoError(t, syscall.Kill(pid, syscall.SIGKILL))
	}
	eventually(t, "the restarts", func() bool { return f.component("src").Crashes > 0 && f.component("sink").Crashes > 0 })
	r.awaitFlow("w", "sink")
	for _, link := range links {
		assert.Equal(t, "swapped", readFile(t, link+".kept-1"))
		assert.NotEqual(t, "swapped", readFile(t, link))
	}
}
