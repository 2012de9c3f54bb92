package process

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// readTimeout ends a read from a pipe, or from a mount that hangs.
const readTimeout = 10 * time.Second

// ReadFile reads a file of at most limit bytes as the process would: with its account's rights, and
// in its sandbox. The agent must read in this way what it passes on to a component, or the component
// could name the agent's own keys.
func (s Spec) ReadFile(path string, limit int) ([]byte, error) {
	ctx, cancel := context.WithTimeout(context.Background(), readTimeout)
	defer cancel()
	head := Spec{
		Command: []string{"head", "-c", strconv.Itoa(limit + 1), "--", path}, Env: map[string]string{"PATH": DefaultPath},
		Dir: "/", Account: s.Account, Sandbox: s.Sandbox,
	}
	var content, complaint bytes.Buffer
	_, err := runToEnd(ctx, head, &content, &complaint, readTimeout)
	_, failed := errors.AsType[exitError](err)
	switch {
	case ctx.Err() != nil:
		return nil, fmt.Errorf("reading it took more than %s", readTimeout)
	case failed:
		// The program's message ends with the system's own, such as "Permission denied".
		message := complaint.String()
		return nil, fmt.Errorf("the user %s cannot read it: %s", s.Account.Name, strings.TrimSpace(message[strings.LastIndex(message, ":")+1:]))
	case content.Len() > limit:
		return nil, fmt.Errorf("it is larger than %d bytes", limit)
	}
	return content.Bytes(), err
}
