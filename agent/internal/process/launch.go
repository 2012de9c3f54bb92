// Package process launches components so that they outlive the agent, finds
// them again, and ends them with all that they started.
package process

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"terraform-provider-rh/internal/api"
)

// Spec is all that a process is given.
type Spec struct {
	Command []string
	// Env holds api.VarInstance, by which the process and its offspring are known.
	Env     map[string]string
	Dir     string
	Account Account
	// Output takes both streams. It is a file and never a pipe, so that the
	// process does not depend on the agent.
	Output *os.File
}

// Launch starts a process in a session of its own.
func Launch(spec Spec) (*Process, error) {
	program, err := findProgram(spec)
	if err != nil {
		return nil, err
	}
	input, err := os.Open(os.DevNull)
	if err != nil {
		return nil, err
	}
	defer input.Close()
	var env []string
	for name, value := range api.Sorted(spec.Env) {
		env = append(env, name+"="+value)
	}
	pid, err := syscall.ForkExec(program, spec.Command, &syscall.ProcAttr{
		Dir: spec.Dir, Env: env, Files: []uintptr{input.Fd(), spec.Output.Fd(), spec.Output.Fd()},
		Sys: &syscall.SysProcAttr{Setsid: true, Credential: spec.Account.credential},
	})
	if err != nil {
		return nil, explainExec(spec, program, err)
	}
	// The pid cannot be reused until it is reaped, so this reads the right process.
	stat, _ := readStat(pid)
	return watch(Identity{PID: pid, Start: stat.Starttime}, spec.Env[api.VarInstance], true), nil
}

// findProgram searches the component's PATH, where exec.LookPath would search the agent's.
func findProgram(spec Spec) (string, error) {
	name := spec.Command[0]
	if strings.Contains(name, "/") {
		return name, nil
	}
	for _, dir := range filepath.SplitList(spec.Env["PATH"]) {
		if program := filepath.Join(dir, name); isProgram(spec.Dir, program) {
			return program, nil
		}
	}
	if isProgram(spec.Dir, name) {
		return "", fmt.Errorf("%q is not on its PATH; for the shipped file, write %q", name, "./"+name)
	}
	return "", fmt.Errorf("%q is not on its PATH", name)
}

func isProgram(dir, path string) bool {
	if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0
}

func explainExec(spec Spec, program string, err error) error {
	switch {
	case errors.Is(err, syscall.ENOENT) && isProgram(spec.Dir, program):
		return fmt.Errorf("%q is there, but its interpreter or loader is not; a script saved with CRLF line ends fails in this way", program)
	case errors.Is(err, syscall.ENOEXEC):
		return fmt.Errorf("%q: %w; it is built for another processor, or is a script without a #! line", program, err)
	case errors.Is(err, syscall.EACCES):
		if barrier := spec.Account.Barrier(spec.Dir); barrier != nil {
			return barrier
		}
		return fmt.Errorf("%q: %w for user %s", program, err, spec.Account.Name)
	}
	return fmt.Errorf("%q: %w", program, err)
}
