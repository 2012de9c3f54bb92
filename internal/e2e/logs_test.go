package e2e

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var timeOrPid = regexp.MustCompile(`(?m)^\d{4}-\d\d-\d\dT[0-9:.]{12}Z|pid \d+`)

// withoutNumbers writes "T" for the time of each line of a log, and "pid" for a pid.
func withoutNumbers(log string) string {
	return timeOrPid.ReplaceAllStringFunc(log, func(match string) string {
		if strings.HasPrefix(match, "pid") {
			return "pid"
		}
		return "T"
	})
}

func TestALogKeepsEveryLineWithItsTimeAndReplicasAreMerged(t *testing.T) {
	f := newFleet(t, "a")
	const script = `echo up > /dev/stderr; until test -e go; do sleep 0.05; done; rm go; printf last > /dev/stdout; exit 3`
	w := f.workspace().write(node("a", 4), waveform("w", "a", components(shell("c", script, "replicas = 2"))))
	w.apply()
	stream := f.follow("logs", "w", "c", "-f")
	eventually(t, "both replicas", func() bool { return strings.Count(stream(), "| up") == 2 })
	before := stream()

	const crash = "T X | last\nT X | rh-agent: pid exited with status 3\nT X | rh-agent: launched\nT X | up\n"
	want := withoutNumbers(before)
	for _, replica := range []string{"c[1]", "c[0]"} {
		require.NoError(t, os.WriteFile(filepath.Join(f.workDir("a", "w", replica), "go"), nil, 0o644))
		want += strings.ReplaceAll(crash, "X", replica)
		eventually(t, "the restart of "+replica, func() bool { return withoutNumbers(stream()) == want })
	}
	assert.Equal(t, want, withoutNumbers(f.must("logs", "w", "c")))
	assert.Equal(t, "up\nlastup\n", f.must("logs", "w", "c[0]", "--raw"))
	var line struct {
		Component, Text string
		Time            time.Time
	}
	require.NoError(t, json.Unmarshal([]byte(lastLine(f.must("logs", "w", "c[1]", "--json"))), &line))
	assert.Equal(t, []string{"c[1]", "up"}, []string{line.Component, line.Text})
	assert.WithinDuration(t, time.Now(), line.Time, time.Hour)

	f.founder.crashAndRestart()
	w.destroy()
	assert.Equal(t, 2, strings.Count(withoutNumbers(f.must("logs", "w", "c", "--node", "a")), "| rh-agent: pid was stopped\n"))
	eventually(t, "the keeper to exit", func() bool { left, _ := os.ReadDir(filepath.Join(f.founder.dir, "pipes")); return len(left) == 0 })
}

func lastLine(text string) string {
	return text[strings.LastIndex(strings.TrimSuffix(text, "\n"), "\n")+1:]
}

func TestAChangedStopSignalRestartsNothingAndEndsARecordingInOrder(t *testing.T) {
	f := newFleet(t, "a")
	const script = `mkfifo p; gzip <p >out.gz & exec 3>p; trap 'sleep 1; echo closed >&3; exec 3>&-; wait; exit' USR1; echo > ready; sleep 3600`
	w := f.workspace().write(node("a", 4), waveform("w", "a", components(shell("c", script))))
	w.apply()
	dir := f.workDir("a", "w", "c")
	awaitFile(t, filepath.Join(dir, "ready"))
	pids := f.pids()
	w.write(node("a", 4), waveform("w", "a", components(shell("c", script, `stop_signal = "SIGUSR1"`)))).apply()
	assert.Equal(t, pids, f.pids())

	f.founder.stop(syscall.SIGTERM)
	f.founder.start()
	assert.NotContains(t, w.destroy(), "SIGKILL")
	recording, err := exec.Command("gzip", "-dc", filepath.Join(dir, "out.gz")).Output()
	require.NoError(t, err)
	assert.Equal(t, "closed\n", string(recording))
}
