package process

import (
	"bufio"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"
)

// scriptWait is how long a shell's script may take to read.
const scriptWait = time.Second

var (
	shells        = []string{"sh", "ash", "bash", "busybox", "dash", "ksh", "ksh93", "mksh", "zsh"}
	commandOption = regexp.MustCompile(`\x00-[a-z]*c[a-z]*\x00`)
	// trapWord also matches a command that reads another script, which may set a trap.
	trapWord = regexp.MustCompile(`\b(trap|source)\b|(^|[\s;\x00])\.\s`)
)

// pipe is the name that /proc gives a pipe, as in "pipe:[1234]", or the path of a FIFO.
type pipe string

// tree is the processes of a component at one moment. It reads their open files from
// /proc only when asked, and once.
type tree struct {
	members []stat
	pids    map[int]bool
	inputs  map[int]pipe
	outputs map[int][]pipe
}

func newTree(members []stat) tree {
	t := tree{members: members, pids: map[int]bool{}, inputs: map[int]pipe{}, outputs: map[int][]pipe{}}
	for _, m := range members {
		t.pids[m.PID] = true
	}
	return t
}

func (t tree) hasParent(m stat) bool { return t.pids[m.parent] }

// foregroundOf returns the children that a shell is waiting for, and none for another program.
// A child whose input the shell itself writes, as after "exec 3> >(gzip)", is the shell's to close.
func (t tree) foregroundOf(parent stat) (children []stat) {
	if !isShell(parent) {
		return nil
	}
	for _, child := range t.members {
		if child.parent != parent.PID || inBackground(child, parent) {
			continue
		}
		if input, isPipe := t.inputOf(child); !isPipe || !t.writesTo(parent, input) {
			children = append(children, child)
		}
	}
	return children
}

// runsPipeline reports whether the foreground command of a shell writes to a pipe that the shell has made.
func (t tree) runsPipeline(shell stat) bool {
	return slices.ContainsFunc(t.foregroundOf(shell), func(child stat) bool {
		output := pipeAt(procFile(child.PID, "fd/1"))
		return strings.HasPrefix(string(output), "pipe:") && output != pipeAt(procFile(shell.PID, "fd/1"))
	})
}

func isShell(m stat) bool {
	program, _ := os.Readlink(procFile(m.PID, "exe"))
	return slices.Contains(shells, filepath.Base(strings.TrimSuffix(program, " (deleted)")))
}

// hasNoTrap reports whether a shell is known to have none. Its masks do not show a trap on
// SIGINT alone, as it catches that anyway, so the word is looked for in its script.
func hasNoTrap(shell stat) bool {
	line, _ := os.ReadFile(procFile(shell.PID, "cmdline"))
	if shell.catches(syscall.SIGTERM) || trapWord.Match(line) {
		return false
	}
	// The script may be on a mount that hangs.
	found := make(chan bool, 1)
	go func() {
		file, err := os.Open(procFile(shell.PID, "fd/255")) // where bash keeps it
		if err != nil {
			found <- !commandOption.Match(line)
			return
		}
		defer file.Close()
		found <- trapWord.MatchReader(bufio.NewReader(file))
	}()
	select {
	case mayHaveTrap := <-found:
		return !mayHaveTrap
	case <-time.After(scriptWait):
		return false
	}
}

// inBackground goes by the rule of POSIX that a job begun with "&" ignores SIGINT and SIGQUIT.
// Many programs then catch SIGINT all the same, and bash always ignores SIGQUIT for itself.
func inBackground(child, shell stat) bool {
	if shell.ignores(syscall.SIGINT) {
		return false // all its children inherit that
	}
	return child.ignores(syscall.SIGINT) || child.ignores(syscall.SIGQUIT) && !isShell(child)
}

func (t tree) inputOf(m stat) (input pipe, isPipe bool) {
	input, known := t.inputs[m.PID]
	if !known {
		input = pipeAt(procFile(m.PID, "fd/0"))
		t.inputs[m.PID] = input
	}
	return input, input != ""
}

func (t tree) writesTo(m stat, p pipe) bool {
	outputs, known := t.outputs[m.PID]
	if !known {
		names, _ := listNames(procFile(m.PID, "fd"))
		for _, name := range names {
			// The mode of the link says whether the file is open for writing.
			path := procFile(m.PID, "fd/"+name)
			if link, err := os.Lstat(path); err == nil && link.Mode()&0o200 != 0 {
				outputs = append(outputs, pipeAt(path))
			}
		}
		t.outputs[m.PID] = outputs
	}
	return slices.Contains(outputs, p)
}

// pipeAt returns the pipe that a descriptor in /proc stands for, or "". A file cannot be told
// from a FIFO without touching it, and it may be on a mount that hangs. So every file but a
// device counts, which at worst makes the reader of a file wait for its writer.
func pipeAt(path string) pipe {
	target, _ := os.Readlink(path)
	isFile := filepath.IsAbs(target) && (!strings.HasPrefix(target, "/dev/") || strings.HasPrefix(target, "/dev/shm/"))
	if !isFile && !strings.HasPrefix(target, "pipe:") {
		return ""
	}
	return pipe(target)
}

// sleepSite returns the stack pointer and the address at which a process sleeps, or "" if
// it is running or the agent may not know.
func sleepSite(pid int) string {
	text, _ := os.ReadFile(procFile(pid, "syscall"))
	fields := strings.Fields(string(text))
	if len(fields) < 3 {
		return ""
	}
	return strings.Join(fields[len(fields)-2:], " ")
}
