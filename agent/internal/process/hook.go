package process

import (
	"context"
	"fmt"
	"maps"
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
	return RunHookIn(ctx, "/", account, command, env)
}

// RunHookIn is RunHook with a working directory.
func RunHookIn(ctx context.Context, dir string, account Account, command []string, env map[string]string) ([]byte, error) {
	var stdout, stderr tail
	spec := hookSpec(account, command, env)
	spec.Dir = dir
	_, err := runToEnd(ctx, spec, &stdout, &stderr, time.Second)
	if err == nil {
		return stdout, nil
	}
	values := api.MergeEnv(env)
	api.AddArguments(values, "command", command)
	said := strings.TrimSpace(stdout.quotable() + "\n" + stderr.quotable())
	if said != "" {
		err = fmt.Errorf("%w: %s", err, api.Printable(api.HideValues(said, values)))
	}
	return nil, err
}

func hookSpec(account Account, command []string, env map[string]string) Spec {
	spec := Spec{Command: command, Dir: "/", Account: account, Env: map[string]string{"PATH": DefaultPath, "USER": account.Name, "LOGNAME": account.Name}}
	maps.Copy(spec.Env, env)
	return spec
}

// toolOutput is how much of a tool's standard output is kept, from the beginning.
const toolOutput = 1 << 20

// RunTool is RunHook for a command that the agent has chosen, whose output is longer. An error quotes only its standard error.
func RunTool(ctx context.Context, account Account, command []string, env map[string]string) (string, error) {
	var stdout head
	var stderr tail
	_, err := runToEnd(ctx, hookSpec(account, command, env), &stdout, &stderr, time.Second)
	if err != nil && stderr.quotable() != "" {
		err = fmt.Errorf("%w: %s", err, api.Printable(api.HideValues(stderr.quotable(), env)))
	}
	return string(stdout), err
}

type head []byte

func (h *head) Write(p []byte) (int, error) {
	*h = append(*h, p[:min(len(p), toolOutput-len(*h))]...)
	return len(p), nil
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

// quotable leaves out a first line that may have been cut, since the rest of a value in it could not be hidden.
func (t tail) quotable() string {
	text := string(t)
	if len(t) == hookOutput {
		_, text, _ = strings.Cut(text, "\n")
	}
	return strings.TrimSpace(text)
}
