package process

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// readTimeout ends a read from a pipe, or from a mount that hangs.
const readTimeout = 10 * time.Second

// ReadFile reads a file of at most limit bytes with the account's rights. An agent
// that runs as root must read in this way what it passes on to a component, or the
// component could name the agent's own keys.
func (a Account) ReadFile(path string, limit int) ([]byte, error) {
	program, err := findProgram(Spec{Command: []string{"head"}, Dir: "/", Account: a, Env: map[string]string{"PATH": DefaultPath}})
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(context.Background(), readTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, program, "-c", strconv.Itoa(limit+1), "--", path)
	cmd.Dir, cmd.Env, cmd.SysProcAttr = "/", []string{}, &syscall.SysProcAttr{Credential: a.credential}
	content, err := cmd.Output()
	exit, failed := errors.AsType[*exec.ExitError](err)
	switch {
	case ctx.Err() != nil:
		return nil, fmt.Errorf("reading it took more than %s", readTimeout)
	case failed:
		// The program's message ends with the system's own, such as "Permission denied".
		message := string(exit.Stderr)
		return nil, fmt.Errorf("the user %s cannot read it: %s", a.Name, strings.TrimSpace(message[strings.LastIndex(message, ":")+1:]))
	case len(content) > limit:
		return nil, fmt.Errorf("it is larger than %d bytes", limit)
	}
	return content, err
}
