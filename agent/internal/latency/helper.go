package latency

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"
)

// Whatever touches the mount runs in a helper process, a copy of this program
// under another name. A thread would not do: stuck in a mount it can keep the
// agent from exiting, and its open file would stall each launch, where exec
// closes that file.
const helperName = "rh-filer-probe"

// task is a probe through File or, without one, a check that Dir's server answers.
type task struct {
	Dir, File string
	// As is who the helper becomes first, or nil.
	As *syscall.Credential
}

type result struct {
	Milliseconds float64
	Absent       bool
	Error        string
}

// As an init, this holds for every program that has a Meter, tests included.
func init() {
	if len(os.Args) != 2 || os.Args[0] != helperName {
		return
	}
	milliseconds, err := perform(os.Args[1])
	outcome := result{Milliseconds: milliseconds, Absent: errors.Is(err, errAbsent)}
	if err != nil {
		outcome.Error = err.Error()
	}
	_ = json.NewEncoder(os.Stdout).Encode(outcome)
	syscall.Exit(0) // os.Exit lingers for a second under the race detector
}

// runHelper returns only when the helper is gone, which can be long after ctx ends.
func (m *Meter) runHelper(ctx context.Context, t task) (float64, error) {
	account := m.options.Account
	t.As = account.Credential()
	argument, _ := json.Marshal(t)
	command := exec.CommandContext(ctx, "/proc/self/exe", string(argument))
	command.Args[0], command.Dir, command.Env = helperName, "/", []string{}
	stdout, err := command.Output()
	var outcome result
	if err == nil {
		err = json.Unmarshal(stdout, &outcome)
	}
	switch {
	case err != nil:
		return 0, fmt.Errorf("cannot run the probe: %w", err)
	case outcome.Absent:
		return 0, errAbsent
	case outcome.Error != "":
		return 0, fmt.Errorf("as user %s: %s", account.Name, outcome.Error)
	}
	return outcome.Milliseconds, nil
}

func perform(argument string) (float64, error) {
	var t task
	if err := json.Unmarshal([]byte(argument), &t); err != nil {
		return 0, err
	}
	// Only now, since the account may not be allowed to run the agent's program.
	if t.As != nil {
		if err := become(t.As); err != nil {
			return 0, fmt.Errorf("cannot change user: %w", err)
		}
	}
	if t.File == "" {
		return 0, os.NewSyscallError("statfs", syscall.Statfs(t.Dir, new(syscall.Statfs_t)))
	}
	return probe(t.Dir, t.File)
}

func become(account *syscall.Credential) error {
	groups := make([]int, len(account.Groups))
	for i, group := range account.Groups {
		groups[i] = int(group)
	}
	return errors.Join(syscall.Setgroups(groups), syscall.Setgid(int(account.Gid)), syscall.Setuid(int(account.Uid)))
}
