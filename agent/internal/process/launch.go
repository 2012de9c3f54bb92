// Package process launches components so that they outlive the agent, finds
// them again, and ends them with all that they started.
package process

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"terraform-provider-rh/agent/internal/affinity"
	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/agent/internal/process/sandbox"
	"terraform-provider-rh/internal/api"
)

// Spec is all that a process is given.
type Spec struct {
	Command []string
	// Env holds api.VarInstance, by which the process and its offspring are known.
	Env     map[string]string
	Dir     string
	Account Account
	// Output takes both streams.
	Output  *os.File
	Binding affinity.Binding
	// RTPrio and MemlockMB are the limits to grant, or nil for the agent's own.
	RTPrio, MemlockMB *int64
	Share             model.Share
	// Valgrind is the program to run the command under, or "".
	Valgrind string
	// Sandbox is nil for a process that is not isolated.
	Sandbox *sandbox.Sandbox
}

// attributes returns what every kind of launch takes from the spec.
func (s Spec) attributes(stdin, stdout, stderr *os.File) *syscall.ProcAttr {
	attributes := &syscall.ProcAttr{
		Dir: s.Dir, Files: []uintptr{stdin.Fd(), stdout.Fd(), stderr.Fd()}, Sys: &syscall.SysProcAttr{Credential: s.Account.credential},
	}
	for name, value := range api.Sorted(s.Env) {
		attributes.Env = append(attributes.Env, name+"="+value)
	}
	return attributes
}

// Launch starts a process in a session of its own, and in a cgroup of its own
// where the agent may make one.
func (t *Tracker) Launch(spec Spec) (*Process, error) {
	if _, err := os.Stat(spec.Dir + "/."); errors.Is(err, syscall.ENOENT) || errors.Is(err, syscall.ENOTDIR) {
		return nil, fmt.Errorf("its working directory %q is not a folder on the node", spec.Dir)
	}
	program, err := findProgram(spec)
	if err != nil {
		return nil, err
	}
	arguments := spec.Command
	if spec.Valgrind != "" {
		program, arguments = spec.Valgrind, slices.Concat([]string{spec.Valgrind, valgrindLogOption(spec), program}, spec.Command[1:])
	}
	input, err := os.Open(os.DevNull)
	if err != nil {
		return nil, err
	}
	defer input.Close()
	attributes := spec.attributes(input, spec.Output, spec.Output)
	attributes.Sys.Setsid = true

	instance := spec.Env[api.VarInstance]
	handle, err := t.cgroups.enter(instance, spec.Share)
	if err != nil {
		t.cgroups.remove(instance)
		return nil, err
	}
	if handle != nil {
		defer handle.Close()
		attributes.Sys.UseCgroupFD, attributes.Sys.CgroupFD = true, int(handle.Fd())
	}

	var pid int
	err = withLimits(spec, func() error {
		return withBinding(spec.Binding, func() (err error) {
			pid, err = spec.Sandbox.ForkExec(program, arguments, attributes)
			if err != nil {
				return explainExec(spec, program, err)
			}
			return nil
		})
	})
	if err != nil {
		t.cgroups.remove(instance)
		return nil, err
	}
	// The pid cannot be reused until it is reaped, so this reads the right process.
	st, _ := readStat(pid)
	p := t.watch(Identity{PID: pid, Start: st.Start}, instance, ownChild)
	p.enforcement = enforcement{share: spec.Share, begun: true}
	return p, nil
}

// valgrindLogOption puts the log beside a shipped program, and otherwise in the
// working directory.
func valgrindLogOption(spec Spec) string {
	dir := spec.Dir
	if program := spec.Command[0]; filepath.IsLocal(program) {
		dir = filepath.Join(dir, filepath.Dir(program))
	} else if strings.HasPrefix(program, dir+"/") {
		dir = filepath.Dir(program)
	}
	return "--log-file=" + strings.ReplaceAll(dir, "%", "%%") + "/valgrind.%p.log"
}

// findProgram searches the component's PATH, where exec.LookPath would search the agent's.
func findProgram(spec Spec) (string, error) {
	name := spec.Command[0]
	if strings.Contains(name, "/") {
		return name, checkReachable(spec.Dir, name)
	}
	for _, dir := range filepath.SplitList(spec.Env["PATH"]) {
		if program := filepath.Join(dir, name); isProgram(spec.Dir, program) {
			return program, nil
		}
	}
	if isProgram(spec.Dir, name) {
		return "", fmt.Errorf("%q is not on its PATH; for the shipped file, write %q", name, "./"+name)
	}
	return "", fmt.Errorf("%q %w", name, ErrNotOnPath)
}

// ErrNotOnPath is in the error for a program that cannot be found by its name.
var ErrNotOnPath = errors.New("is not on its PATH")

// checkReachable makes a launch wait for a server that hangs here, and not in the fork, whose lock other
// launches need. A program that is missing or forbidden is left to the fork, which explains that better.
func checkReachable(dir, program string) error {
	_, err := statIn(dir, program)
	if err == nil || errors.Is(err, os.ErrNotExist) || errors.Is(err, os.ErrPermission) {
		return nil
	}
	return fmt.Errorf("%q: %w", program, errors.Unwrap(err))
}

func statIn(dir, path string) (os.FileInfo, error) {
	if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	return os.Stat(path)
}

func isProgram(dir, path string) bool {
	info, err := statIn(dir, path)
	return err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0
}

const isHidden = "is in an agent's data directory or under its --hide, where components cannot look"

func explainExec(spec Spec, program string, err error) error {
	switch {
	case errors.Is(err, syscall.ENOENT) && spec.Sandbox.Hides(spec.Dir):
		return fmt.Errorf("its working directory %q %s", spec.Dir, isHidden)
	case errors.Is(err, syscall.ENOENT) && spec.Sandbox.Hides(program):
		return fmt.Errorf("%q %s", program, isHidden)
	case errors.Is(err, syscall.ENOENT) && isProgram(spec.Dir, program):
		return fmt.Errorf("%q is there, but its interpreter or loader is not; a script saved with CRLF line ends fails in this way", program)
	case errors.Is(err, syscall.E2BIG):
		return fmt.Errorf("its arguments and variables take %d bytes, and the kernel allows %d in all and %d for one",
			api.CommandBytes(spec.Command)+api.EnvBytes(spec.Env), ExecLimit(), api.MaxExecStringBytes)
	case errors.Is(err, syscall.ENOEXEC):
		return fmt.Errorf("%q: %w; it is built for another processor, or is a script without a #! line", program, err)
	case errors.Is(err, syscall.EACCES):
		if barrier := spec.Account.Barrier(spec.Dir); barrier != nil {
			return fmt.Errorf("%w, on the way to its working directory", barrier)
		}
		return fmt.Errorf("%q: %w for user %s", program, err, spec.Account.Name)
	}
	return fmt.Errorf("%q: %w", program, err)
}

// resetInheritedState keeps from components what the agent got from its own parent:
// the umask, an ignored SIGHUP, and open files, of which Go marks only its own.
func resetInheritedState() {
	syscall.Umask(0o022)
	if signal.Ignored(syscall.SIGHUP) {
		signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP) // a handler is reset by exec
	}
	names, _ := listNames("/proc/self/fd")
	for _, name := range names {
		if fd, _ := strconv.Atoi(name); fd > syscall.Stderr {
			syscall.CloseOnExec(fd)
		}
	}
}
