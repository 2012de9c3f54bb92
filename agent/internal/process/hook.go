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
	var stdout, stderr tail
	_, err := runToEnd(ctx, spec, &stdout, &stderr, time.Second)
	if err == nil {
		return stdout, nil
	}
	if said := strings.TrimSpace(string(stdout) + string(stderr)); said != "" {
		err = fmt.Errorf("%w: %s", err, api.HideValues(api.Printable(said), env))
	}
	return nil, err
}

// runToEnd runs a command in a process group of its own, whose id it returns if it got that far.
// outputWait is how long after its exit it waits for what the command has left running to close the streams.
func runToEnd(ctx context.Context, spec Spec, stdout, stderr *tail, outputWait time.Duration) (group int, err error) {
	program, err := findProgram(spec)
	if err != nil {
		return 0, err
	}
	cmd := exec.CommandContext(ctx, program)
	cmd.Args, cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = spec.Command, spec.Dir, stdout, stderr, outputWait
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL, Credential: spec.Account.credential}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	for name, value := range api.Sorted(spec.Env) {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	// Pdeathsig goes by the thread that forked, so that has to outlast the command.
	err = onSpareThread(func() error {
		if err := withLimits(spec, cmd.Start); err != nil {
			return explainExec(spec, program, cmp.Or(errors.Unwrap(err), err))
		}
		group = cmd.Process.Pid
		return cmd.Wait()
	})
	if err == nil || errors.Is(err, exec.ErrWaitDelay) { // it has left something running on purpose
		return group, nil
	}
	return group, cmp.Or(context.Cause(ctx), err)
}

// VarHook is a variable by which a caller can mark the processes of a hook.
const VarHook = "RH_HOOK"

// KillHook kills the processes whose VarHook has that value.
func (t *Tracker) KillHook(mark string) {
	pids, _ := listPIDs()
	killMarked(pids, t.uid, mark)
}

func killMarked(pids []int, uid int, mark string) {
	for _, pid := range pids {
		st, err := readStat(pid)
		if err == nil && belongsTo(pid, uid) && variable(pid, VarHook) == mark {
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
