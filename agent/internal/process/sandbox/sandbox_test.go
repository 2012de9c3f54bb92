package sandbox

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"syscall"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

const otherUser = 54321

func wallsWith(t *testing.T, landlock int) Walls {
	t.Helper()
	walls, gaps := probe(os.Geteuid(), landlock)
	if !walls.Mounts || landlock > landlockVersion() {
		t.Skip("on this machine, components ", gaps)
	}
	return walls
}

// output runs a script in the sandbox, or without one as syscall.ForkExec does.
func output(t *testing.T, s *Sandbox, script string) string {
	t.Helper()
	file, err := os.Create(filepath.Join(t.TempDir(), "output"))
	require.NoError(t, err)
	defer file.Close()
	pid, err := s.ForkExec("/bin/sh", []string{"sh", "-c", script}, &syscall.ProcAttr{
		Dir: "/", Env: []string{"PATH=/usr/bin:/bin"}, Files: []uintptr{file.Fd(), file.Fd(), file.Fd()}, Sys: &syscall.SysProcAttr{Setsid: true},
	})
	require.NoError(t, err)
	reap(pid)
	text, err := os.ReadFile(file.Name())
	require.NoError(t, err)
	return string(text)
}

func TestAProcessStartsAsItWouldOutside(t *testing.T) {
	const script = `grep -E '^(Sig(Blk|Cgt)|Uid|Gid|Umask)' /proc/self/status; cat /proc/self/limits; env; [ "$(cut -d' ' -f6 /proc/$$/stat)" = $$ ] && echo leader`
	outside := output(t, nil, script)
	require.Contains(t, outside, "leader")
	assert.Equal(t, outside, output(t, &Sandbox{Walls: wallsWith(t, landlockVersion())}, script))
}

func TestOnlyTheExceptionsAreShown(t *testing.T) {
	home, disk := t.TempDir(), t.TempDir()
	for _, name := range []string{home + "/data/key", home + "/data/settings", home + "/notes", disk + "/own/file", disk + "/other/file"} {
		require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o755))
		require.NoError(t, os.WriteFile(name, []byte(filepath.Base(name)+"\n"), 0o644))
	}
	require.NoError(t, os.Symlink(disk, home+"/data/work"))
	own, settings := home+"/data/work/own", home+"/data/settings"
	s := &Sandbox{
		Walls: wallsWith(t, 0), Hidden: []string{disk, home + "/data", home, "/no/such/path"},
		Shown: []Mount{{Source: own, Path: own, Writable: true}, {Source: settings, Path: settings}, {Source: home + "/gone", Path: home + "/gone"}},
	}
	assert.Equal(t, "./data/settings\n./data/work/own/file\n./data/work/own/new\nsettings\n", output(t, s,
		fmt.Sprintf("cd %s; touch new data/work/own/new 2>&-; (echo x >data/settings) 2>&-; find . %s -type f | sort; cat data/settings", home, disk)))
	assert.FileExists(t, disk+"/own/new")
	assert.True(t, s.Hides(home+"/data/key"))
	link := filepath.Join(t.TempDir(), "link")
	require.NoError(t, os.Symlink(home+"/data", link))
	assert.True(t, s.Hides(link+"/key"))
	assert.False(t, s.Hides(link+"/settings"))
	assert.False(t, s.Hides(own+"/file"))
	assert.False(t, s.Hides(home+"-2"))
}

func TestAFailedLaunchTellsItsStep(t *testing.T) {
	attributes := &syscall.ProcAttr{Dir: "/", Sys: &syscall.SysProcAttr{}}
	s := &Sandbox{Walls: wallsWith(t, 0)}
	_, err := s.ForkExec("/no/such/program", nil, attributes)
	require.ErrorIs(t, err, unix.ENOENT)
	_, err = s.ForkExec("/bin/true", []string{"a\x00b"}, attributes)
	require.ErrorIs(t, err, unix.EINVAL)
	s.Hidden, s.Shown = []string{"/no/such/folder"}, []Mount{{Path: "/no/such/folder/file"}}
	_, err = s.ForkExec("/bin/true", nil, attributes)
	require.EqualError(t, err, "cannot hide /no/such/folder: no such file or directory")
}

func TestAReadOnlyMountThatHasGoneFailsNoLaunch(t *testing.T) {
	s := &Sandbox{Walls: wallsWith(t, 0), Hidden: []string{"/dev"}, ReadOnly: []string{"/no/such/mount", t.TempDir(), "/dev/shm"}}
	assert.Equal(t, "x\n", output(t, s, "echo x"))
}

func TestNoOtherDescriptorIsPassedOn(t *testing.T) {
	if !hasCloseRange() {
		t.Skip("this kernel lacks close_range")
	}
	fd, err := unix.Open(os.DevNull, unix.O_RDONLY, 0)
	require.NoError(t, err)
	defer unix.Close(fd)
	assert.Equal(t, "0\n1\n2\n", output(t, &Sandbox{Walls: wallsWith(t, landlockVersion())}, "ls /proc/$$/fd; true"))
}

// TestProbeUnderAFilter is no test. It is the process that the test below puts under a filter.
func TestProbeUnderAFilter(t *testing.T) {
	var number, action uint32
	_, err := fmt.Sscan(os.Getenv("FILTER"), &number, &action)
	if err != nil {
		t.Skip("TestASeccompFilterLeavesAGapAndFailsNoLaunch runs this")
	}
	filter := []unix.SockFilter{
		{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS}, {Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: number, Jf: 1},
		{Code: unix.BPF_RET | unix.BPF_K, K: action}, {Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ALLOW},
	}
	runtime.LockOSThread() // The filter holds for this thread and its children.
	require.NoError(t, unix.Setrlimit(unix.RLIMIT_CORE, &unix.Rlimit{}))
	require.NoError(t, unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	_, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, 0, uintptr(unsafe.Pointer(&program)))
	require.Zero(t, errno)
	walls, gaps := Probe(otherUser)
	fmt.Println(gaps, output(t, &Sandbox{Walls: walls, Hidden: []string{t.TempDir()}}, "echo launched"))
}

func TestASeccompFilterLeavesAGapAndFailsNoLaunch(t *testing.T) {
	wallsWith(t, landlockForSignals)
	const refuse = unix.SECCOMP_RET_ERRNO | int(unix.EPERM)
	for filter, gap := range map[string]string{
		fmt.Sprint(unix.SYS_MOUNT, refuse):                                "cannot set up a mount namespace: operation not permitted]",
		fmt.Sprint(unix.SYS_MOUNT, uint32(unix.SECCOMP_RET_KILL_PROCESS)): "is ended by SIGSYS, as under a seccomp filter]",
		fmt.Sprint(unix.SYS_LANDLOCK_RESTRICT_SELF, refuse):               "for lack of Landlock's scopes (Linux 6.12)]",
		fmt.Sprint(unix.SYS_CLOSE_RANGE, refuse):                          "[]",
	} {
		cmd := exec.Command(os.Args[0], "-test.run", "^TestProbeUnderAFilter$")
		cmd.Env = append(os.Environ(), "FILTER="+filter)
		said, err := cmd.CombinedOutput()
		require.NoError(t, err, "%s", said)
		assert.Contains(t, string(said), gap+" launched")
	}
}

func TestAnOlderLandlockStopsTracingButNotSignals(t *testing.T) {
	neighbour := exec.Command("sleep", "60")
	require.NoError(t, neighbour.Start())
	t.Cleanup(func() { _ = neighbour.Process.Kill(); _ = neighbour.Wait() })
	script := fmt.Sprintf(`cd %s; exec 2>&-; mkdir -p a; touch f; ln -f f a/ && echo link; (: </proc/%d/mem) && echo trace; kill -0 %[2]d && echo signal`, t.TempDir(), neighbour.Process.Pid)

	assert.Equal(t, "link\nsignal\n", output(t, &Sandbox{Walls: wallsWith(t, landlockForTracing)}, script))
	assert.Equal(t, "link\n", output(t, &Sandbox{Walls: wallsWith(t, landlockForSignals)}, script))

	_, gaps := probe(otherUser, landlockForTracing)
	assert.Equal(t, []string{"can signal other waveforms' processes, for lack of Landlock's scopes (Linux 6.12)"}, gaps)
	walls, gaps := probe(otherUser, 0)
	if !walls.User {
		assert.Contains(t, gaps[0], "can trace other waveforms' processes")
	}
	_, gaps = probe(0, landlockForSignals)
	assert.Equal(t, []string{"run as root, and so can undo their isolation"}, gaps)
}

func TestLaunchesThatHangHoldUpNoOther(t *testing.T) {
	for range cap(turns) {
		defer awaitTurn()()
	}
	assert.Equal(t, "x\n", output(t, &Sandbox{Walls: wallsWith(t, 0)}, "echo x"))
}
