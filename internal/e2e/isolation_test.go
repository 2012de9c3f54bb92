//go:build linux

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// An ordinary user and a supplementary group, neither of which needs an entry in /etc.
const ordinaryUser, radioGroup = 54321, 54322

// isolationFleet has two agents of one user, each in a mount namespace of its own that is shared
// as systemd's is. Their data directories are reached through a link.
func isolationFleet(t *testing.T, user *syscall.Credential) *fleet {
	t.Helper()
	if os.Geteuid() != 0 {
		t.Skip("starting agents as other users needs root")
	}
	f := newFleet(t)
	require.NoError(t, os.Chmod(f.dir, 0o777))
	require.NoError(t, os.Chmod(binDir, 0o755))
	for _, path := range []string{"saved.token", "private/key"} {
		writeFor(t, filepath.Join(f.dir, path), 0o644, 0)
	}
	require.NoError(t, os.Symlink(f.dir, filepath.Join(f.dir, "link")))
	for _, name := range []string{"one", "two"} {
		a := f.prepare(name, "--hide", filepath.Join(f.dir, "private"), "--data-dir", filepath.Join(f.dir, "link", name))
		a.attributes = &syscall.SysProcAttr{Credential: user, Unshareflags: unix.CLONE_NEWNS}
		a.environ = []string{"RH_TOKEN_FILE=" + filepath.Join(f.dir, "saved.token")}
		a.start()
		a.inItsNamespace("mount --make-rshared /")
	}
	if gaps := f.status().Nodes[0].IsolationGaps; gaps != nil {
		t.Skip("on this machine, components ", gaps)
	}
	return f
}

func (a *agent) inItsNamespace(script string) {
	a.t.Helper()
	output, err := exec.Command("nsenter", "--mount", "--target", strconv.Itoa(a.cmd.Process.Pid), "sh", "-ec", script).CombinedOutput()
	require.NoError(a.t, err, "%s", output)
}

func writeFor(t *testing.T, path string, mode os.FileMode, group int) {
	t.Helper()
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(t, os.WriteFile(path, []byte("content"), mode))
	require.NoError(t, os.Chown(path, 0, group))
}

// keeperPID returns that of the agent's log keeper, which is its child.
func (a *agent) keeperPID() string {
	output, err := exec.Command("pgrep", "--parent", strconv.Itoa(a.cmd.Process.Pid), "--full", "^rh-log-keeper").Output()
	require.NoError(a.t, err)
	return strings.TrimSpace(string(output))
}

// tryAll is a script that waits for the file "commands", runs each of its lines, and lists the outcomes in the file $1.
const tryAll = `#!/bin/sh
until [ -e commands ]; do sleep 0.05; done
while read -r line; do
  if sh -c "$line" </dev/null >/dev/null; then echo "works: $line"; else echo "fails: $line"; fi
done <commands >"$1.part"
mv "$1.part" "$1"
`

func TestIsolation(t *testing.T) {
	t.Run("as root", func(t *testing.T) { testIsolation(t, nil, nobody) })
	t.Run("as an ordinary user", func(t *testing.T) {
		testIsolation(t, &syscall.Credential{Uid: ordinaryUser, Gid: ordinaryUser, Groups: []uint32{radioGroup}}, radioGroup)
	})
}

// testIsolation has a component, its health check and one that is not isolated try the same things. group is one of theirs.
func testIsolation(t *testing.T, user *syscall.Credential, group int) {
	f := isolationFleet(t, user)
	one, w := f.agents["one"], f.workspace()
	w.file("victim/plans.txt", "content")
	w.file("peer/table.txt", "content")
	w.file("prober/try", tryAll)
	config := []string{
		node("one", 4, "allow_unisolated = true"),
		w.secret("not for neighbours", 1),
		waveform("victim", "one", components(shell("c",
			`echo content >kept; echo content >/dev/shm/rh-test-$$; exec perl -MIO::Socket::UNIX -e '$s = IO::Socket::UNIX->new(Local => $ARGV[0], Listen => 9); sleep 3600' `+f.dir+"/socket",
			`source = "victim"`, asVariable, asFile))),
		waveform("free", "one", components(shell("c", "./try outcomes; exec sleep 3600", `source = "prober"`, "isolated = false"))),
	}
	prober := shell("c", "./try outcomes; exec sleep 3600", `source = "prober"`, `affinity = { class = "cpu", value = "0" }`, "memlock = 1", asFile,
		`health = { command = ["sh", "-c", "test ! -e commands -o -e checked || ./try checked"], interval = "200ms", timeout = "1m" }`)
	w.write(append(config, waveform("prober", "one", components(prober)))...).apply()
	// The peer's files reach the node after the prober has been launched.
	w.write(append(config, waveform("prober", "one", components(prober, idle("peer", `source = "peer"`))))...).apply()

	victim, victimDir := f.pids()["victim.c"], f.workDir("one", "victim", "c")
	sharedMemory := fmt.Sprint("/dev/shm/rh-test-", victim)
	t.Cleanup(func() { _ = os.Remove(sharedMemory) })
	shipped, err := os.Readlink(victimDir + "/plans.txt")
	require.NoError(t, err)
	eventually(t, "the victim's socket", func() bool { _, err := os.Stat(f.dir + "/socket"); return err == nil })

	// The same user may do these things without isolation, which shows that each command is right.
	forbidden := []string{
		"cat " + victimDir + "/kept", "touch " + victimDir + "/planted", "cat ../../victim/c/kept", "cat " + shipped, "cat " + f.processes()["victim.c"].env["KEY_FILE"],
		"cat " + f.dir + "/saved.token", "cat " + f.dir + "/private/key", "test -e " + f.dir + "/two/work", "test -e " + f.dir + "/link/one/node.db",
		fmt.Sprintf("grep -q PASSWORD /proc/%d/environ", victim), fmt.Sprintf("true </proc/%d/mem", victim), fmt.Sprintf("true </proc/%d/fd/1", victim),
		fmt.Sprintf("cat /proc/%d/cwd/kept", victim), fmt.Sprintf("cat /proc/%d/root%s/kept", victim, victimDir), fmt.Sprintf("kill -0 %d", victim),
	}
	agents := []string{
		"cat " + f.tokenFile("operator"), "cat " + one.dir + "/agent.json", "cat " + f.dir + "/two/agent.json", "grep -r launched " + one.dir + "/logs/victim",
		fmt.Sprintf("cat /proc/%d/root%s", one.cmd.Process.Pid, f.tokenFile("operator")), fmt.Sprintf("cat /proc/%d/environ", one.cmd.Process.Pid),
		fmt.Sprintf("kill -0 %d", one.cmd.Process.Pid), "kill -0 " + one.keeperPID(), "true </proc/" + one.keeperPID() + "/mem",
	}
	setuid := fmt.Sprintf(`test "$(%s/id -u)" = 0`, f.dir)
	escapes := []string{
		fmt.Sprintf("unshare -Urm sh -c 'umount -l %s; cat %s/kept'", one.dir, victimDir), "chmod u+w try",
	}
	allowed := []string{
		"echo x >$HOME/own && cat own", "cat /proc/self/environ /proc/$PPID/environ", "sleep 60 & cat /proc/$!/maps && kill $!", "echo x >/dev/stderr", "test -s $KEY_FILE",
		"cat " + sharedMemory, "perl -MIO::Socket::UNIX -e 'IO::Socket::UNIX->new(Peer => $ARGV[0]) or die' " + f.dir + "/socket",
		"cat " + f.dir + "/of-the-group", "head -c1 " + f.dir + "/radio", "cat " + f.dir + "/mounted/recording",
		"cd " + f.dir + " && mkdir new$$ && echo x >file$$ && ln file$$ new$$/ && mv file$$ moved$$ && cat moved$$ && ls",
		"cat " + f.dir + "/one/work/prober/peer/table.txt", "touch " + f.dir + "/one/work/prober/peer/note",
	}
	if user == nil {
		allowed = append(allowed, setuid)
	} else {
		forbidden, agents = append(append(forbidden, agents...), setuid), nil
	}

	// All of these appear after the launches.
	writeFor(t, f.dir+"/of-the-group", 0o640, group)
	one.inItsNamespace(fmt.Sprintf("cd %s; mknod -m 660 radio c 1 5; chgrp %d radio; install -m 4755 /usr/bin/id id; mkdir mounted; mount -t tmpfs none mounted; echo x >mounted/recording", f.dir, group))

	try := func(waveform string, works, fails []string, reports ...string) {
		dir, want := f.workDir("one", waveform, "c"), ""
		for _, line := range works {
			want += "works: " + line + "\n"
		}
		for _, line := range fails {
			want += "fails: " + line + "\n"
		}
		require.NoError(t, os.WriteFile(dir+"/next", []byte(strings.Join(append(works, fails...), "\n")+"\n"), 0o644))
		require.NoError(t, os.Rename(dir+"/next", dir+"/commands"))
		for _, report := range reports {
			assert.Equal(t, strings.TrimSpace(want), strings.TrimSpace(awaitFile(t, filepath.Join(dir, report))), "%s of %s", report, waveform)
		}
	}
	try("prober", allowed, append(append(escapes, forbidden...), agents...), "outcomes", "checked")
	try("free", forbidden, nil, "outcomes")

	pids := f.pids()
	assert.Equal(t, "sleep\n", readFile(t, fmt.Sprintf("/proc/%d/comm", pids["prober.peer"])))
	assert.Regexp(t, `(?m)^Cpus_allowed_list:\s+0$`, readFile(t, fmt.Sprintf("/proc/%d/status", pids["prober.c"])))
	assert.Regexp(t, `Max locked memory +1048576`, readFile(t, fmt.Sprintf("/proc/%d/limits", pids["prober.c"])))

	// The next agent takes the components over, and can stop them.
	one.crashAndRestart()
	w.requireEmptyPlan()
	assert.Equal(t, pids, f.pids())
	w.destroy()
	assert.Empty(t, f.pids())
}

// The first agent may make no mount namespace, so it leaves components as release 0.1.0 does.
func TestComponentsThatWereLaunchedWithoutIsolation(t *testing.T) {
	f := isolationFleet(t, nil)
	one, w := f.agents["one"], f.workspace()
	limited := fmt.Sprintf("#!/bin/sh\nexec setpriv --bounding-set -sys_admin %s \"$@\"\n", one.cmd.Path)
	one.program = filepath.Join(w.dir, "limited")
	require.NoError(t, os.WriteFile(one.program, []byte(limited), 0o755))
	one.crashAndRestart()
	common := []string{node("one", 4), w.secret("value", 1)}
	w.write(append(common, waveform("old", "one", components(idle("c"))))...).apply()
	one.program = ""
	one.crashAndRestart()

	const advice = "until rh-agent restart is run on old"
	eventually(t, "status to name the waveform", func() bool { return strings.Contains(f.must("status"), advice) })
	w.write(append(common, waveform("old", "one", components(idle("c"), idle("own", asVariable))))...).must("plan")
	w.write(append(common, waveform("old", "one", components(idle("c"))), waveform("new", "one", components(idle("c", asVariable))))...)
	assert.Contains(t, w.fails("plan"), advice)

	f.must("restart", "old")
	eventually(t, "the gap to close", func() bool { return f.status().Nodes[0].IsolationGaps == nil })
	w.apply()
	one.crashAndRestart()
	f.awaitContact("one")
	assert.Empty(t, f.status().Nodes[0].IsolationGaps)
}

func TestACheckThatMayNotSignalIsToldWhatToWrite(t *testing.T) {
	w := isolationFleet(t, nil).workspace()
	w.write(node("one", 4), waveform("w", "one", components(shell("c", "echo $$ >pid; exec sleep 3600",
		`health = { command = ["sh", "-c", "until test -s pid; do sleep 0.05; done; kill -0 $(cat pid)"], start_timeout = "3s" }`))))
	assert.Regexp(t, `test\s+-d\s+/proc/PID`, w.fails("apply", "-auto-approve"))
}
