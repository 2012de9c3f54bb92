package testcomponent

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

const answerTime = time.Minute

// launcher is the domain's process, which takes the commands of testdata/launcher.h.
type launcher struct {
	t        testing.TB
	commands io.Writer
	answers  *os.File
	kill     func()
}

func startLauncher(t testing.TB, scratch string, application Application, arguments ...string) *launcher {
	t.Helper()
	// A file, since the components must be able to write after the domain's end.
	output, err := os.OpenFile(filepath.Join(scratch, "output"), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o644)
	must(t, err)
	defer output.Close()
	answers, answering, err := os.Pipe()
	must(t, err)
	defer answering.Close()
	t.Cleanup(func() {
		_ = answers.Close()
		if content, _ := os.ReadFile(output.Name()); t.Failed() {
			t.Logf("the domain and its components wrote:\n%s", content)
		}
	})

	command := exec.Command(install(t, filepath.Join(scratch, "DomainManager")), arguments...)
	command.Dir = application.Dir
	command.Env = append(command.Environ(), application.Env...)
	command.Stdout, command.Stderr, command.ExtraFiles = output, output, []*os.File{answering}
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Credential: application.Credential}
	commands, err := command.StdinPipe()
	must(t, err)
	must(t, command.Start())
	kill := sync.OnceFunc(func() {
		_ = command.Process.Kill()
		_ = command.Wait()
	})
	t.Cleanup(kill)
	return &launcher{t: t, commands: commands, answers: answers, kill: kill}
}

func (l *launcher) ask(words ...string) string {
	l.t.Helper()
	_, err := fmt.Fprintf(l.commands, "%d\x00%s\x00", len(words), strings.Join(words, "\x00"))
	must(l.t, err)
	must(l.t, l.answers.SetReadDeadline(time.Now().Add(answerTime)))
	line, err := bufio.NewReader(l.answers).ReadString('\n')
	must(l.t, err)
	result, ok := strings.CutPrefix(strings.TrimSuffix(line, "\n"), "ok ")
	if !ok {
		l.t.Fatalf("the stand-in domain: %.80q %s", words, result)
	}
	return result
}

func (l *launcher) spawn(program string, arguments []string) int {
	l.t.Helper()
	pid, err := strconv.Atoi(l.ask(append([]string{"spawn", program}, arguments...)...))
	must(l.t, err)
	// It holds a pidfd, so a pid that is recycled before the cleanup is safe.
	process, err := os.FindProcess(pid)
	must(l.t, err)
	l.t.Cleanup(func() {
		_ = process.Kill()
		_ = process.Release()
	})
	return pid
}

// scratchDirectory is open to other users, which t.TempDir is not.
func scratchDirectory(t testing.TB) string {
	t.Helper()
	directory, err := os.MkdirTemp("", "rh-domain")
	must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(directory) })
	must(t, os.Chmod(directory, 0o755))
	return directory
}

// install copies the program out of the cache, which other users cannot reach.
func install(t testing.TB, path string) string {
	t.Helper()
	content, err := os.ReadFile(Build(t))
	must(t, err)
	// A child forked during the write would hold the file open, and make it "busy".
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	must(t, os.WriteFile(path, content, 0o755))
	must(t, os.Chmod(path, 0o755))
	return path
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("the stand-in domain: %v", err)
	}
}
