package process

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"terraform-provider-rh/internal/api"
)

// hookOutput is how much of each of a hook's streams is kept, from the end.
const hookOutput = 4 << 10

// DefaultPath is the PATH of components and hooks.
const DefaultPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

// RunHook runs a user's command to its end as the account, and returns its standard
// output. It is killed with its process group when ctx ends. Only its first process
// dies with the agent; see KillHook.
func RunHook(ctx context.Context, account Account, command []string, env map[string]string) ([]byte, error) {
	spec := Spec{Command: command, Dir: "/", Account: account, Env: map[string]string{"PATH": DefaultPath, "USER": account.Name, "LOGNAME": account.Name}}
	maps.Copy(spec.Env, env)
	program, err := findProgram(spec)
	if err != nil {
		return nil, err
	}
	var stdout, stderr tail
	cmd := exec.CommandContext(ctx, program)
	cmd.Args, cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = command, spec.Dir, &stdout, &stderr, time.Second
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL, Credential: account.credential}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	for name, value := range api.Sorted(spec.Env) {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	// Pdeathsig goes by the thread that forked, so that has to outlast the hook.
	err = onSpareThread(func() error {
		if err := withLimits(spec, cmd.Start); err != nil {
			return explainExec(spec, program, cmp.Or(errors.Unwrap(err), err))
		}
		return cmd.Wait()
	})
	if err == nil || errors.Is(err, exec.ErrWaitDelay) { // it has left something running on purpose
		return stdout, nil
	}
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	if said := strings.TrimSpace(string(stdout) + string(stderr)); said != "" {
		err = fmt.Errorf("%w: %s", err, api.HideValues(api.Printable(said), env))
	}
	return nil, err
}

// VarHook is a variable by which a caller can mark the processes of a hook.
const VarHook = "RH_HOOK"

// KillHook kills the processes whose VarHook has that value.
func (t *Tracker) KillHook(mark string) {
	pids, _ := listPIDs()
	for _, pid := range pids {
		if st, err := readStat(pid); err == nil && t.owns(pid) && variable(pid, VarHook) == mark {
			st.send(syscall.SIGKILL)
		}
	}
}

type tail []byte

func (t *tail) Write(p []byte) (int, error) {
	*t = append(*t, p...)
	*t = (*t)[max(0, len(*t)-hookOutput):]
	return len(p), nil
}
